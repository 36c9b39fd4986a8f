#pragma once

#include "content/json.hpp"

#include <iosfwd>
#include <vector>

namespace ebb::detail {

inline constexpr std::uint64_t manifest_version = 1;

/// What a pack holds.
struct Manifest {
    struct BundleEntry {
        std::string name;
        std::string file;
    };

    struct AssetEntry {
        std::string name;
        std::string bundle;
        std::uint64_t size = 0;
        std::uint32_t crc32 = 0;
        std::vector<std::string> dependencies;
    };

    /// By the exact name, or null. O(log n).
    [[nodiscard]] const BundleEntry* find_bundle(std::string_view name) const;
    [[nodiscard]] const AssetEntry* find_asset(std::string_view name) const;

    /// Each list is sorted by name.
    std::vector<BundleEntry> bundles;
    std::vector<AssetEntry> assets;
    std::vector<std::string> external;
};

/// Fails with `wrong_type` for JSON that is no manifest of Ebb's, and with `not_found` for text that breaks off before
/// that can be told. Its errors do not name the file.
Result<Manifest> parse_manifest(const TextPieces& text);

void write_manifest(const Manifest& manifest, std::ostream& out);

}  // namespace ebb::detail
