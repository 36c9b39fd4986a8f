#pragma once

#include "content/pattern.hpp"

#include <ebb/result.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

namespace ebb::detail {

inline constexpr std::string_view config_file = "ebb.toml";

enum class Compression : std::uint8_t { deflate, store };

/// What a folder's `ebb.toml` says.
struct ContentConfig {
    struct Declaration {
        std::string asset;
        std::vector<std::string> dependencies;
        std::size_t line = 0;
    };

    [[nodiscard]] std::string bundle_of(std::string_view asset) const;
    [[nodiscard]] Compression compression_of(std::string_view bundle) const;

    PatternList exclude;
    PatternList external;
    PatternList unscanned;
    Compression compression = Compression::deflate;
    /// The names of `[[bundles]]`.
    std::vector<std::string> bundles;
    /// Ranked by their bundle's position in `bundles`.
    PatternList bundle_patterns;
    /// Of the bundles that have a setting of their own.
    std::map<std::string, Compression, std::less<>> bundle_compressions;
    /// By the asset's name in lower case.
    std::multimap<std::string, Declaration> declarations;
};

/// The error has a line for each problem.
Result<ContentConfig> parse_config(std::string_view bytes);

/// The defaults if the folder has no such file.
Result<ContentConfig> read_config(const std::filesystem::path& folder);

}  // namespace ebb::detail
