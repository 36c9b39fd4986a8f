#include "policy/rule_book.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "policy/rules.hpp"

namespace ebb::detail {

Result<> RuleBook::replace(PoolConfig config) {
    if (Result<> valid = validate(config); !valid) return valid;
    config_ = std::make_shared<PoolConfig>(std::move(config));
    return {};
}

PoolPolicy RuleBook::policy_for(const Group& group, Name asset) const {
    const Rule* const rule = find_rule(*config_, group.name.view(), asset.view());
    if (rule == nullptr) return {.profile = group.profile};
    return {apply_rule(*config_, *rule, group.profile), {config_, rule}, rule->mount};
}

void RuleBook::warn_of_unmatched(ResourceManager& resources) const {
    const std::shared_ptr<const PoolConfig> config = config_;
    if (config->rules.empty()) return;
    std::vector<std::string> assets = resources.list();
    assets.emplace_back();
    for (std::string& asset : assets) asset = rule_spelling(asset);
    std::ranges::sort(assets);
    for (const Rule& rule : config->rules) {
        const std::string pattern = rule.asset.value_or(rule.prefix);
        const auto nearest = std::ranges::lower_bound(assets, rule_spelling(pattern));
        if (nearest != assets.end() && matches_asset(rule, *nearest)) continue;
        report(Severity::warning, ErrorCode::not_found,
               fmt::format("{}: the rule for \"{}\" matches no asset", place_of(*config, rule), pattern));
    }
}

void RuleBook::warn_of_misspelled(const GroupTable& groups) const {
    const std::shared_ptr<const PoolConfig> config = config_;
    std::vector<std::string_view> names;
    names.reserve(groups.all().size());
    for (const Group& group : groups.all()) names.push_back(group.name.view());
    for (const Rule& rule : config->rules) {
        if (rule.group.empty() || std::ranges::find(names, rule.group) != names.end()) continue;
        if (const std::string advice = did_you_mean(rule.group, names); !advice.empty()) {
            report(
                Severity::warning, ErrorCode::not_found,
                fmt::format("{}: there is no group \"{}\"{}", place_of(*config, rule), printable(rule.group), advice));
        }
    }
}

}  // namespace ebb::detail
