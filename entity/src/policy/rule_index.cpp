#include "policy/rule_index.hpp"

#include <fmt/core.h>

#include "policy/rules.hpp"

namespace ebb::detail {

RuleIndex::RuleIndex(PoolConfig valid) : config_(std::move(valid)) {
    for (const Rule& rule : config_.rules) {
        const std::string pattern = pattern_of(rule);
        const Rule*& winner = (rule.asset ? exact_ : prefixes_)[key_of(rule.group, pattern)];
        if (winner == nullptr || rule.priority > winner->priority) winner = &rule;
        if (!rule.asset) prefix_lengths_.insert(pattern.size());
        by_group_[rule.group].push_back(&rule);
    }
}

std::string RuleIndex::key_of(std::string_view group, std::string_view pattern) {
    return fmt::format("{}:{}{}", group.size(), group, pattern);
}

const Rule* RuleIndex::best(const Winners& winners, std::string_view group, std::string_view pattern) {
    const Rule* found = nullptr;
    for (const std::string_view each : {group, std::string_view()}) {
        const auto at = winners.find(key_of(each, pattern));
        if (at != winners.end() && (found == nullptr || at->second->priority > found->priority)) found = at->second;
    }
    return found;
}

const Rule* RuleIndex::find(std::string_view group, std::string_view asset) const {
    if (config_.rules.empty()) return nullptr;
    const std::string spelled = rule_spelling(asset);
    if (const Rule* const exact = best(exact_, group, spelled)) return exact;
    for (auto length = prefix_lengths_.lower_bound(spelled.size()); length != prefix_lengths_.end(); ++length) {
        if (const Rule* const rule = best(prefixes_, group, std::string_view(spelled).substr(0, *length))) return rule;
    }
    return nullptr;
}

bool RuleIndex::can_win(const Rule& rule) const {
    return (rule.asset ? exact_ : prefixes_).find(key_of(rule.group, pattern_of(rule)))->second == &rule;
}

std::span<const Rule* const> RuleIndex::of_group(std::string_view group) const {
    const auto found = by_group_.find(group);
    if (found == by_group_.end()) return {};
    return found->second;
}

}  // namespace ebb::detail
