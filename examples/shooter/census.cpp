#include "census.hpp"

#include <unordered_set>

namespace shooter {

Census take_census(const ebb::Host& host, std::string_view folder) {
    Census census;
    for (const ebb::EntityPoolStatus& status : host.find<ebb::EntityManager>()->pools()) {
        if (status.asset.view().starts_with(folder)) census.instances += status.pool.size();
    }
    const ebb::ResourceManager& resources = *host.find<ebb::ResourceManager>();
    std::unordered_set<ebb::Name> other_bundles;
    for (const ebb::AssetStatus& asset : resources.assets()) {
        if (asset.name.view().starts_with(folder)) {
            ++census.assets;
        } else {
            other_bundles.insert(asset.bundle);
        }
    }
    census.bundles = resources.bundle_pool().size() - other_bundles.size();
    return census;
}

ebb::PoolStats instance_totals(const ebb::EntityManager& entities) {
    ebb::PoolStats sum;
    for (const ebb::EntityPoolStatus& status : entities.pools()) {
        const ebb::PoolStats stats = status.pool.stats();
        sum.acquires += stats.acquires;
        sum.creations += stats.creations;
        sum.peak_active += stats.peak_active;
        sum.peak_total += stats.peak_total;
    }
    return sum;
}

}  // namespace shooter
