#pragma once

#include "pool/object_links.hpp"

namespace ebb::detail {

/// Makes `user` hold `used` until it is released. `spawns` hands one existing spawn of `used` over to the edge.
void link_objects(PoolEntry& user, PoolEntry& used, bool spawns, bool own);
void drop_edge(const ObjectLinks::Edge& edge);
/// Whether `from` is `to`, or depends on it by any path.
bool reaches(PoolEntry& from, PoolEntry& to);

}  // namespace ebb::detail
