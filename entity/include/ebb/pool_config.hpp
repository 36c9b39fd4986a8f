#pragma once

#include <ebb/profile.hpp>
#include <ebb/result.hpp>

#include <map>
#include <string>
#include <vector>

namespace ebb {

/// When a rule's instances are made. `app_initialize` starts by itself; the game starts the others.
enum class WarmupPhase : std::uint8_t { app_initialize, scene_load, battle_prepare, wave_prepare, on_demand };

/// Gives assets a profile. An exact rule beats a prefix, a longer prefix a shorter one, then the higher priority wins.
/// Names are compared without ASCII letter case, and `\` is `/`.
struct Rule {
    /// One asset; "" means entities without one. Unset, `prefix` counts.
    std::optional<std::string> asset;
    std::string prefix;
    /// Empty: any group.
    std::string group;
    /// A key of `PoolConfig::profiles`, or else a preset's name. Empty: the group's profile.
    std::string profile;
    /// How many instances its phase makes.
    std::size_t prewarm = 0;
    WarmupPhase phase = WarmupPhase::app_initialize;
    std::int32_t priority = 0;
    /// These override the profile. Capacities that the rule does not set move as far as needed to stay in order.
    std::optional<std::size_t> min_retained;
    std::optional<std::size_t> soft_capacity;
    std::optional<std::size_t> hard_capacity;
    /// The label of the mount to load from.
    std::string mount;
    /// Where it was written, such as "profiles.toml:7", for messages.
    std::string origin;
};

/// Profiles and rules, for `EntityManager::configure`.
struct PoolConfig {
    std::map<std::string, Profile, std::less<>> profiles;
    std::vector<Rule> rules;
    /// Where profiles were written, by name, for messages.
    std::map<std::string, std::string, std::less<>> profile_origins;
};

/// Fails with every problem, one a line: capacities out of order, a missing profile, tied rules and the like.
Result<> validate(const PoolConfig& config);

}  // namespace ebb
