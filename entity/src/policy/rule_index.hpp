#pragma once

#include <ebb/pool_config.hpp>

#include <set>
#include <span>
#include <unordered_map>

namespace ebb::detail {

/// A valid configuration, arranged so that finding a pool's rule does not depend on how many there are.
class RuleIndex {
public:
    explicit RuleIndex(PoolConfig valid = {});
    RuleIndex(const RuleIndex&) = delete;
    RuleIndex& operator=(const RuleIndex&) = delete;

    [[nodiscard]] const PoolConfig& config() const noexcept { return config_; }
    /// The rule in force, or null.
    [[nodiscard]] const Rule* find(std::string_view group, std::string_view asset) const;
    /// Whether no rule for the same group and pattern has a higher priority.
    [[nodiscard]] bool can_win(const Rule& rule) const;
    /// The rules that name a group, in their order. With no name, those that name none.
    [[nodiscard]] std::span<const Rule* const> of_group(std::string_view group) const;

private:
    /// The best rule for each group and pattern.
    using Winners = std::unordered_map<std::string, const Rule*>;

    static std::string key_of(std::string_view group, std::string_view pattern);
    static const Rule* best(const Winners& winners, std::string_view group, std::string_view pattern);

    PoolConfig config_;
    Winners exact_;
    Winners prefixes_;
    std::set<std::size_t, std::greater<>> prefix_lengths_;
    std::unordered_map<std::string_view, std::vector<const Rule*>> by_group_;
};

}  // namespace ebb::detail
