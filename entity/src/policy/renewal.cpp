#include "policy/renewal.hpp"

#include "core/world.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t looks_per_tick = 16;

void destroy_instances(InstancePool& pool) {
    // Marked first, so that without memory for the list each still goes after its next use.
    pool.chunks.for_each([](Instance& instance) {
        if (instance.edition != 0 || !instance.has(Instance::unready)) instance.set(Instance::discard);
    });
    std::vector<ObjectId> old;
    pool.chunks.for_each([&old](const Instance& instance) {
        if (instance.has(Instance::discard)) old.push_back(instance.id());
    });
    for (const ObjectId id : old) {
        auto* const instance = LayerPool::find<Instance>(id);
        if (instance != nullptr && instance->spawn_count() == 0 && !LayerPool::held(*instance))
            pool.objects.discard(*instance);
    }
}

}  // namespace

void Renewal::renew(const std::vector<std::shared_ptr<InstancePool>>& pools) {
    std::vector<std::size_t> counts;
    counts.reserve(pools.size());
    for (const auto& pool : pools) {
        counts.push_back(std::min(pool->pooled(), pool->floor()));
        destroy_instances(*pool);
    }
    // Only now, or a warm-up would take hold of the old asset.
    for (std::size_t i = 0; i < pools.size(); ++i) world_.warmer.refill(*pools[i], counts[i]);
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
        renew(pools);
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
