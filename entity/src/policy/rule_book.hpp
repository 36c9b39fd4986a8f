#pragma once

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// The profiles and rules that are in force.
class RuleBook {
public:
    /// On an error nothing changes.
    Result<> replace(PoolConfig config);
    /// Keep a copy over a call into user code, which may replace it.
    [[nodiscard]] const std::shared_ptr<const PoolConfig>& config() const noexcept { return config_; }
    [[nodiscard]] PoolPolicy policy_for(const Group& group, Name asset) const;

    void warn_of_unmatched(ResourceManager& resources) const;
    /// A group may be added at any time, so a missing one is suspect only if its name is close to another's.
    void warn_of_misspelled(const GroupTable& groups) const;

private:
    std::shared_ptr<const PoolConfig> config_ = std::make_shared<PoolConfig>();
};

}  // namespace ebb::detail
