#pragma once

#include "core/instance_pool.hpp"
#include "policy/rule_index.hpp"

namespace ebb::detail {

/// The profiles and rules that are in force.
class RuleBook {
public:
    /// A group with a type, and an asset or none.
    using Target = std::pair<const Group*, std::string>;

    /// On an error nothing changes.
    Result<> replace(PoolConfig config);
    [[nodiscard]] PoolPolicy policy_for(const Group& group, Name asset) const;
    /// The pools that the rules of a phase warm without a spawner, in the order of the rules: in all groups, or `only`
    /// in one.
    [[nodiscard]] std::vector<Target> targets(WarmupPhase phase, const GroupTable& groups, const Group* only,
                                              ResourceManager& resources) const;

    void warn_of_unmatched(ResourceManager& resources) const;
    /// A group may be added at any time, so a missing one is suspect only if its name is close to another's. Each tick
    /// calls this, and it looks again once there are new rules or groups.
    void warn_of_misspelled(const GroupTable& groups) {
        if (!suspects_.empty()) check_suspects(groups);
    }

private:
    void check_suspects(const GroupTable& groups);

    /// Keep a copy over a call into user code, which may replace it.
    std::shared_ptr<const RuleIndex> index_ = std::make_shared<RuleIndex>();
    /// The first rule for each group that has been neither found nor reported, the first last.
    std::vector<const Rule*> suspects_;
    std::size_t groups_seen_ = unlimited;
};

}  // namespace ebb::detail
