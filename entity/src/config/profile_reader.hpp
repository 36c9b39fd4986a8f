#pragma once

#include <ebb/pool_config.hpp>

#include <filesystem>

namespace ebb::detail {

/// Reads the file at `path`, which messages call `file_name`.
Result<PoolConfig> load_pool_config(const std::filesystem::path& path, std::string_view file_name);

}  // namespace ebb::detail
