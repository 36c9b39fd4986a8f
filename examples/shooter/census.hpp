#pragma once

#include <ebb/entity_manager.hpp>

namespace shooter {

/// What Ebb holds.
struct Census {
    std::uint64_t instances = 0;
    std::uint64_t assets = 0;
    std::uint64_t bundles = 0;
};

/// Counts what belongs to a folder of the content; with "", everything. A bundle counts unless it serves an asset of
/// another folder.
Census take_census(const ebb::Host& host, std::string_view folder);

/// The sums, over instance pools, of `acquires`, `creations`, `peak_active` and `peak_total`.
ebb::PoolStats instance_totals(const ebb::EntityManager& entities);

}  // namespace shooter
