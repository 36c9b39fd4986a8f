#include <ebb/detail/finally.hpp>
#include <ebb/detail/host_core.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/event_bus.hpp>

#include <list>

namespace ebb {

struct detail::EventChannel {
    using Handlers = std::list<std::shared_ptr<EventHandler>>;

    Handlers handlers;
    std::size_t subscribed = 0;
    std::uint64_t serials = 0;
    HostCore* host = nullptr;
};

struct detail::EventHandler {
    std::function<void(const std::byte*)> call;
    EventChannel* channel;
    EventChannel::Handlers::iterator position;
    std::uint64_t serial;
    /// `HostCore::moment`. It may refer to any module that existed then, so it ends when the first of those stops.
    std::uint64_t since;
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
    if (!handler->channel->host->check_thread("Subscription::reset")) return;
    handler_.reset();
    if (std::exchange(handler->ended, true)) return;
    --handler->channel->subscribed;
    handler->erase_if_done();
}

EventBus::EventBus(Host& host) : host_(detail::HostCore::of(host)) {
    host_->on_shutdown_deliver(*this, [this](bool last) {
        if (last) shutdown();
        take_posted();
        const std::size_t count = delivering_.size();
        // A handler that throws costs only its own event.
        while (!host_->call([&] { flush(count); })) continue;
        return count != 0;
    });
}

EventBus::~EventBus() {
    host_->on_shutdown_deliver(*this, {});
    shutdown();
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
    if (!channels_[type]) (channels_[type] = std::make_unique<detail::EventChannel>())->host = host_.get();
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
    *entry = {std::move(handler), &target, target.handlers.insert(target.handlers.end(), entry), ++target.serials,
              host_->moment()};
    ++target.subscribed;
    subscription.handler_ = entry;
    return subscription;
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
        if (!current->ended && !host_->stopped_since(current->since)) current->call(event);
        let_go(std::exchange(current, hold(std::next(current->position))));
    }
    guard.end();
}

bool EventBus::enqueue(Queued event) {
    if (!event.owner) {
        detail::refuse(ErrorCode::invalid_argument, "EventBus::post was given an empty Ref");
        return false;
    }
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    posted_.push_back(std::move(event));
    has_posted_.store(true, std::memory_order_relaxed);
    return true;
}

void EventBus::enqueue_here(Queued event) {
    if (closed_ || !event.owner) return;
    take_posted();
    delivering_.push_back(std::move(event));
}

void EventBus::take_posted() {
    if (!has_posted_.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(mutex_);
    std::move(posted_.begin(), posted_.end(), std::back_inserter(delivering_));
    posted_.clear();
    has_posted_.store(false, std::memory_order_relaxed);
}

void EventBus::flush(std::size_t count) {
    while (next_ < count) {
        const Queued event = std::move(delivering_[next_++]);
        deliver(event.type, event.payload);
    }
    delivering_.erase(delivering_.begin(), delivering_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
}

void EventBus::update(const Tick& /*tick*/) {
    take_posted();
    if (!delivering_.empty()) flush(delivering_.size());
}

void EventBus::shutdown() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
}

}  // namespace ebb
