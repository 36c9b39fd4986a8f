#pragma once

#include <ebb/reference_pool.hpp>

namespace ebb::test {

/// Of all types, with Ebb's own records.
inline std::uint64_t references_in_use() {
    std::uint64_t sum = 0;
    for (const ReferenceStats& type : ReferencePool::all_stats()) sum += type.in_use;
    return sum;
}

}  // namespace ebb::test
