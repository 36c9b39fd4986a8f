#pragma once

#include "content/folder_events.hpp"

#include <ebb/detail/files.hpp>

#include <atomic>
#include <set>

namespace ebb::detail {

/// How one folder spells its names. It is listed only when that cannot be told otherwise. Any thread.
class FolderListing {
public:
    FolderListing(fs::path folder, FolderEvents& events) : folder_(std::move(folder)), events_(events) {}

    /// Given that the system found `found` under `name`: whether that proves the spelling, as it does where letter
    /// case counts. O(1).
    bool proves_spelling(std::string_view name, const FileStamp& found);

    /// The names that differ from `name` at most in letter case, now. O(log names), once the folder has been listed.
    Result<std::vector<std::string>> spellings(std::string_view name);

private:
    Result<> refresh();
    Result<> list();
    void apply(const FolderEvents::Event& event);

    const fs::path folder_;
    FolderEvents& events_;
    std::atomic<bool> case_counts_ = false;

    std::mutex mutex_;
    /// Each name in lower case and a slash; then the name itself, if it differs.
    std::set<std::string, std::less<>> keys_;
    /// Of the folder, when `keys_` were right. Unset while they may be incomplete.
    std::optional<FileStamp> stamp_;
    /// Keys that were checked after this moment stay right for as long as the stamp stays.
    std::chrono::steady_clock::time_point trusted_from_;
    bool trusted_ = false;
    FolderEvents::Ticket ticket_;
};

}  // namespace ebb::detail
