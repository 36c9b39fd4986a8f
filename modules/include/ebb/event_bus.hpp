#pragma once

#include <ebb/module.hpp>
#include <ebb/reference_pool.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace ebb {

class Host;

namespace detail {
class HostCore;
template <class Event>
class Announcer;
struct EventChannel;
struct EventHandler;
}  // namespace detail

/// Ends a subscription when dropped. It may be dropped inside any handler, and after the bus is gone. Host's thread.
class [[nodiscard]] Subscription {
public:
    Subscription() noexcept = default;
    Subscription(Subscription&&) noexcept = default;
    Subscription& operator=(Subscription&& other) noexcept;
    ~Subscription() { reset(); }

    /// The handler is not called again, not even for the event being delivered. O(1).
    void reset() noexcept;
    /// Leaves the handler subscribed for as long as the bus lives.
    void detach() noexcept { handler_.reset(); }
    explicit operator bool() const noexcept { return !handler_.expired(); }

private:
    friend class EventBus;
    std::weak_ptr<detail::EventHandler> handler_;
};

/// Delivers typed events to handlers, in the order they subscribed. Any type is an event. Only `post` may be called
/// from other threads than the host's.
class EventBus final : public Module {
public:
    explicit EventBus(Host& host);
    ~EventBus() override;

    /// Calls `handler(const Event&)` for each event whose delivery starts from now on.
    template <class Event, class Handler>
    Subscription subscribe(Handler handler) {
        return subscribe(detail::type_index<Event>(), [handler = std::move(handler)](const std::byte* event) mutable {
            handler(*reinterpret_cast<const Event*>(event));
        });
    }

    /// Delivers before it returns.
    template <class Event>
    void send(const Event& event) {
        deliver(detail::type_index<Event>(), reinterpret_cast<const std::byte*>(std::addressof(event)));
    }

    /// Sends what the Ref holds, if anything.
    template <class Event>
    void send(const Ref<Event>& event) {
        if (event) send(*event);
    }

    /// Queues a pooled event for the end of the tick; what handlers post waits for the next one. Returns false, and
    /// drops the event, once a shutdown has begun to stop modules. Any thread.
    template <class Event>
    bool post(Ref<Event> event) {
        const auto* const payload = reinterpret_cast<const std::byte*>(event.get());
        return enqueue({std::move(event), payload, detail::type_index<Event>()});
    }
    /// The same for a plain value, which travels in a pooled box.
    template <class Event>
    bool post(Event event) {
        Queued boxed = box(std::move(event));
        return boxed.owner && enqueue(std::move(boxed));
    }

    /// Lets a sender skip building an event that nobody hears. O(1).
    template <class Event>
    [[nodiscard]] bool has_subscribers() const {
        return subscribers(detail::type_index<Event>()) != 0;
    }

private:
    template <class Event>
    friend class detail::Announcer;

    template <class Event>
    struct Box final : IReference {
        std::optional<Event> value;
        void clear() override { value.reset(); }
    };

    struct Queued {
        Ref<IReference> owner;
        const std::byte* payload = nullptr;
        std::uint32_t type = 0;
    };

    /// Low, so that what other modules post in a tick is delivered in it.
    [[nodiscard]] int priority() const override { return -3000; }
    /// If a handler throws, its event is dropped and the others stay queued.
    void update(const Tick& tick) override;
    void shutdown() override;

    /// It has no owner if the allocator has no memory.
    template <class Event>
    static Queued box(Event event) {
        Ref<Box<Event>> made = ReferencePool::acquire<Box<Event>>();
        if (!made) return {};
        const auto* const payload =
            reinterpret_cast<const std::byte*>(std::addressof(made->value.emplace(std::move(event))));
        return {std::move(made), payload, detail::type_index<Event>()};
    }

    Subscription subscribe(std::uint32_t type, std::function<void(const std::byte*)> handler);
    detail::EventChannel& channel(std::uint32_t type);
    /// It stays at its address while the bus lives.
    const std::size_t& subscriber_count(std::uint32_t type);
    [[nodiscard]] std::size_t subscribers(std::uint32_t type) const noexcept;
    void deliver(std::uint32_t type, const std::byte* event);
    bool enqueue(Queued event);
    /// The same without the lock, from inside a call on the host's thread.
    void enqueue_here(Queued event);
    void take_posted();
    /// Delivers the first `count` of `delivering_`.
    void flush(std::size_t count);

    std::shared_ptr<detail::HostCore> host_;
    std::vector<std::unique_ptr<detail::EventChannel>> channels_;
    /// Taken from `posted_`, and delivered up to `next_`.
    std::vector<Queued> delivering_;
    std::size_t next_ = 0;

    std::mutex mutex_;
    std::vector<Queued> posted_;
    std::atomic<bool> has_posted_{false};
    bool closed_ = false;
};

}  // namespace ebb
