#include "policy/rules.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/mount.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "policy/setting_text.hpp"

namespace ebb {
namespace detail {
namespace {

std::optional<Profile> find_profile(const PoolConfig& config, std::string_view name) {
    if (const auto own = config.profiles.find(name); own != config.profiles.end()) return own->second;
    const std::optional<std::size_t> kind = find_word(name, kind_names);
    return kind ? std::optional(profiles::preset(static_cast<Kind>(*kind))) : std::nullopt;
}

using Found = std::vector<Problem>;

void complain(Found& problems, std::string_view where, std::string what) {
    problems.push_back({std::string(where), std::move(what)});
}

void append(std::string& text, const Found& problems) {
    for (const auto& [origin, what] : problems) {
        text += fmt::format("{}{}{}{}", text.empty() ? "" : "\n", origin, origin.empty() ? "" : ": ", what);
    }
}

std::string shown_pattern(const Rule& rule) { return printable(rule.asset.value_or(rule.prefix)); }

struct Bound {
    std::string_view name;
    std::optional<std::size_t> value;
};

void check_order(const Bound& low, const Bound& high, std::string_view where, Found& problems) {
    if (!low.value || !high.value || *low.value <= *high.value) return;
    complain(problems, where,
             fmt::format("{} ({}) is above {} ({})", low.name,
                         *low.value == unlimited ? "unlimited" : std::to_string(*low.value), high.name, *high.value));
}

void check_settings(const Profile& profile, std::string_view where, Found& problems) {
    // An unlimited soft capacity is one that was not set.
    const Bound least{"min_retained", profile.min_retained};
    const Bound soft{"soft_capacity", profile.soft_capacity};
    const Bound hard{"hard_capacity", profile.hard_capacity};
    check_order(least, soft.value == hard.value ? hard : soft, where, problems);
    check_order(profile.soft_capacity == unlimited ? least : soft, hard, where, problems);
    if (profile.trim_batch_per_tick == 0)
        complain(problems, where, "trim_batch_per_tick cannot be 0; set trim to none");
    if (profile.warmup_batch_per_frame == 0) complain(problems, where, "warmup_batch_per_frame cannot be 0");
    for (const auto& [name, span] : {std::pair("idle_trim_delay", profile.idle_trim_delay),
                                     std::pair("surplus_trim_delay", profile.surplus_trim_delay),
                                     std::pair("asset_unload_delay", profile.asset_unload_delay.value_or(never)),
                                     std::pair("auto_recycle_delay", profile.auto_recycle_delay),
                                     std::pair("warmup_frame_budget", profile.warmup_frame_budget)}) {
        if (span < Duration::zero()) complain(problems, where, fmt::format("{} cannot be negative", name));
    }
}

void check_rule(const PoolConfig& config, const Rule& rule, Found& problems) {
    const std::string where = place_of(config, rule);
    if (rule.asset && !rule.prefix.empty())
        complain(problems, where, "a rule has either an asset or a prefix, not both");
    if (const std::string name = rule.asset.value_or(rule.prefix + "x"); !name.empty()) {
        if (const Result<std::string> normal = normalize_asset_name(name); !normal) {
            complain(problems, where,
                     fmt::format("\"{}\" is not a path inside the content folder", shown_pattern(rule)));
        }
    }
    if (!rule.profile.empty() && !find_profile(config, rule.profile)) {
        std::vector<std::string_view> known(kind_names.begin(), kind_names.end());
        if (problems.size() < most_suggestions) {
            for (const auto& [name, profile] : config.profiles) known.push_back(name);
        }
        complain(
            problems, where,
            fmt::format("there is no profile \"{}\"{}", printable(rule.profile), did_you_mean(rule.profile, known)));
    }
    const Bound least{"min_retained", rule.min_retained};
    const Bound soft{"soft_capacity", rule.soft_capacity};
    const Bound hard{"hard_capacity", rule.hard_capacity};
    check_order(least, soft, where, problems);
    check_order(soft.value.value_or(unlimited) == unlimited ? least : soft, hard, where, problems);
    check_order({"prewarm", rule.prewarm}, hard, where, problems);
}

void check_ties(const PoolConfig& config, Found& problems) {
    struct Seen {
        const Rule* first = nullptr;
        std::map<std::string_view, const Rule*> by_group;
    };
    std::map<std::tuple<bool, std::string, std::int32_t>, Seen> seen;
    for (const Rule& rule : config.rules) {
        Seen& alike = seen[{rule.asset.has_value(), pattern_of(rule), rule.priority}];
        const Rule* rival = rule.group.empty() ? alike.first : nullptr;
        for (const std::string_view group : {std::string_view(rule.group), std::string_view()}) {
            if (const auto found = alike.by_group.find(group); found != alike.by_group.end()) rival = found->second;
        }
        if (rival != nullptr) {
            complain(problems, place_of(config, rule),
                     fmt::format("the rule for \"{}\" ties with the one at {}; give one a higher priority",
                                 shown_pattern(rule), place_of(config, *rival)));
        }
        if (alike.first == nullptr) alike.first = &rule;
        alike.by_group.emplace(rule.group, &rule);
    }
}

}  // namespace

std::string rule_spelling(std::string_view name) {
    // The added letter keeps a prefix's last slash, or its last dot.
    const Result<std::string> normal = normalize_asset_name(fmt::format("{}x", name));
    return fold_case(normal ? std::string_view(*normal).substr(0, normal->size() - 1) : name);
}

std::string pattern_of(const Rule& rule) { return rule_spelling(rule.asset.value_or(rule.prefix)); }

Profile with_capacities(Profile profile, const Rule& rule) {
    const std::size_t ceiling = rule.hard_capacity.value_or(unlimited);
    const std::size_t wanted = std::max({profile.soft_capacity, rule.min_retained.value_or(0), rule.prewarm});
    profile.soft_capacity = rule.soft_capacity.value_or(std::min(wanted, ceiling));
    profile.min_retained = rule.min_retained.value_or(std::min(profile.min_retained, profile.soft_capacity));
    const std::size_t least_hard = std::max(profile.soft_capacity == unlimited ? 0 : profile.soft_capacity,
                                            std::max(rule.prewarm, profile.min_retained));
    profile.hard_capacity = rule.hard_capacity.value_or(std::max(profile.hard_capacity, least_hard));
    return profile;
}

Profile apply_rule(const PoolConfig& config, const Rule& rule, const Profile& group_profile) {
    return with_capacities(
        rule.profile.empty() ? group_profile : find_profile(config, rule.profile).value_or(group_profile), rule);
}

void check_profile(const Profile& profile, std::string_view where, std::string& problems) {
    Found found;
    check_settings(profile, where, found);
    append(problems, found);
}

std::vector<Problem> find_problems(const PoolConfig& config) {
    Found problems;
    for (const auto& [name, profile] : config.profiles) {
        const auto origin = config.profile_origins.find(name);
        Found own;
        check_settings(profile, origin != config.profile_origins.end() ? origin->second : "", own);
        for (const auto& [where, what] : own)
            complain(problems, where, fmt::format("profile \"{}\": {}", printable(name), what));
    }
    for (const Rule& rule : config.rules) check_rule(config, rule, problems);
    check_ties(config, problems);
    return problems;
}

std::string place_of(const PoolConfig& config, const Rule& rule) {
    return rule.origin.empty() ? fmt::format("rule {}", &rule - config.rules.data() + 1) : rule.origin;
}

}  // namespace detail

Result<> validate(const PoolConfig& config) {
    std::string problems;
    detail::append(problems, detail::find_problems(config));
    if (!problems.empty()) return Error(ErrorCode::invalid_argument, problems);
    return {};
}

}  // namespace ebb
