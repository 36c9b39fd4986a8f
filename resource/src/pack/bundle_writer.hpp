#pragma once

#include "content/config.hpp"
#include "content/manifest.hpp"

#include <ebb/detail/files.hpp>

namespace ebb::detail {

/// Streams the files under `root` into a new ZIP file, and fills in their CRCs. Nothing in it depends on the time, the
/// time zone or the files' permissions. `on_bytes` is told of each piece that was read.
Result<> write_bundle(const fs::path& path, const fs::path& root, std::span<Manifest::AssetEntry* const> assets,
                      Compression compression, const std::function<void(std::size_t)>& on_bytes);

}  // namespace ebb::detail
