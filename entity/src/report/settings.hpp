#pragma once

#include <ebb/pool_config.hpp>
#include <ebb/snapshot.hpp>

namespace ebb::detail {

/// Every setting, as a profile file spells it. `asset_unload_delay` is left out while it is unset.
Snapshot::Settings settings_of(const Profile& profile);

/// The settings that a profile file starts from to arrive at these: their kind's preset, or else the defaults.
Snapshot::Settings base_of(const Snapshot::Settings& settings);

/// Empty if it is not there.
std::string_view setting(const Snapshot::Settings& settings, std::string_view key);

std::string spell_count(std::size_t count);
std::string_view spell(WarmupPhase phase);
std::optional<WarmupPhase> phase_of(std::string_view spelling);

}  // namespace ebb::detail
