#pragma once

#include <ebb/detail/list.hpp>
#include <ebb/detail/reference_seam.hpp>
#include <ebb/module.hpp>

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

/// Pooled arguments, to which a plain pointer is one that was detached. Pools own their objects, so those are not.
template <class T>
concept Detachable = std::is_convertible_v<T*, IReference*> && !std::is_base_of_v<ClearIsOptional, T>;

/// The event that a subscription to `Named` is for.
template <class Named>
struct EventOf {
    using Type = Named;
};
template <class Event>
struct EventOf<Ref<Event>> {
    using Type = Event;
};

/// A subscription cannot name a detached pointer: it would seem to own what the bus releases.
template <class Named>
concept Subscribable = !(std::is_pointer_v<Named> && Detachable<std::remove_pointer_t<Named>>);
}  // namespace detail

/// Ends a subscription when dropped. It may be destroyed or assigned to inside any handler, after the bus is gone, and
/// on any thread; a call of the handler that the host's thread has begun is not waited for.
class [[nodiscard]] Subscription {
public:
    Subscription() noexcept = default;
    Subscription(Subscription&&) noexcept = default;
    Subscription& operator=(Subscription&& other) noexcept;
    ~Subscription() { end(); }

    /// The handler is not called again, not even for the event being delivered. Refused on another thread. O(1).
    void reset() noexcept;
    /// Leaves the handler subscribed for as long as the bus lives.
    void detach() noexcept { handler_.reset(); }
    explicit operator bool() const noexcept { return !handler_.expired(); }

private:
    friend class EventBus;

    void end() noexcept;

    std::weak_ptr<detail::EventHandler> handler_;
};

/// Delivers typed events to handlers, in the order they subscribed. Any type is an event. Only `post` may be called
/// from other threads than the host's.
///
/// A pooled event that is passed through a base is heard as the type that it was acquired as, and then as that base.
class EventBus final : public Module {
public:
    explicit EventBus(Host& host);
    ~EventBus() override;

    /// Calls `handler(const Named&)` for each event whose delivery starts from now on. `Ref<T>` stands for T.
    template <detail::Subscribable Named, class Handler>
    Subscription subscribe(Handler handler) {
        using Event = std::remove_cvref_t<Named>;
        return subscribe(index_of<Event>(), [handler = std::move(handler)](const std::byte* event) mutable {
            using Sent = typename detail::EventOf<Event>::Type;
            if constexpr (std::is_same_v<Sent, Event>) {
                handler(*reinterpret_cast<const Event*>(event));
            } else {
                Lent<Sent> lent{Event(const_cast<Sent*>(reinterpret_cast<const Sent*>(event)))};
                handler(std::as_const(lent.ref));
            }
        });
    }

    /// Delivers before it returns.
    template <class Event>
    void send(const Event& event) {
        const auto* const payload = reinterpret_cast<const std::byte*>(std::addressof(event));
        if constexpr (may_be_a_base<Event>) {
            deliver_whole(event, index_of<Event>(), payload);
        } else {
            deliver(index_of<Event>(), payload);
        }
    }

    /// Sends what the Ref holds, if anything.
    template <class Event>
    void send(const Ref<Event>& event) {
        if (event) send(*event);
    }
    /// Sends a detached event, and releases it.
    template <detail::Detachable Event>
    void send(Event* const& detached) {
        if (check_detached(detached, "send")) send(Ref<Event>(detached));
    }

    /// Queues a pooled event for the end of the tick; what handlers post waits for the next one. Returns false, and
    /// drops the event, once a shutdown has begun to stop modules. Any thread.
    template <class Event>
    bool post(Ref<Event> event) {
        if (!event) return check_detached(nullptr, "post");
        auto& carrier = detail::take_record<Carrier>();
        carrier.payload = reinterpret_cast<const std::byte*>(event.get());
        carrier.base = may_be_a_base<Event> ? event.get() : nullptr;
        carrier.owner = std::move(event);
        Parcel parcel(&carrier);
        carrier.type = index_of<Event>();
        return enqueue(std::move(parcel));
    }
    /// The same for a detached one, which the bus takes over.
    template <detail::Detachable Event>
    bool post(Event* detached) {
        return check_detached(detached, "post") && post(Ref<Event>(detached));
    }
    /// The same for a plain value, which travels in a pooled box.
    template <class Event>
    bool post(Event event) {
        Parcel boxed = box(std::move(event));
        return boxed && enqueue(std::move(boxed));
    }

    /// Lets a sender skip building an event that nobody hears. O(1).
    template <class Event>
    [[nodiscard]] bool has_subscribers() const {
        return subscribers(index_of<std::remove_cvref_t<Event>>()) != 0;
    }

private:
    template <class Event>
    friend class detail::Announcer;

    /// The queues are lists of pooled events, so they have no memory of their own to grow or to keep.
    struct Queued : IReference, detail::Hook<Queued> {
        const std::byte* payload = nullptr;
        /// The payload, if it may be of a type derived from `type`.
        const IReference* base = nullptr;
        std::uint32_t type = 0;

        /// Releases it as its own type, which is the fast way.
        virtual void give_back() noexcept = 0;
    };
    template <class Event>
    struct Box final : Queued {
        std::optional<Event> value;
        void clear() override { value.reset(); }
        void give_back() noexcept override { detail::give_back_record(*this); }
    };
    struct Carrier final : Queued {
        Ref<IReference> owner;
        void clear() override { owner.reset(); }
        void give_back() noexcept override { detail::give_back_record(*this); }
    };
    struct GiveBack {
        void operator()(Queued* event) const noexcept { event->give_back(); }
    };
    using Parcel = std::unique_ptr<Queued, GiveBack>;
    using Queue = detail::List<Queued>;

    /// A Ref that owns nothing.
    template <class Event>
    struct Lent {
        Ref<Event> ref;
        ~Lent() { static_cast<void>(ref.detach()); }
    };

    template <class Event>
    static constexpr bool may_be_a_base = std::is_convertible_v<Event*, const IReference*> && !std::is_final_v<Event>;

    template <class Event>
    static std::uint32_t index_of() {
        return detail::type_index<std::remove_cv_t<typename detail::EventOf<Event>::Type>>();
    }

    /// Low, so that what other modules post in a tick is delivered in it.
    [[nodiscard]] int priority() const override { return -3000; }
    /// If a handler throws, its event is dropped and the others stay queued.
    void update(const Tick& tick) override;
    void shutdown() override;

    /// Null if the allocator has no memory.
    template <class Event>
    static Parcel box(Event event) {
        Ref<Box<Event>> made = ReferencePool::acquire<Box<Event>>();
        if (!made) return {};
        made->payload = reinterpret_cast<const std::byte*>(std::addressof(made->value.emplace(std::move(event))));
        made->type = index_of<Event>();
        return Parcel(made.detach());
    }

    /// Refuses `call` unless the event is one that its caller can give away.
    static bool check_detached(const IReference* event, std::string_view call);
    Subscription subscribe(std::uint32_t type, std::function<void(const std::byte*)> handler);
    detail::EventChannel& channel(std::uint32_t type);
    /// It stays at its address while the bus lives.
    const std::size_t& subscriber_count(std::uint32_t type);
    [[nodiscard]] std::size_t subscribers(std::uint32_t type) const noexcept;
    void deliver(std::uint32_t type, const std::byte* event);
    void deliver_whole(const IReference& base, std::uint32_t type, const std::byte* event);
    bool enqueue(Parcel event);
    /// The same without the lock, from inside a call on the host's thread.
    void enqueue_here(Parcel event);
    void take_posted();
    /// Delivers `due_`.
    void flush();

    std::shared_ptr<detail::HostCore> host_;
    std::vector<std::unique_ptr<detail::EventChannel>> channels_;
    /// An event goes from `posted_` to `taken_`, and to `due_` when its delivery is decided.
    Queue taken_;
    Queue due_;

    std::mutex mutex_;
    Queue posted_;
    std::atomic<bool> has_posted_{false};
    bool closed_ = false;
};

}  // namespace ebb
