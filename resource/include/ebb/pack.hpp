#pragma once

#include <ebb/content.hpp>

namespace ebb {

struct PackProgress {
    enum class Stage : std::uint8_t { scanning, writing };

    Stage stage = Stage::scanning;
    /// Files while scanning, bytes while writing.
    std::uint64_t done = 0;
    std::uint64_t total = 0;
};

struct PackOptions {
    ContentOptions content;
    /// Called often, on the calling thread.
    std::function<void(const PackProgress&)> on_progress;
};

struct PackSummary {
    std::size_t assets = 0;
    std::size_t bundles = 0;
    std::uint64_t content_bytes = 0;
    std::uint64_t bundle_bytes = 0;
};

/// Packs a loose folder into `output`, which is new, empty or a pack. The same input gives the same bytes, and until
/// the new pack is whole the previous one stays usable. The error has a line for each problem, and the code
/// `invalid_argument` only if one of the two folders is unfit. Warnings go to the diagnostics handler. Any thread.
Result<PackSummary> pack(const std::filesystem::path& folder, const std::filesystem::path& output,
                         const PackOptions& options = {});

/// All the assets of a folder, and all that is wrong with their references.
struct ContentSurvey {
    /// Sorted by name.
    std::vector<AssetInfo> assets;
    /// The dependencies that another mount is declared to supply, sorted.
    std::vector<std::string> external;
    /// Unreadable and malformed files, bad references and cycles.
    std::vector<Error> problems;
};

/// Scans a whole loose folder as `pack` does, or reads a pack's manifest. It opens no bundle, and fails only if the
/// folder cannot be opened. Any thread.
Result<ContentSurvey> survey_content(const std::filesystem::path& folder, const PackOptions& options = {});

}  // namespace ebb
