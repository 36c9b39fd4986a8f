#include "policy/rule_book.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "policy/rules.hpp"

namespace ebb::detail {
namespace {

/// The mounted assets, for finding those that a rule matches.
class AssetList {
public:
    explicit AssetList(ResourceManager& resources) {
        for (std::string& name : resources.list()) sorted_.emplace_back(rule_spelling(name), std::move(name));
        std::ranges::sort(sorted_);
    }

    /// Pairs of a spelling and a name.
    [[nodiscard]] auto matching(const Rule& rule) const {
        const std::string pattern = pattern_of(rule);
        const auto head = [&](const auto& each) {
            return std::string_view(each.first).substr(0, rule.asset ? std::string_view::npos : pattern.size());
        };
        return std::ranges::equal_range(sorted_, std::string_view(pattern), {}, head);
    }

private:
    std::vector<std::pair<std::string, std::string>> sorted_;
};

}  // namespace

Result<> RuleBook::replace(PoolConfig config) {
    if (Result<> valid = validate(config); !valid) return valid;
    auto index = std::make_shared<const RuleIndex>(std::move(config));
    std::vector<const Rule*> suspects;
    for (const Rule& rule : index->config().rules) {
        if (!rule.group.empty() && index->of_group(rule.group).front() == &rule) suspects.push_back(&rule);
    }
    std::ranges::reverse(suspects);
    index_ = std::move(index);
    suspects_ = std::move(suspects);
    groups_seen_ = unlimited;
    return {};
}

PoolPolicy RuleBook::policy_for(const Group& group, Name asset) const {
    const Rule* const rule = index_->find(group.name.view(), asset.view());
    if (rule == nullptr) return {.profile = group.profile};
    return {apply_rule(index_->config(), *rule, group.profile), {index_, rule}, rule->mount};
}

std::vector<RuleBook::Target> RuleBook::targets(WarmupPhase phase, const GroupTable& groups, const Group* only,
                                                ResourceManager& resources) const {
    const std::shared_ptr<const RuleIndex> index = index_;
    std::vector<const Rule*> rules;
    if (only == nullptr) {
        for (const Rule& rule : index->config().rules) rules.push_back(&rule);
    } else {
        const auto groupless = only == groups.only_typed() ? index->of_group({}) : std::span<const Rule* const>();
        std::ranges::merge(index->of_group(only->name.view()), groupless, std::back_inserter(rules));
    }
    std::vector<Target> found;
    std::optional<AssetList> assets;
    for (const Rule* const rule : rules) {
        if (rule->phase != phase || rule->prewarm == 0 || !index->can_win(*rule)) continue;
        const Group* const group = rule->group.empty() ? groups.only_typed() : groups.find(rule->group);
        if (group == nullptr || group->type == nullptr) continue;
        const auto consider = [&](const std::string& asset) {
            if (index->find(group->name.view(), asset) == rule) found.emplace_back(group, asset);
        };
        if (rule->asset) {
            consider(*rule->asset);
            continue;
        }
        if (!assets) assets.emplace(resources);
        for (const auto& [spelling, name] : assets->matching(*rule)) consider(name);
    }
    return found;
}

void RuleBook::warn_of_unmatched(ResourceManager& resources) const {
    const std::shared_ptr<const RuleIndex> index = index_;
    if (index->config().rules.empty()) return;
    const AssetList assets(resources);
    for (const Rule& rule : index->config().rules) {
        const std::string pattern = rule.asset.value_or(rule.prefix);
        // An empty one matches the entities without an asset.
        if (pattern_of(rule).empty() || !assets.matching(rule).empty()) continue;
        report(Severity::warning, ErrorCode::not_found,
               fmt::format("{}: the rule for \"{}\" matches no asset", place_of(index->config(), rule), pattern));
    }
}

void RuleBook::check_suspects(const GroupTable& groups) {
    if (std::exchange(groups_seen_, groups.all().size()) == groups.all().size()) return;
    std::vector<std::string_view> names;
    std::vector<const Rule*> unlike_any;
    std::vector<std::string> warnings;
    for (; !suspects_.empty() && unlike_any.size() + warnings.size() < most_suggestions; suspects_.pop_back()) {
        const Rule& first = *suspects_.back();
        if (groups.find(first.group) != nullptr) continue;
        for (std::size_t i = names.size(); i < groups.all().size(); ++i) names.push_back(groups.all()[i].name.view());
        const std::string advice = did_you_mean(first.group, names);
        if (advice.empty()) unlike_any.push_back(&first);
        for (const Rule* const rule : advice.empty() ? std::span<const Rule* const>() : index_->of_group(first.group)) {
            warnings.push_back(fmt::format("{}: there is no group \"{}\"{}", place_of(index_->config(), *rule),
                                           printable(rule->group), advice));
        }
    }
    suspects_.insert(suspects_.end(), unlike_any.rbegin(), unlike_any.rend());
    for (const std::string& warning : warnings) report(Severity::warning, ErrorCode::not_found, warning);
}

}  // namespace ebb::detail
