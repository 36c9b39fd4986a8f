#pragma once

#include "content/config.hpp"
#include "content/folder_tree.hpp"

#include <ebb/content.hpp>

namespace ebb::detail {

/// The canonical path of a content folder.
Result<fs::path> find_folder(const fs::path& folder);

/// Turns a loose folder's files into assets. The mount and the packer share it, so they cannot disagree.
/// Any thread, if its scanners allow that.
class LooseContent {
public:
    struct Scan {
        Result<References> references = References();
        /// The scanner looked at other files, so its answer can change while this file does not.
        bool used_folder = false;
        /// The folders that it listed and the files that it missed, as they were then.
        std::map<std::string, FileStamp> influences;
    };

    struct Description {
        /// Its dependencies are sorted, and include those that dangle.
        AssetInfo info;
        /// The dependencies that another mount is declared to supply.
        std::vector<std::string> external;
        /// References that this folder alone cannot satisfy, and that were not dropped.
        std::vector<Error> dangling;
        /// The missing files whose references were dropped.
        std::vector<std::string> dropped;
        /// Why the dependencies cannot be told.
        std::vector<Error> errors;
        std::vector<Error> warnings;
    };

    LooseContent(fs::path root, ContentConfig config, ContentOptions options)
        : config_(std::move(config)), options_(std::move(options)), tree_(std::move(root), config_.exclude) {}

    [[nodiscard]] bool is_thread_safe() const { return are_built_in(options_.scanners); }
    [[nodiscard]] bool is_scanned(std::string_view name) const;
    /// Runs the scanner of a file that the tree has, if there is one for it.
    Scan scan(const std::string& name);
    /// Resolves what the scan found and what `ebb.toml` adds.
    Description describe(const std::string& name, std::uint64_t size, const Scan& scan);

    FolderTree& tree() noexcept { return tree_; }
    [[nodiscard]] const ContentConfig& config() const noexcept { return config_; }

private:
    void add_dependency(Description& description, std::string_view origin, const Result<std::string>& target);

    ContentConfig config_;
    ContentOptions options_;
    FolderTree tree_;
};

}  // namespace ebb::detail
