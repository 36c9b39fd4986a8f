#include "content/file_stamp.hpp"
#include "content/limits.hpp"
#include "content/loose_content.hpp"
#include "content/messages.hpp"
#include "content/mounts.hpp"
#include "text/encoding.hpp"

#include <ebb/diagnostics.hpp>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace ebb::detail {
namespace {

class FolderBundle final : public Bundle {
public:
    explicit FolderBundle(fs::path root) : root_(std::move(root)) {}

    /// Gives the file as it is now, which may be newer than `asset.size`.
    Result<Bytes> read(const AssetInfo& asset) override {
        Result<Bytes> bytes = read_file(root_ / from_utf8(asset.name), limits::asset_size);
        if (!bytes) return bytes.error().within(printable(asset.name));
        return bytes;
    }

private:
    fs::path root_;
};

class FolderMount final : public Mount {
public:
    FolderMount(fs::path root, ContentConfig config, ContentOptions options)
        : root_(std::move(root)), content_(root_, std::move(config), std::move(options), true) {}

    Result<AssetInfo> find(std::string_view name) override {
        const Result<std::string> located = content_.tree().locate(name);
        if (!located) return located.error();
        Known& file = meet(*located);
        if (const std::error_code error = file.at_find.error()) {
            const ErrorCode code = error == std::errc::no_such_file_or_directory ? ErrorCode::not_found : ErrorCode::io;
            return Error(code, io_error("read it", error).message()).within(printable(file.name));
        }
        if (!file.scan || !file.scan->references || file.scan->used_folder) file.scan = content_.scan(file.name);

        // References are resolved anew each time, since the files that they name come and go.
        LooseContent::Description description = content_.describe(file.name, file.at_find.size(), *file.scan);
        for (const Error& warning : description.warnings) {
            if (warned_.emplace(warning.message()).second) report(Severity::warning, warning.code(), warning.message());
        }
        if (!description.errors.empty()) return join_problems(description.errors);
        return std::move(description.info);
    }

    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view /*bundle*/) override {
        return std::make_unique<FolderBundle>(root_);
    }

    std::vector<std::string> list() override {
        std::vector<FolderTree::Problem> ignored;
        return content_.tree().list(ignored);
    }

    std::vector<std::string> poll_changes(std::size_t limit) override {
        std::vector<std::string> changed;
        for (std::size_t left = std::min(limit, known_.size()); left > 0; --left) {
            if (next_polled_ == known_.size()) next_polled_ = 0;
            Known& file = known_[next_polled_++];
            if (file.at_poll.update(content_.tree().path_of(file.name))) changed.push_back(file.name);
        }
        return changed;
    }

private:
    /// It has two stamps, so that a `find` after a change does not hide that change from `poll_changes`.
    struct Known {
        std::string name;
        FileStamp at_find;
        FileStamp at_poll;
        std::optional<LooseContent::Scan> scan;
    };

    Known& meet(const std::string& name) {
        const fs::path path = content_.tree().path_of(name);
        if (const auto found = by_name_.find(name); found != by_name_.end()) {
            if (found->second->at_find.update(path)) found->second->scan.reset();
            return *found->second;
        }
        const FileStamp stamp(path);
        known_.push_back({name, stamp, stamp});
        by_name_.emplace(known_.back().name, &known_.back());
        return known_.back();
    }

    fs::path root_;
    LooseContent content_;
    std::deque<Known> known_;
    std::unordered_map<std::string_view, Known*> by_name_;
    std::size_t next_polled_ = 0;
    std::unordered_set<std::string> warned_;
};

}  // namespace

std::unique_ptr<Mount> make_folder_mount(fs::path root, ContentConfig config, ContentOptions options) {
    return std::make_unique<FolderMount>(std::move(root), std::move(config), std::move(options));
}

}  // namespace ebb::detail
