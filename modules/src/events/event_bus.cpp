#include <ebb/detail/finally.hpp>
#include <ebb/detail/host_core.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/event_bus.hpp>

#include <fmt/core.h>

#include <list>

namespace ebb {

struct detail::EventChannel {
    using Handlers = std::list<std::shared_ptr<EventHandler>>;

    Handlers handlers;
    std::size_t subscribed = 0;
    std::uint64_t serials = 0;
};

struct detail::EventHandler {
    std::function<void(const std::byte*)> call;
    std::shared_ptr<HostCore> host;
    /// Null once it is out of the channel's list.
    EventChannel* channel = nullptr;
    EventChannel::Handlers::iterator position;
    std::uint64_t serial = 0;
    /// `HostCore::moment`. It may refer to any module that existed then, so it ends when the first of those stops.
    std::uint64_t since = 0;
    /// A running handler stays in its list, so that the delivery can step past it.
    unsigned running = 0;
    /// Any thread sets `muted`; the host's then ends it.
    std::atomic<bool> muted{false};
    bool ended = false;
    /// Keeps it while its end is in the host's inbox.
    std::shared_ptr<EventHandler> self;

    void end() noexcept {
        muted.store(true, std::memory_order_relaxed);
        if (std::exchange(ended, true)) return;
        --channel->subscribed;
        erase_if_done();
    }

    /// The caller holds a reference. The captures go last, once the list is whole again, and on this thread.
    void erase_if_done() noexcept {
        if (!ended || running != 0 || channel == nullptr) return;
        std::exchange(channel, nullptr)->handlers.erase(position);
        std::exchange(call, nullptr);
    }
};

Subscription& Subscription::operator=(Subscription&& other) noexcept {
    if (this != &other) {
        const Subscription old(std::move(*this));
        handler_ = std::move(other.handler_);
    }
    return *this;
}

void Subscription::reset() noexcept {
    const std::shared_ptr<detail::EventHandler> handler = handler_.lock();
    if (handler && handler->host->check_thread("Subscription::reset")) end();
}

void Subscription::end() noexcept {
    const std::shared_ptr<detail::EventHandler> handler = std::exchange(handler_, {}).lock();
    if (!handler) return;
    if (handler->host->on_own_thread()) return handler->end();
    handler->muted.store(true, std::memory_order_relaxed);
    handler->self = handler;
    if (!handler->host->defer_end([kept = handler.get()] { std::exchange(kept->self, nullptr)->end(); }))
        handler->self = nullptr;
}

EventBus::EventBus(Host& host) : host_(detail::HostCore::of(host)) {
    host_->on_shutdown_deliver(*this, [this](bool last) {
        if (last) shutdown();
        take_posted();
        due_.splice(due_.end(), taken_);
        const bool any = !due_.empty();
        // A handler that throws costs only its own event.
        while (!host_->call([this] { flush(); })) continue;
        return any;
    });
}

EventBus::~EventBus() {
    host_->on_shutdown_deliver(*this, {});
    shutdown();
    for (Queue* const queue : {&due_, &taken_, &posted_}) queue->clear_and_dispose(GiveBack());
    // A handler's captures may hold subscriptions, so all end before any is destroyed.
    detail::EventChannel::Handlers handlers;
    for (const auto& channel : channels_) {
        if (!channel) continue;
        handlers.splice(handlers.end(), channel->handlers);
        channel->subscribed = 0;
    }
    for (const auto& handler : handlers) {
        handler->ended = true;
        handler->channel = nullptr;
    }
    for (const auto& handler : handlers) std::exchange(handler->call, nullptr);
}

detail::EventChannel& EventBus::channel(std::uint32_t type) {
    if (channels_.size() <= type) channels_.resize(type + 1);
    if (!channels_[type]) channels_[type] = std::make_unique<detail::EventChannel>();
    return *channels_[type];
}

const std::size_t& EventBus::subscriber_count(std::uint32_t type) { return channel(type).subscribed; }

std::size_t EventBus::subscribers(std::uint32_t type) const noexcept {
    return type < channels_.size() && channels_[type] ? channels_[type]->subscribed : 0;
}

Subscription EventBus::subscribe(std::uint32_t type, std::function<void(const std::byte*)> handler) {
    Subscription subscription;
    if (!host_->check_thread("EventBus::subscribe")) return subscription;
    detail::EventChannel& target = channel(type);
    const auto entry = std::make_shared<detail::EventHandler>();
    entry->position = target.handlers.insert(target.handlers.end(), entry);
    entry->call = std::move(handler);
    entry->host = host_;
    entry->channel = &target;
    entry->serial = ++target.serials;
    entry->since = host_->moment();
    ++target.subscribed;
    subscription.handler_ = entry;
    return subscription;
}

bool EventBus::check_detached(const IReference* event, std::string_view call) {
    if (event != nullptr && detail::is_acquired(detail::ReferenceAccess::state(*event))) return true;
    detail::refuse(event == nullptr ? ErrorCode::invalid_argument : ErrorCode::foreign_object,
                   fmt::format("EventBus::{} was given {}", call,
                               event == nullptr ? "an empty Ref, or null"
                                                : "a pointer to an event that is not acquired; pass the event itself"));
    return false;
}

void EventBus::deliver_whole(const IReference& base, std::uint32_t type, const std::byte* event) {
    if (!detail::is_acquired(detail::ReferenceAccess::state(base))) return deliver(type, event);
    const detail::WholeObject whole = detail::whole_of(base);
    if (whole.type == type || !host_->on_own_thread()) return deliver(type, event);
    detail::guarded(*host_, [&] {
        deliver(whole.type, whole.address);
        deliver(type, event);
    });
}

void EventBus::deliver(std::uint32_t type, const std::byte* event) {
    if (!host_->on_own_thread()) {
        detail::refuse_thread("EventBus::send");
        return;
    }
    if (subscribers(type) == 0) return;
    detail::Guard guard(*host_);
    detail::EventChannel& target = *channels_[type];
    const std::uint64_t newest = target.serials;
    const auto hold = [&](detail::EventChannel::Handlers::iterator at) {
        std::shared_ptr<detail::EventHandler> handler;
        if (at != target.handlers.end() && (*at)->serial <= newest) ++(handler = *at)->running;
        return handler;
    };
    const auto let_go = [](const std::shared_ptr<detail::EventHandler>& handler) {
        if (!handler) return;
        --handler->running;
        handler->erase_if_done();
    };
    std::shared_ptr<detail::EventHandler> current = hold(target.handlers.begin());
    const detail::Finally done([&] { let_go(current); });
    while (current) {
        if (!current->muted.load(std::memory_order_relaxed) && !host_->stopped_since(current->since))
            current->call(event);
        let_go(std::exchange(current, hold(std::next(current->position))));
    }
    guard.end();
}

bool EventBus::enqueue(Parcel event) {
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    posted_.push_back(*event.release());
    has_posted_.store(true, std::memory_order_relaxed);
    return true;
}

void EventBus::enqueue_here(Parcel event) {
    if (closed_ || !event) return;
    take_posted();
    taken_.push_back(*event.release());
}

void EventBus::take_posted() {
    if (!has_posted_.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(mutex_);
    taken_.splice(taken_.end(), posted_);
    has_posted_.store(false, std::memory_order_relaxed);
}

void EventBus::flush() {
    while (!due_.empty()) {
        const Parcel event(&due_.front());
        due_.pop_front();
        event->base != nullptr ? deliver_whole(*event->base, event->type, event->payload)
                               : deliver(event->type, event->payload);
    }
}

void EventBus::update(const Tick& /*tick*/) {
    take_posted();
    if (taken_.empty()) return;
    due_.splice(due_.end(), taken_);
    // What an exception leaves keeps its place.
    const detail::Finally requeue([this] { taken_.splice(taken_.begin(), due_); });
    flush();
}

void EventBus::shutdown() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
}

}  // namespace ebb
