#pragma once

#include "entity_links.hpp"

namespace ebb::detail {

/// Hides entities by time, distance, predicate or signal. All of it belongs to one use: a hide calls `forget`.
class AutoRecycler {
public:
    explicit AutoRecycler(World& world) noexcept : world_(world) {}

    void hide_after(Instance& instance, Duration delay);
    void hide_beyond(Instance& instance, float distance, std::optional<Vec3> origin);
    void hide_when(Instance& instance, std::function<bool(Entity&)> predicate);
    void hide_on(Instance& instance, Signal signal);
    static bool signal(Instance& instance, Signal signal);
    /// Leaves the predicate for the caller to destroy, since that runs user code.
    void forget(EntityLinks& links) noexcept;

    void update();

private:
    void watch(EntityLinks& links);
    static bool is_due(Instance& instance);
    static void recycle(Instance& instance);

    World& world_;
    /// By game time, then by when the timer was set.
    IndexedHeap<std::pair<Duration, std::uint64_t>, EntityLinks, &EntityLinks::timer_position> timers_;
    std::uint64_t timers_set_ = 0;
    std::vector<EntityLinks*> watched_;
    std::vector<EntityHandle> checking_;
};

}  // namespace ebb::detail
