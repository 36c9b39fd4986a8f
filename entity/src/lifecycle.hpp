#pragma once

#include "world.hpp"

namespace ebb::detail {

/// `linked` says whether the options have a parent or an id.
Result<EntityHandle> show_entity(InstancePool& pool, const ShowOptions& options, std::byte* data, bool block,
                                 bool linked);
/// Hides a live entity and its descendants. `failure` says why a show did not complete, if it was not cancelled.
void hide_entity(Instance& instance, HideMode mode, const Error* failure = nullptr);
/// Hides those that are still live.
void hide_each(World& world, std::span<const EntityHandle> handles);
/// Deactivates or puts to sleep, and parks.
void put_away(Instance& instance);
EBB_COLD void post_show_ended(Instance& instance, ShowOutcome outcome, const Error* failure);
/// Gives up an instance instead of recycling it.
EBB_COLD void discard_instance(Instance& instance);

/// Returns an instance whose use has ended to its pool, unless one of its hooks is running.
EBB_INLINE void recycle_if_free(Instance& instance) {
    PoolEntry& entry = entry_of(instance);
    if (instance.use != Use::ended || entry.hooks_running != 0) return;
    if (instance.entity != nullptr && instance.entity == instance.pool->world->pass.current) [[unlikely]]
        return;
    instance.use = Use::none;
    if (instance.fate != HideMode::recycle) [[unlikely]]
        return discard_instance(instance);
    instance.pool->recently_hidden.add(instance, instance.pool->core->size());
    instance.pool->core->drop_unleased_spawn(entry);
}

/// Keeps an instance from being reused or destroyed while user code runs on it.
class HookGuard {
public:
    explicit HookGuard(Instance& instance) noexcept : instance_(instance) { PoolCore::enter_hook(entry_of(instance)); }
    HookGuard(const HookGuard&) = delete;
    HookGuard& operator=(const HookGuard&) = delete;
    EBB_INLINE ~HookGuard() noexcept(false) { leave(instance_); }

    EBB_INLINE static void leave(Instance& instance) {
        if (PoolCore::leave_hook(entry_of(instance))) recycle_if_free(instance);
    }

private:
    Instance& instance_;
};

}  // namespace ebb::detail
