#pragma once

#include "core/world.hpp"

// The end of a use. All of these need a Guard.
namespace ebb::detail {

/// Tells a held child, and its held parent unless that is null, that they have parted.
void announce_detach(World& world, Instance& child, Instance* parent);

/// Hides a live entity and its descendants. `failure` says why its show did not complete, if that was not cancelled.
void hide_entity(Instance& instance, HideMode mode, const Error* failure = nullptr);
/// The same for a show that failed, which is reported if nobody hears the event.
EBB_COLD void fail_show(Instance& instance, HideMode mode, const Error& failure);
/// Hides those that are still live.
void hide_each(World& world, std::span<const EntityHandle> handles);
/// Hides the live entities of a group, or of all, oldest first.
void hide_all(World& world, const Group* group);
/// Hides the entities whose timer or condition is due.
void hide_due(World& world);
/// Deactivates a held instance or puts it to sleep, and parks it.
void put_away(Instance& instance);
/// Releases an instance that nothing holds.
EBB_COLD void discard_instance(Instance& instance);
/// For an instance that has to go, or that has Links.
void recycle_slowly(Instance& instance);

/// For a pool that `hears_of_idle`.
EBB_COLD void became_idle(InstancePool& pool);

EBB_INLINE void recycle(const Seat& seat) {
    InstancePool& pool = *seat.row.pool;
    pool.unspawn(seat);
    if (pool.hears_of_idle()) [[unlikely]]
        became_idle(pool);
}

/// Ends a hold. After the last, an instance whose use has ended goes back to its pool.
EBB_INLINE void let_go(const Seat& seat) {
    Instance& instance = seat.instance;
    if (!LayerPool::let_go(instance) || instance.use != Use::ended) return;
    instance.use = Use::none;
    if (instance.has(Instance::unready | Instance::one_shot | Instance::discard | Instance::linked)) [[unlikely]]
        return recycle_slowly(instance);
    recycle(seat);
}
/// The same, for callers that seldom end a use.
void let_go(Instance& instance);

/// Keeps an instance from being reused or destroyed while user code runs.
class Hold {
public:
    EBB_INLINE explicit Hold(Instance& instance) noexcept : instance_(instance) { LayerPool::hold(instance); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    EBB_INLINE ~Hold() noexcept(false) {
        instance_.use == Use::ended ? let_go(instance_) : void(LayerPool::let_go(instance_));
    }

private:
    Instance& instance_;
};

}  // namespace ebb::detail
