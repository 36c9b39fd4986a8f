#include <ebb/detail/budget_meter.hpp>

#include "lifecycle.hpp"

namespace ebb::detail {
namespace {

std::uint8_t bit_of(Signal signal) { return static_cast<std::uint8_t>(1U << static_cast<unsigned>(signal)); }

}  // namespace

void AutoRecycler::hide_after(Instance& instance, Duration delay) {
    EntityLinks& links = world_.links_of(instance);
    if (links.pending) {
        links.pending->delay = delay;
    } else if (delay == never) {
        timers_.erase(links);
    } else {
        timers_.set(links, {after(world_.host.game_time(), delay), ++timers_set_});
    }
}

void AutoRecycler::watch(EntityLinks& links) {
    if (links.watch_position != not_in_heap) return;
    links.watch_position = static_cast<std::uint32_t>(watched_.size());
    watched_.push_back(&links);
}

void AutoRecycler::hide_beyond(Instance& instance, float distance, std::optional<Vec3> origin) {
    EntityLinks& links = world_.links_of(instance);
    links.max_distance = distance;
    links.origin = origin;
    // An entity that has no place in the world yet gets its origin when it is first checked.
    if (!origin && instance.use == Use::shown) links.origin = instance.entity->world_transform().position;
    if (!origin && links.pending && links.parent == nullptr) links.origin = links.pending->options.position;
    watch(links);
}

void AutoRecycler::hide_when(Instance& instance, std::function<bool(Entity&)> predicate) {
    EntityLinks& links = world_.links_of(instance);
    watch(links);
    links.predicate.swap(predicate);
}

void AutoRecycler::hide_on(Instance& instance, Signal signal) { world_.links_of(instance).signals |= bit_of(signal); }

bool AutoRecycler::signal(Instance& instance, Signal signal) {
    if (instance.links == nullptr || (instance.links->signals & bit_of(signal)) == 0) return false;
    recycle(instance);
    return true;
}

void AutoRecycler::forget(EntityLinks& links) noexcept {
    timers_.erase(links);
    links.signals = 0;
    if (links.watch_position == not_in_heap) return;
    links.max_distance = -1;
    watched_.back()->watch_position = links.watch_position;
    watched_[std::exchange(links.watch_position, not_in_heap)] = watched_.back();
    watched_.pop_back();
}

void AutoRecycler::recycle(Instance& instance) {
    ++instance.pool->core->counters.auto_recycles;
    hide_entity(instance, HideMode::recycle);
}

bool AutoRecycler::is_due(Instance& instance) {
    EntityLinks& links = *instance.links;
    if (links.max_distance >= 0) {
        const Vec3 position = instance.entity->world_transform().position;
        if (!links.origin) links.origin = position;
        const Vec3 away = position - *links.origin;
        if (dot(away, away) > links.max_distance * links.max_distance) return true;
    }
    if (!links.predicate) return false;
    // Out of its place while it runs, so that it may hide its entity or replace itself. One that throws is dropped.
    std::function<bool(Entity&)> predicate = std::exchange(links.predicate, nullptr);
    const bool due = predicate(*instance.entity);
    if (instance.live() && !links.predicate) links.predicate = std::move(predicate);
    return due;
}

void AutoRecycler::update() {
    if (!timers_.empty()) {
        const std::uint64_t newest = timers_set_;
        const Duration now = world_.host.game_time();
        // A timer that a hide hook sets waits for the next tick, even with no delay.
        for (BudgetMeter budget(world_.options.auto_recycle_budget);
             !timers_.empty() && timers_.top_key().first <= now && timers_.top_key().second <= newest &&
             !budget.exhausted();
             budget.spend()) {
            recycle(*timers_.top().instance);
        }
    }
    checking_.clear();
    for (const EntityLinks* const links : watched_) checking_.push_back(links->instance->handle);
    for (const EntityHandle handle : checking_) {
        Instance* const instance = world_.handles.find(handle);
        if (instance == nullptr || instance->use != Use::shown) continue;
        const HookGuard guard(*instance);
        if (is_due(*instance) && instance->live()) recycle(*instance);
    }
}

}  // namespace ebb::detail
