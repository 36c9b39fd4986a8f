#include <ebb/advice.hpp>
#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/settings.hpp"

namespace ebb {
namespace {

using detail::as_string_literal;

std::string toml_key(std::string_view key) {
    const bool bare = !key.empty() && std::ranges::all_of(key, [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
    });
    return bare ? std::string(key) : as_string_literal(key);
}

/// Numbers and flags go without quotes.
std::string setting_line(std::string_view key, std::string_view value) {
    const std::string_view digits = value.substr(value.starts_with('-') ? 1 : 0);
    const bool bare = value == "true" || value == "false" ||
                      (!digits.empty() && digits.find_first_not_of("0123456789") == std::string_view::npos);
    return fmt::format("{} = {}\n", toml_key(key), bare ? std::string(value) : as_string_literal(value));
}

std::string profile_table(const PoolAdvice& advice) {
    std::string text = fmt::format("\n[profiles.{}]\n", toml_key(advice.rule.profile));
    const Snapshot::Settings base = detail::base_of(advice.profile);
    if (base.contains("kind")) text += setting_line("kind", detail::setting(base, "kind"));
    for (const auto& [key, value] : advice.profile) {
        if (key != "kind" && value != detail::setting(base, key)) text += setting_line(key, value);
    }
    return text;
}

std::string rule_table(const PoolAdvice& advice) {
    const Rule& rule = advice.rule;
    std::string text = "\n";
    for (const std::string& reason : advice.reasons) text += fmt::format("# {}\n", detail::as_one_line(reason));
    text += fmt::format("[[rules]]\ngroup = {}\n{} = {}\n", as_string_literal(rule.group),
                        rule.asset ? "asset" : "prefix", as_string_literal(rule.asset.value_or(rule.prefix)));
    if (!rule.profile.empty()) text += fmt::format("profile = {}\n", as_string_literal(rule.profile));
    if (!rule.mount.empty()) text += fmt::format("mount = {}\n", as_string_literal(rule.mount));
    if (rule.priority != 0) text += fmt::format("priority = {}\n", rule.priority);
    text += setting_line("phase", detail::spell(rule.phase));
    for (const auto& [key, count] :
         {std::pair("prewarm", std::optional(rule.prewarm)), std::pair("min_retained", rule.min_retained),
          std::pair("soft_capacity", rule.soft_capacity), std::pair("hard_capacity", rule.hard_capacity)}) {
        if (count) text += setting_line(key, detail::spell_count(*count));
    }
    return text;
}

}  // namespace

std::string to_toml(const std::vector<PoolAdvice>& advice) {
    std::string text =
        "# Pool sizes from one snapshot. Pools that it did not have get their group's profile.\n"
        "# The game starts each phase but app_initialize, with EntityManager::warm_up.\n";
    std::set<std::string_view> written;
    for (const PoolAdvice& one : advice) {
        if (!one.profile.empty() && written.insert(one.rule.profile).second) text += profile_table(one);
    }
    for (const PoolAdvice& one : advice) text += rule_table(one);
    return text;
}

}  // namespace ebb
