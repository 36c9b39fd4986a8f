#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle.hpp"
#include "rules.hpp"

namespace ebb::detail {

void InstancePool::apply_rules() {
    const Profile before = profile;
    const Rule* const found = find_rule(world->config, group_name.view(), asset.view());
    rule = found != nullptr ? std::optional(*found) : std::nullopt;
    profile = found != nullptr ? apply_rule(world->config, *found, group->profile) : group->profile;
    if (const Name wanted = found != nullptr ? Name(found->mount) : Name(); std::exchange(mount, wanted) != wanted) {
        const Profile kept = std::exchange(profile, {});
        apply_asset_policy();
        profile = kept;
        asset_object = {};
    }
    plain = profile.reset == Reset::transform_only && profile.activation == Activation::set_active &&
            profile.auto_recycle_delay == never && profile.overflow != Overflow::recycle_oldest_active;
    if (profile.overflow != before.overflow) sort_by_age();
    if (profile.trim != before.trim) {
        for (const SlotRef& object : core->objects()) {
            const EntityLinks* const links = object_as<Instance>(object.alive())->links;
            if (links != nullptr)
                core->set_lane(*object.alive(), profile.trim == Trim::idle_only ? 0 : links->priority, {});
        }
    }
    apply_limits();
    apply_asset_policy();
}

void InstancePool::apply_limits() {
    const bool trims = profile.trim != Trim::none;
    const std::size_t usual = std::min(profile.soft_capacity, profile.hard_capacity);
    std::size_t floor = world->busy ? usual : profile.min_retained;
    for (const auto& [scope, count] : scope_claims) floor = std::max(floor, count);
    if (core->closed()) return;
    // One-shots are in the object pool too, but take no pooled instance's place.
    const auto with_one_shots = [this](std::size_t count) { return count + std::min(one_shots, unlimited - count); };
    core->configure({.capacity = trims ? with_one_shots(usual) : unlimited,
                     .expire_after = trims ? profile.idle_trim_delay : never,
                     .priority = profile.priority,
                     .floor = with_one_shots(floor),
                     // Any batch leaves trimming to the tick.
                     .batch = std::min(profile.trim_batch_per_tick, unlimited - 1),
                     .surplus_delay = profile.surplus_trim_delay,
                     .trim_on_low_memory = profile.aggressive_trim_on_low_memory})
        .value();
}

void InstancePool::apply_asset_policy() {
    PoolEntry* const entry = ObjectAccess::ref(asset_object).alive();
    if (entry == nullptr) return;
    // Pools may share an asset; the one that keeps it longest has its way. What none has set is the user's to set.
    bool resident = false;
    bool was_resident = false;
    bool was_delayed = false;
    std::optional<Duration> delay;
    for (const std::size_t index : world->pools_by_asset[asset]) {
        InstancePool& other = *world->pools[index];
        if (other.asset_object != asset_object) continue;
        was_resident |= std::exchange(other.locked_asset, other.profile.keep_asset_resident);
        was_delayed |= std::exchange(other.delayed_asset, other.profile.asset_unload_delay.has_value());
        resident |= other.profile.keep_asset_resident;
        delay = std::max(delay, other.profile.asset_unload_delay);
    }
    if (resident || was_resident) entry->pool().set_locked(*entry, resident);
    if (delay || was_delayed) entry->pool().set_lane(*entry, entry->lane->priority, delay);
}

void InstancePool::sort_by_age() {
    for (EntityLinks& links : by_age) links.listed_by_age = false;
    by_age.clear();
    if (profile.overflow != Overflow::recycle_oldest_active || shown + loading == 0) return;
    for (const EntityHandle handle : world->handles.live()) {
        Instance& instance = *world->handles.find(handle);
        if (instance.pool != this) continue;
        by_age.push_back(world->links_of(instance));
        instance.links->listed_by_age = true;
    }
}

Error InstancePool::exhausted() const {
    const std::string why = !profile.allow_runtime_expand ? "allow_runtime_expand is off"
                            : pooled() >= profile.hard_capacity
                                ? fmt::format("its hard_capacity is {}", profile.hard_capacity)
                                : fmt::format("its group's limit is {}", group->limit);
    return refuse(ErrorCode::exhausted, fmt::format("{} has no idle instance, and {}", label(), why));
}

Result<Instance*> InstancePool::provide(ScopeId scope) {
    if (profile.allow_runtime_expand && has_room()) return create(scope, false);
    ++core->counters.exhaustions;
    return overflow(scope);
}

Result<Instance*> InstancePool::overflow(ScopeId scope) {
    const bool may_create = profile.allow_runtime_expand;
    const std::size_t in_group = group->instances;
    bool made_room = false;
    switch (profile.overflow) {
        case Overflow::fail_fast:
            break;
        case Overflow::drop_newest:
            return Error::literal(ErrorCode::dropped, "the pool is full, and drops new requests");
        case Overflow::one_shot:
            if (may_create) return create(scope, true);
            break;
        case Overflow::expand:
            if (!may_create) break;
            if (!std::exchange(expansion_reported, true)) {
                report(Severity::warning, ErrorCode::exhausted,
                       fmt::format("{} is full at {} instances, and expands", label(), pooled()));
            }
            return create(scope, false);
        case Overflow::recycle_oldest_idle:
            made_room = may_create && pooled() < profile.hard_capacity && recycle_oldest_idle();
            break;
        case Overflow::recycle_oldest_active:
            made_room = recycle_oldest_active();
            break;
    }
    if (!made_room) return exhausted();
    if (Result<> usable = check("show"); !usable) return usable.error();
    if (PoolEntry* const freed = core->candidate(Name())) return object_as<Instance>(core->spawn(*freed));
    // Taking another's place is allowed even in a group that its other pools have expanded beyond its limit.
    const bool has_place = group->instances < std::max(group->limit, in_group);
    if (may_create && has_place && pooled() < profile.hard_capacity) return create(scope, false);
    return exhausted();
}

bool InstancePool::recycle_oldest_idle() {
    PoolEntry* oldest = nullptr;
    for (InstancePool* const sibling : group->pools) {
        PoolEntry* const first = sibling->core->longest_idle();
        if (first != nullptr && (oldest == nullptr || first->use_order < oldest->use_order)) oldest = first;
    }
    if (oldest == nullptr || !PoolCore::releasable(*oldest)) return false;
    oldest->pool().release(*oldest, ReleaseCause::over_capacity);
    return true;
}

bool InstancePool::recycle_oldest_active() {
    // An instance whose hook is running, such as the caller's own, could not be reused yet.
    const auto oldest = std::ranges::find_if(by_age, [this](const EntityLinks& links) {
        const Entity* const entity = links.instance->entity;
        return entry_of(*links.instance).hooks_running == 0 && (entity == nullptr || entity != world->pass.current);
    });
    if (oldest == by_age.end()) return false;
    hide_entity(*oldest->instance, HideMode::recycle);
    return true;
}

}  // namespace ebb::detail
