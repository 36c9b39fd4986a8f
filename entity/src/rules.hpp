#pragma once

#include <ebb/pool_config.hpp>

#include <array>

namespace ebb::detail {

/// In the order of `Kind`.
inline constexpr std::array<std::string_view, 9> kind_names{"general", "bullet",   "effect",      "enemy",     "npc",
                                                            "pickup",  "world_ui", "audio_proxy", "scene_prop"};

/// A name or prefix as rules compare it.
std::string rule_spelling(std::string_view name);
/// `spelled_asset` has been through `rule_spelling`.
bool matches_asset(const Rule& rule, std::string_view spelled_asset);

/// The rule in force, or null. The configuration is valid.
const Rule* find_rule(const PoolConfig& config, std::string_view group, std::string_view asset);
/// Sets the capacities that the rule has, and moves the others as far as needed to stay in order.
Profile with_capacities(Profile profile, const Rule& rule);
Profile apply_rule(const PoolConfig& config, const Rule& rule, const Profile& group_profile);

struct Problem {
    /// Where the profile or rule was written. May be empty.
    std::string origin;
    std::string what;
};

std::vector<Problem> find_problems(const PoolConfig& config);
/// Adds a line to `problems` for each thing wrong, starting with `where`.
void check_profile(const Profile& profile, std::string_view where, std::string& problems);
/// Such as `profiles.toml:7` or `rule 3`.
std::string place_of(const PoolConfig& config, const Rule& rule);

}  // namespace ebb::detail
