#pragma once

#include "content/folder_listing.hpp"
#include "content/pattern.hpp"

namespace ebb::detail {

/// The files of a loose folder as they are now, with letter case working alike on every file system. Excluded files
/// and packs inside the folder are left out. Any thread.
class FolderTree {
public:
    struct File {
        std::string name;
        FileStamp stamp;
    };

    struct Problem {
        Error error;
        /// A link that leads nowhere or out of the folder, which counts as a dangling reference.
        bool dangles = false;
    };

    /// `root` is canonical.
    FolderTree(fs::path root, PatternList exclude) : root_(std::move(root)), exclude_(std::move(exclude)) {}

    /// The file with this normalized name, or else the one that differs only in case. Fails with `not_found`, with
    /// `ambiguous`, or with the reason why it cannot tell. An exact name costs one `stat` for each of its parts.
    Result<File> locate(std::string_view name);

    /// The files beside one that `locate` gave, without the folder's name, sorted.
    [[nodiscard]] Result<std::vector<std::string>> files_beside(std::string_view name) const;

    /// Every file's name, sorted. Adds what cannot be an asset, or cannot be looked at, to `problems`.
    std::vector<std::string> list(std::vector<Problem>& problems) const;

    [[nodiscard]] fs::path path_of(std::string_view name) const { return root_ / from_utf8(name); }

private:
    /// A folder, as it was reached from the root.
    struct Place {
        const Place* parent = nullptr;
        /// Its name, with a slash at the end unless it is the root.
        std::string prefix;
        /// Where it really is, with links resolved.
        fs::path location;
    };

    /// What a name in a folder leads to.
    struct Entry {
        std::string name;
        fs::path location;
        FileStamp stamp;
        /// Why it is no asset, if it is none.
        std::string_view fault;
        bool dangles = false;
    };

    /// Holds for as long as the stamps stay.
    struct PackVerdict {
        FileStamp folder;
        FileStamp manifest;
        bool is_pack = false;
    };

    /// What is remembered of a folder that a lookup has passed through.
    struct Folder {
        Folder(const fs::path& location, FolderEvents& events) : listing(location, events) {}

        FolderListing listing;
        /// Under the tree's mutex.
        std::optional<PackVerdict> verdict;
    };

    enum class Spelling : std::uint8_t { exact, any_case };

    Result<> search(const Place& place, std::string_view name, Spelling spelling, std::vector<Entry>& matches);
    [[nodiscard]] Result<Entry> examine(const Place& place, std::string_view name, const FileStamp& found) const;
    Result<> visit_entries(const Place& place, const std::function<void(Result<Entry>)>& visit) const;
    Result<bool> holds_pack(const Entry& entry);
    Folder& folder_at(const fs::path& location);

    const fs::path root_;
    const PatternList exclude_;
    FolderEvents events_;
    /// Never held while the disk is asked.
    std::mutex mutex_;
    std::map<fs::path::string_type, Folder> folders_;
};

}  // namespace ebb::detail
