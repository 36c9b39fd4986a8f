#pragma once

#include <ebb/mount.hpp>
#include <ebb/scanner.hpp>

#include <filesystem>

// This header, <ebb/pack.hpp> and <ebb/scanner.hpp> are ebb::content.
namespace ebb {

/// How a loose folder is read. A pack has these choices built in.
struct ContentOptions {
    Scanners scanners;
    /// Drops, with a warning, references that dangle or leave the folder. Those that `ebb.toml` calls external stay.
    bool allow_missing = false;
};

/// Opens what `ebb pack` wrote, or else a folder of loose files; both give the same results. It reads the pack's
/// manifest or the folder's `ebb.toml`, and nothing else until an asset is asked for. Any thread.
Result<std::unique_ptr<Mount>> open_content(const std::filesystem::path& folder, const ContentOptions& options = {});

}  // namespace ebb
