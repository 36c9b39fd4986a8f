#pragma once

#include <ebb/event_bus.hpp>

namespace ebb::detail {

/// How a layer posts one type of event from its hot paths: under a Guard, and only if somebody listens.
template <class Event>
class Announcer {
public:
    explicit Announcer(EventBus& bus) : bus_(bus), subscribers_(bus.subscriber_count(type_index<Event>())) {}

    [[nodiscard]] bool heard() const noexcept { return subscribers_ != 0; }
    void post(Event event) const { bus_.enqueue_here(EventBus::box(std::move(event))); }

private:
    EventBus& bus_;
    const std::size_t& subscribers_;
};

}  // namespace ebb::detail
