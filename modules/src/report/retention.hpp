#pragma once

#include "pool/pool_set.hpp"

namespace ebb::detail {

/// Such as `asset hull.png`, or `object "eu" in "net"`.
std::string describe(const PoolEntry& entry);
/// Such as `1 handle` and `2 handles`.
std::string count_of(std::size_t count, std::string_view noun);

std::vector<std::string> why_alive(const PoolSet& set, PoolEntry& object);
std::string retention_graph(const PoolSet& set);

}  // namespace ebb::detail
