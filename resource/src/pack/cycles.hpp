#pragma once

#include <ebb/mount.hpp>

namespace ebb::detail {

/// Adds an error, which names the cycle, for each reference that closes one. `assets` is sorted by name.
void find_cycles(const std::vector<AssetInfo>& assets, std::vector<Error>& problems);

}  // namespace ebb::detail
