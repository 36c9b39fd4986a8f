#include <ebb/object_pool_manager.hpp>
#include <ebb/snapshot.hpp>

namespace ebb {

Snapshot take_snapshot(const ObjectPoolManager& pools) {
    Snapshot snapshot;
    snapshot.time = pools.now();
    for (ReferenceStats& type : ReferencePool::all_stats()) {
        snapshot.references.push_back({std::move(type.type), type.object_size, type.idle, type.in_use, type.acquired,
                                       type.released, type.created, type.destroyed, type.bytes});
    }
    for (const AnyPool& pool : pools.pools()) {
        Snapshot::PoolRow row{.name = pool.name().string(),
                              .holds = std::string(detail::PoolAccess::core(pool)->labels().noun),
                              .stats = pool.stats()};
        if (pool.options().capacity != unlimited) row.capacity = pool.options().capacity;
        snapshot.pools.push_back(std::move(row));
    }
    return snapshot;
}

}  // namespace ebb
