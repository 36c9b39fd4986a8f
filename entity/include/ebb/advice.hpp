#pragma once

#include <ebb/pool_config.hpp>
#include <ebb/snapshot.hpp>

namespace ebb {

/// The sizes recommended for the instance pools of one group and asset.
struct PoolAdvice {
    /// Has the sizes, and repeats what the rule it replaces said of the profile and the mount.
    Rule rule;
    /// What `rule.profile` stands for; empty if the pool has its group's profile.
    Snapshot::Settings profile;
    /// Whole sentences.
    std::vector<std::string> reasons;
};

/// Sizes each instance pool for the peak it saw, with headroom. Take the snapshot at the end of a typical session.
/// Fails if the snapshot contradicts itself. O(pools log pools). Any thread.
Result<std::vector<PoolAdvice>> advise(const Snapshot& snapshot);

/// A profile file, with the reasons as comments.
[[nodiscard]] std::string to_toml(const std::vector<PoolAdvice>& advice);

}  // namespace ebb
