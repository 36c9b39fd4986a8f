#pragma once

#include "content/files.hpp"
#include "content/pattern.hpp"

namespace ebb::detail {

/// The files of a loose folder, listed on demand. Names are looked up in these listings, never by the file system, so
/// letter case works alike everywhere. Excluded files and packs inside the folder are left out.
class FolderTree {
public:
    struct Problem {
        Error error;
        /// A link that leads nowhere or out of the folder, which counts as a dangling reference.
        bool dangles = false;
    };

    /// `root` is canonical. A `live` tree lists a folder again when it has changed.
    FolderTree(fs::path root, std::vector<Pattern> exclude, bool live);
    FolderTree(const FolderTree&) = delete;
    FolderTree& operator=(const FolderTree&) = delete;

    /// The file with this normalized name, or else the one that differs only in case. Fails with `not_found` or
    /// `ambiguous`. O(log files) for each part of the name, and one `stat` for each if the tree is live.
    Result<std::string> locate(std::string_view name);

    /// The files beside one that `locate` gave, without the folder's name, sorted.
    std::vector<std::string> files_beside(std::string_view name);

    /// Every file's name, sorted. Adds what cannot be an asset to `problems`.
    std::vector<std::string> list(std::vector<Problem>& problems);

    [[nodiscard]] fs::path path_of(std::string_view name) const { return root_ / from_utf8(name); }

private:
    struct Folder;

    struct Entry {
        /// In lower case.
        std::string key;
        std::string name;
        /// Null for a file.
        std::unique_ptr<Folder> folder;
        /// Why it is no asset, if it is none.
        std::string_view fault;
        bool dangles = false;
    };

    struct Folder {
        Folder* parent = nullptr;
        /// Its name, with a slash at the end unless it is the root.
        std::string prefix;
        /// Where it really is, with links resolved.
        std::string location;
        /// Sorted by key, then name.
        std::vector<Entry> entries;
        std::error_code error;
        fs::file_time_type written;
        bool listed = false;
        /// Any change since the listing would show in `written`.
        bool settled = false;
    };

    /// The entries whose full name is `name` but for case, with their folders.
    std::vector<std::pair<Folder*, Entry*>> matches(std::string_view name);
    void refresh(Folder& folder);
    void refresh(Folder& folder, Entry& entry) const;
    Entry examine(Folder& folder, const fs::directory_entry& found, std::string name) const;

    fs::path root_;
    std::vector<Pattern> exclude_;
    bool live_;
    Folder top_;
};

}  // namespace ebb::detail
