#pragma once

#include <ebb/pool_config.hpp>

#include <array>

namespace ebb::detail {

// How files spell the enumerators, each in the order of its enumeration.
inline constexpr std::array<std::string_view, 9> kind_names{"general", "bullet",   "effect",      "enemy",     "npc",
                                                            "pickup",  "world_ui", "audio_proxy", "scene_prop"};
inline constexpr std::array<std::string_view, 6> overflow_names{
    "fail_fast", "drop_newest", "one_shot", "expand", "recycle_oldest_idle", "recycle_oldest_active"};
inline constexpr std::array<std::string_view, 3> trim_names{"none", "idle_only", "idle_and_priority"};
inline constexpr std::array<std::string_view, 3> activation_names{"set_active", "sleep_wake", "custom"};
inline constexpr std::array<std::string_view, 4> reset_names{"transform_only", "callbacks", "full", "custom"};
inline constexpr std::array<std::string_view, 5> phase_names{"app_initialize", "scene_load", "battle_prepare",
                                                             "wave_prepare", "on_demand"};

/// A name or prefix as rules compare it.
std::string rule_spelling(std::string_view name);
/// Its asset or its prefix, so spelled.
std::string pattern_of(const Rule& rule);

/// Each suggestion for a misspelled name takes a look at all names, so only the first so many get one.
inline constexpr std::size_t most_suggestions = 32;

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
