#pragma once

#include "content/config.hpp"
#include "content/manifest.hpp"

#include <ebb/content.hpp>

namespace ebb::detail {

/// `root` is canonical in both.
std::unique_ptr<Mount> make_folder_mount(const std::filesystem::path& root, ContentConfig config,
                                         ContentOptions options);
std::unique_ptr<Mount> make_pack_mount(std::filesystem::path root, Manifest manifest);

}  // namespace ebb::detail
