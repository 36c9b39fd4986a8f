#pragma once

#include "content/manifest.hpp"

#include <ebb/detail/files.hpp>

#include <optional>

namespace ebb::detail {

inline constexpr std::string_view manifest_file = "manifest.json";
/// Inside a pack's folder, while the packer works or after it was killed.
inline constexpr std::string_view staging_folder = ".ebb-staging";

/// The bundle's name made safe for any file system, then `-`, 16 hexadecimal digits and `.zip`.
std::string bundle_file_name(std::string_view bundle, std::uint64_t digest);
bool is_bundle_file_name(std::string_view file);

/// Nothing if the folder is not a pack; an error if it is one that is damaged, unfinished or too new, or if that
/// cannot be told now.
std::optional<Result<Manifest>> read_pack(const fs::path& folder);

/// Whether the packer made this folder, even if the pack is damaged. File names alone are not taken as proof.
Result<bool> is_pack(const fs::path& folder);

}  // namespace ebb::detail
