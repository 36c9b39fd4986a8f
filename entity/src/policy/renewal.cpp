#include "policy/renewal.hpp"

#include <ebb/detail/budget_meter.hpp>

#include "core/hide.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t looks_per_tick = 16;

/// The marks need no memory, so that without any for the list each instance still goes after its next use.
std::vector<ObjectId> mark_outdated(InstancePool& pool) {
    pool.chunks.for_each([](Instance& instance) {
        if (instance.edition != 0 || !instance.has(Instance::unready)) instance.set(Instance::discard);
    });
    std::vector<ObjectId> marked;
    pool.chunks.for_each([&marked](const Instance& instance) {
        if (instance.has(Instance::discard)) marked.push_back(instance.id());
    });
    return marked;
}

/// Null if it is gone, or will go when its use or its hook ends.
Instance* find_idle(ObjectId id) noexcept {
    auto* const instance = LayerPool::find<Instance>(id);
    return instance != nullptr && instance->spawn_count() == 0 && !LayerPool::held(*instance) ? instance : nullptr;
}

void destroy_idle(InstancePool& pool) {
    for (const ObjectId id : mark_outdated(pool)) {
        if (Instance* const instance = find_idle(id)) pool.objects.discard(*instance);
    }
}

}  // namespace

void Renewal::renew(const std::vector<std::shared_ptr<InstancePool>>& pools, Pace pace) {
    std::vector<std::size_t> counts;
    counts.reserve(pools.size());
    for (const auto& pool : pools) {
        counts.push_back(std::min(pool->pooled(), pool->floor()));
        pace == Pace::at_once ? destroy_idle(*pool) : set_aside(*pool);
    }
    // Only now, or a warm-up would take hold of the old asset.
    for (std::size_t i = 0; i < pools.size(); ++i) world_.warmer.refill(*pools[i], counts[i]);
}

void Renewal::set_aside(InstancePool& pool) {
    std::vector<Instance*> idle;
    for (const ObjectId id : mark_outdated(pool)) {
        Instance* const instance = find_idle(id);
        if (instance == nullptr || LayerPool::withheld(*instance)) continue;
        idle.push_back(instance);
        outdated_.push_back(id);
    }
    pool.set_aside(idle);
}

void Renewal::destroy_some() {
    for (BudgetMeter budget(world_.core.tick_budget); !outdated_.empty() && !budget.exhausted(); budget.spend()) {
        auto* const instance = LayerPool::find<Instance>(outdated_.front());
        // One that is set aside has no use to end, so nothing else would destroy it.
        if (instance != nullptr && LayerPool::held(*instance)) break;
        outdated_.pop_front();
        if (instance != nullptr && instance->spawn_count() == 0) discard_instance(*instance);
    }
    if (outdated_.empty()) outdated_.shrink_to_fit();
}

void Renewal::on_outdated(Name asset) {
    AssetUsers& users = world_.pools.users();
    // A resident asset that is overridden would stay for ever.
    users.all_of(asset, [&users](PoolRecord& record) {
        if (record.terms.asset && !ResourceSeam::find(record.terms.asset)) users.set_terms(record, {}, {});
        return true;
    });
    std::vector<std::shared_ptr<InstancePool>> reloaded;
    std::shared_ptr<InstancePool> overridden;
    for (const auto& pool : users.pools_of(asset)) {
        if (pool->editions.take_note_of_versions()) reloaded.push_back(pool);
        if (!ResourceSeam::overridden(pool->editions.held())) continue;
        watch(*pool);
        overridden = pool;
    }
    if (overridden) look_at(*overridden);
    renew(reloaded);
}

void Renewal::watch(InstancePool& pool) {
    if (pool.overridden()) return;
    watched_.emplace_back(pool.record.open);
    pool.set_overridden(true);
}

void Renewal::look_at(InstancePool& pool) noexcept {
    const AnyAsset& asset = pool.editions.held();
    AssetUsers& users = world_.pools.users();
    if (world_.closed || !ResourceSeam::overridden(asset) || pool.in_use() || !users.only_idle_hold(asset)) return;
    world_.core.call([&] {
        auto pools = users.pools_of(asset.name());
        std::erase_if(pools, [&asset](const auto& each) { return each->editions.holders(asset.id()) == 0; });
        // The next load has to give the new asset, and each of them would keep the old one.
        renew(pools, Pace::at_once);
    });
}

void Renewal::look_at_some() {
    for (std::size_t left = std::min(looks_per_tick, watched_.size()); left != 0; --left) {
        const std::shared_ptr<InstancePool> pool = watched_.front().lock();
        if (pool && ResourceSeam::overridden(pool->editions.held())) {
            watched_.emplace_back(pool);
        } else if (pool) {
            pool->set_overridden(false);
        }
        watched_.pop_front();
        if (pool && pool->overridden()) look_at(*pool);
    }
}

}  // namespace ebb::detail
