#include "policy/overflow.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/creation.hpp"
#include "core/hide.hpp"

namespace ebb::detail {
namespace {

Error exhausted(const InstancePool& pool) {
    const Profile& profile = pool.profile();
    const std::string why = !profile.allow_runtime_expand ? "allow_runtime_expand is off"
                            : pool.pooled() >= profile.hard_capacity
                                ? fmt::format("its hard_capacity is {}", profile.hard_capacity)
                                : fmt::format("its group's limit is {}", pool.group.limit);
    return refuse(ErrorCode::exhausted, fmt::format("{} has no idle instance, and {}", pool.label(), why));
}

bool hide_oldest(const InstancePool& pool) {
    // An instance whose hook is running, such as the caller's own, could not be reused yet.
    const auto oldest = std::ranges::find_if(pool.by_age(), [&](const Links& links) {
        return !LayerPool::held(*links.instance) && !pool.world.passes.visiting(*links.instance);
    });
    if (oldest == pool.by_age().end()) return false;
    hide_entity(*oldest->instance, HideMode::recycle);
    return true;
}

}  // namespace

Result<Instance*> provide_instance(InstancePool& pool, ScopeId scope) {
    const bool may_create = pool.profile().allow_runtime_expand;
    if (may_create && pool.has_room()) return create_spawned(pool, scope, false);
    pool.objects.count_exhaustion();
    const std::size_t in_group = pool.group.instances;
    const std::size_t in_pool = pool.pooled();
    bool made_room = false;
    switch (pool.profile().overflow) {
        case Overflow::fail_fast:
            break;
        case Overflow::drop_newest:
            return Error::literal(ErrorCode::dropped, "the pool is full, and drops new requests");
        case Overflow::one_shot:
            if (may_create) return create_spawned(pool, scope, true);
            break;
        case Overflow::expand:
            if (!may_create) break;
            if (!std::exchange(pool.record.expansion_reported, true)) {
                report(Severity::warning, ErrorCode::exhausted,
                       fmt::format("{} is full at {} instances, and expands", pool.label(), pool.pooled()));
            }
            return create_spawned(pool, scope, false);
        case Overflow::recycle_oldest_idle:
            made_room = may_create && pool.pooled() < pool.profile().hard_capacity && pool.group.idle.evict(true);
            break;
        case Overflow::recycle_oldest_active:
            made_room = hide_oldest(pool);
            break;
    }
    if (!made_room) return exhausted(pool);
    if (Instance* const freed = pool.spawn_idle()) return freed;
    // Taking another's place is allowed even in a group that its other pools have expanded beyond its limit.
    const bool has_place = pool.group.instances < std::max(pool.group.limit, in_group);
    // In a pool that may not grow, the hidden entity's instance was one that had to go, and this replaces it.
    if ((may_create || pool.pooled() < in_pool) && has_place && pool.pooled() < pool.profile().hard_capacity)
        return create_spawned(pool, scope, false);
    return exhausted(pool);
}

}  // namespace ebb::detail
