#include "core/instance_pool.hpp"

#include <ebb/detail/finally.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {

std::string InstancePool::label() const {
    return fmt::format("{} in \"{}\"", record.asset.empty() ? type.id.name() : record.asset.view(), group.name.view());
}

bool InstancePool::answers_otherwise(const Query& query, const Entity& sample) const {
    if (query.includes == nullptr) return type.id == query.type;
    const std::uint32_t key = query.key();
    if (!answer_ || answer_->first != key) answer_.emplace(key, type.id == query.type || query.includes(sample));
    return answer_->second;
}

void InstancePool::update_plain() noexcept {
    plain = !stopped_ && !hears_of_idle() && !ordered && !resets && !type.hears_wake && !type.hears_sleep &&
            activation == Activation::set_active && profile().auto_recycle_delay == never && !lists_by_age();
}

void InstancePool::await_idle() noexcept {
    awaits_idle_ = true;
    plain = false;
}

void InstancePool::reconsider() noexcept {
    group.idle.reconsider(rank);
    if (std::exchange(awaits_idle_, false)) update_plain();
}

void InstancePool::set_overridden(bool overridden) noexcept {
    overridden_ = overridden;
    update_plain();
}

void InstancePool::stop() noexcept {
    stopped_ = true;
    plain = false;
}

void InstancePool::set_busy(bool busy) {
    if (std::exchange(busy_, busy) != busy) apply_limits();
}

void InstancePool::set_wanted(bool wanted) {
    if (std::exchange(wanted_, wanted) != wanted) apply_limits();
}

bool InstancePool::wanted_by_policy() const noexcept {
    if (!profile().allow_runtime_expand || profile().preload_on_initialize) return true;
    const Rule* const rule = policy_.rule.get();
    if (rule == nullptr) return false;
    return rule->asset ? rule->prewarm != 0 || rule->min_retained : rule->prewarm != 0 && group.type == &type;
}

void InstancePool::set_policy(PoolPolicy policy, const HandleTable& handles) {
    const Profile before = std::exchange(policy_, std::move(policy)).profile;
    activation = profile().activation;
    if (activation == Activation::sleep_wake && !type.hears_sleep) activation = Activation::set_active;
    reset = profile().reset == Reset::custom && !type.hears_reset ? Reset::transform_only : profile().reset;
    resets = reset == Reset::full || type.hears_part_resets || type.hears_reset;
    update_plain();
    apply_limits();
    if (profile().overflow == before.overflow && profile().trim == before.trim) return;

    std::vector<Instance*> instances;
    chunks.list(instances);
    for (Instance* const instance : instances) {
        if (const Links* const links = instance->links()) set_priority(*instance, links->priority);
    }
    for (Links& links : by_age_) links.listed_by_age = false;
    by_age_.clear();
    for (const EntityHandle handle : handles.by_age(instances)) list_by_age(*handles.find(handle));
}

void InstancePool::append_by_age(Instance& instance) {
    by_age_.push_back(links_of(instance));
    instance.links()->listed_by_age = true;
}

void InstancePool::claim(ScopeId scope, std::size_t count) {
    claims_.emplace(count, scope.value);
    apply_limits();
}

void InstancePool::withdraw_claim(ScopeId scope, std::size_t count) {
    if (claims_.erase({count, scope.value}) != 0) apply_limits();
}

std::pair<std::size_t, ScopeId> InstancePool::greatest_claim() const noexcept {
    if (claims_.empty()) return {};
    return {claims_.rbegin()->first, {claims_.rbegin()->second}};
}

void InstancePool::begin_warming(std::size_t count) {
    warming_.insert(count);
    apply_limits();
}

void InstancePool::end_warming(std::size_t count) {
    warming_.erase(warming_.find(count));
    apply_limits();
}

std::size_t InstancePool::floor() const noexcept {
    const std::size_t usual =
        busy_ ? std::min(profile().soft_capacity, profile().hard_capacity) : profile().min_retained;
    return std::max(wanted_ ? usual : 0, reserved());
}

PoolOptions InstancePool::options_for(const Profile& profile, std::size_t floor, std::size_t one_shots) {
    const bool trims = profile.trim != Trim::none;
    // One-shots are in the object pool too, but take no pooled instance's place.
    const auto with_one_shots = [=](std::size_t count) { return count + std::min(one_shots, unlimited - count); };
    return {.capacity = trims ? with_one_shots(std::min(profile.soft_capacity, profile.hard_capacity)) : unlimited,
            .expire_after = trims ? profile.idle_trim_delay : never,
            .priority = profile.priority,
            .floor = with_one_shots(floor),
            // Any batch leaves trimming to the tick.
            .batch = std::min(profile.trim_batch_per_tick, unlimited - 1),
            .surplus_delay = profile.surplus_trim_delay,
            .trim_on_low_memory = profile.aggressive_trim_on_low_memory};
}

void InstancePool::apply_limits() {
    if (objects.closed()) return;
    reconsider();
    // Callers are halfway through a change, so what a lack of memory throws waits for their Guard.
    HostCore::of(source.host)->call([this] {
        objects.view().configure(options_for(profile(), floor(), one_shots_)).value();
    });
}

Result<Instance*> InstancePool::add_instance(bool one_shot) {
    forecast_.fit(chunks.size());
    Result<Instance*> added = chunks.add();
    if (!added) return added;
    Instance& instance = **added;
    Finally undo([&] { chunks.remove(instance, true); });
    objects.add(instance);
    undo.dismiss();
    namesakes_ = LayerPool::namesakes_of(instance);
    instance.set(Instance::one_shot, one_shot);
    ++(one_shot ? one_shots_ : group.instances);
    one_shot ? apply_limits() : reconsider();
    return added;
}

void InstancePool::set_aside(std::span<Instance* const> idle) {
    for (Instance* const instance : idle) {
        LayerPool::withhold(*instance);
        instance->set(Instance::one_shot);
    }
    group.instances -= idle.size();
    one_shots_ += idle.size();
    apply_limits();
}

void InstancePool::count_release(const Instance& instance) {
    --(instance.has(Instance::one_shot) ? one_shots_ : group.instances);
    if (instance.has(Instance::one_shot)) apply_limits();
}

void InstancePool::set_priority(Instance& instance, std::int32_t priority) {
    Links& links = links_of(instance);
    objects.view().set_priority(instance.id(), profile().trim == Trim::idle_only ? 0 : priority).value();
    links.priority = priority;
}

}  // namespace ebb::detail
