#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/event_bus.hpp>

#include <list>

namespace ebb {

struct detail::EventChannel {
    using Handlers = std::list<std::shared_ptr<EventHandler>>;

    Handlers handlers;
    std::size_t subscribed = 0;
    std::uint64_t serials = 0;
    ThreadToken thread = this_thread();
};

struct detail::EventHandler {
    std::function<void(const std::byte*)> call;
    EventChannel* channel;
    EventChannel::Handlers::iterator position;
    std::uint64_t serial;
    /// A running handler stays in its list, so that the delivery can step past it.
    unsigned running = 0;
    bool ended = false;

    /// The caller holds a reference, so the handler's captures are destroyed only once the list is whole again.
    void erase_if_done() const {
        if (ended && running == 0) channel->handlers.erase(position);
    }
};

Subscription& Subscription::operator=(Subscription&& other) noexcept {
    if (this != &other) {
        reset();
        handler_ = std::move(other.handler_);
    }
    return *this;
}

void Subscription::reset() noexcept {
    const std::shared_ptr<detail::EventHandler> handler = handler_.lock();
    if (!handler) return;
    if (handler->channel->thread != detail::this_thread()) {
        detail::refuse_thread("Subscription::reset");
        return;
    }
    handler_.reset();
    if (std::exchange(handler->ended, true)) return;
    --handler->channel->subscribed;
    handler->erase_if_done();
}

EventBus::EventBus() : thread_(detail::this_thread()) {}

EventBus::~EventBus() {
    // A handler's captures may hold subscriptions, so all end before any is destroyed.
    std::vector<std::shared_ptr<detail::EventHandler>> handlers;
    for (const auto& channel : channels_) {
        if (!channel) continue;
        for (const auto& handler : channel->handlers) handler->ended = true;
        handlers.insert(handlers.end(), channel->handlers.begin(), channel->handlers.end());
        channel->handlers.clear();
        channel->subscribed = 0;
    }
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
    if (thread_ != detail::this_thread()) {
        detail::refuse_thread("EventBus::subscribe");
        return subscription;
    }
    detail::EventChannel& target = channel(type);
    const auto entry = std::make_shared<detail::EventHandler>();
    *entry = {std::move(handler), &target, target.handlers.insert(target.handlers.end(), entry), ++target.serials};
    ++target.subscribed;
    subscription.handler_ = entry;
    return subscription;
}

void EventBus::deliver(std::uint32_t type, const std::byte* event) {
    if (thread_ != detail::this_thread()) {
        detail::refuse_thread("EventBus::send");
        return;
    }
    if (subscribers(type) == 0) return;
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
        if (!current->ended) current->call(event);
        let_go(std::exchange(current, hold(std::next(current->position))));
    }
}

bool EventBus::enqueue(Queued event) {
    if (!event.owner) {
        detail::refuse(ErrorCode::invalid_argument, "EventBus::post was given an empty Ref");
        return false;
    }
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    queue_.push_back(std::move(event));
    has_queued_.store(true, std::memory_order_relaxed);
    return true;
}

void EventBus::flush() {
    if (has_queued_.load(std::memory_order_relaxed)) {
        const std::lock_guard lock(mutex_);
        std::move(queue_.begin(), queue_.end(), std::back_inserter(delivering_));
        queue_.clear();
        has_queued_.store(false, std::memory_order_relaxed);
    }
    while (next_ < delivering_.size()) {
        const Queued event = std::move(delivering_[next_++]);
        deliver(event.type, event.payload);
    }
    delivering_.clear();
    next_ = 0;
}

void EventBus::update(const Tick& /*tick*/) { flush(); }

void EventBus::shutdown() {
    {
        const std::lock_guard lock(mutex_);
        closed_ = true;
    }
    flush();
}

}  // namespace ebb
