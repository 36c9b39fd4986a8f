#pragma once

#include <ebb/host.hpp>
#include <ebb/result.hpp>
#include <ebb/snapshot.hpp>

#include <filesystem>

namespace ebb {

/// Every table, from those of Ebb's modules that the host has. O(pools + assets). Host's thread.
[[nodiscard]] Snapshot take_snapshot(Host& host);

/// Writes CSV if the name ends in `.csv`, text for `.txt`, and otherwise JSON. A failure leaves an earlier file whole.
/// Any thread, several at once.
Result<> save_snapshot(const Snapshot& snapshot, const std::filesystem::path& path);

/// Reads what `to_json` wrote. Fails with `corrupt`, `unsupported_version` or `limit_exceeded`, and names the file.
/// These two are in ebb::config.
Result<Snapshot> parse_snapshot(std::string_view text, std::string_view file_name);
Result<Snapshot> load_snapshot(const std::filesystem::path& path);

}  // namespace ebb
