#pragma once

#include <cstddef>
#include <unordered_set>

namespace ebb::detail {

struct LoadTask;

/// The tasks that a ticket or a scope waits for. It is made when its progress is first asked for, and from then on the
/// graph keeps it up to date.
struct LoadMeter {
    std::unordered_set<const LoadTask*> waiting;
    /// Those among them that may still turn out to need more.
    std::unordered_set<const LoadTask*> unplanned;
    std::size_t done = 0;
};

}  // namespace ebb::detail
