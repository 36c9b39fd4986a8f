#pragma once

#include "pool/pool_set.hpp"

namespace ebb::detail {

/// Closes the pools and releases every object, users before what they use. Where only a Lease inside an object ties two
/// spawned objects, the order is unknown, and the later pool goes first.
void destroy_pools(PoolSet& set, std::span<const PoolSet::Pool> pools, bool report_leaks);

/// For a shutdown, which needs no memory: destroys every pool, and reports leaks.
void destroy_all_pools(PoolSet& set);

/// For a shutdown: releases the objects of the game's own pools that nothing spawns or depends on, locked or not.
void release_unspawned(PoolSet& set);

}  // namespace ebb::detail
