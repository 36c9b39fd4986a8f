#include "content/change_watch.hpp"
#include "content/limits.hpp"
#include "content/loose_content.hpp"
#include "content/messages.hpp"
#include "content/mounts.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

/// What a folder's mount shares with its bundles. It holds no lock while it scans or reads.
class LiveFolder {
public:
    LiveFolder(const fs::path& root, ContentConfig config, ContentOptions options)
        : content(root, std::move(config), std::move(options)), changes(root) {}

    Result<AssetInfo> find(std::string_view name) {
        const Result<FolderTree::File> file = content.tree().locate(name);
        if (!file) return noted(name, file.error());
        const LooseContent::Scan scan = scan_of(*file);

        // References are resolved anew each time, since the files that they name come and go.
        LooseContent::Description description = content.describe(file->name, file->stamp.size, scan);
        for (const auto& [other, stamp] : scan.influences) changes.note_influence(file->name, other, stamp);
        for (const std::string& other : description.dropped) changes.note_influence(file->name, other, {});
        for (const Error& warning : description.warnings) warn_once(warning);
        if (!description.errors.empty()) return noted(file->name, join_problems(description.errors));
        return std::move(description.info);
    }

    /// Gives the file as it is now, which may be newer than `asset.size`.
    Result<Bytes> read(const AssetInfo& asset) {
        const auto started = ChangeWatch::Clock::now();
        Result<FileContent> file = read_file(content.tree().path_of(asset.name), limits::asset_size);
        if (!file) return noted(asset.name, file.error().within(printable(asset.name)));
        changes.note_read(asset.name, *file, started);
        if (has_outgrown(asset, file->stamp)) return changed_while_read().within(printable(asset.name));
        return std::move(file->bytes);
    }

    LooseContent content;
    ChangeWatch changes;

private:
    struct KeptScan {
        FileStamp stamp;
        /// Set if the stamp alone could not vouch for the bytes.
        std::optional<Digest> digest;
        /// Null if the scan failed, or looked at other files.
        std::shared_ptr<const References> references;
    };

    Error noted(std::string_view name, const Error& error) {
        if (may_pass(error)) changes.note_failure(name);
        return error;
    }

    std::optional<KeptScan> kept_scan(std::string_view name) {
        const std::lock_guard lock(mutex_);
        const auto found = scans_.find(name);
        return found != scans_.end() ? std::optional(found->second) : std::nullopt;
    }

    LooseContent::Scan scan_of(const FolderTree::File& file) {
        const bool needs_digest = changes.meet(file.name, file.stamp);
        if (!content.is_scanned(file.name) || file.stamp.size > limits::asset_size) return {};
        KeptScan kept = kept_scan(file.name).value_or(KeptScan());
        if (kept.stamp != file.stamp) kept = {.stamp = file.stamp};
        if (needs_digest || kept.digest) {
            const Result<Digest> digest = digest_of_file(content.tree().path_of(file.name));
            if (!digest) return {digest.error()};
            if (needs_digest) changes.note_digest(file.name, file.stamp, *digest);
            if (kept.digest && *kept.digest != *digest) kept.references = nullptr;
            kept.digest = needs_digest ? std::optional(*digest) : std::nullopt;
        }
        LooseContent::Scan scan = kept.references ? LooseContent::Scan{*kept.references} : content.scan(file.name);
        if (!kept.references && scan.references && !scan.used_folder) {
            kept.references = std::make_shared<const References>(*scan.references);
        }
        const std::lock_guard lock(mutex_);
        scans_.insert_or_assign(file.name, std::move(kept));
        return scan;
    }

    /// Whether the file was saved since its scan, and now needs what the load has not fetched. A game's own scanner
    /// cannot be asked here, on a worker.
    bool has_outgrown(const AssetInfo& asset, const FileStamp& stamp) {
        const std::optional<KeptScan> kept = kept_scan(asset.name);
        if (!kept || kept->stamp == stamp || !content.is_thread_safe()) return false;
        const LooseContent::Description now = content.describe(asset.name, stamp.size, content.scan(asset.name));
        const std::set<std::string_view> fetched(asset.dependencies.begin(), asset.dependencies.end());
        return !now.errors.empty() || !std::ranges::includes(fetched, now.info.dependencies, std::less<>());
    }

    void warn_once(const Error& warning) {
        std::unique_lock lock(mutex_);
        if (!warned_.emplace(warning.message()).second) return;
        lock.unlock();
        report(Severity::warning, warning.code(), warning.message());
    }

    std::mutex mutex_;
    std::map<std::string, KeptScan, std::less<>> scans_;
    std::set<std::string> warned_;
};

class FolderBundle final : public Bundle {
public:
    explicit FolderBundle(std::shared_ptr<LiveFolder> folder) : folder_(std::move(folder)) {}

    Result<Bytes> read(const AssetInfo& asset) override { return folder_->read(asset); }

private:
    std::shared_ptr<LiveFolder> folder_;
};

class FolderMount final : public Mount {
public:
    explicit FolderMount(std::shared_ptr<LiveFolder> folder) : folder_(std::move(folder)) {}

    Result<AssetInfo> find(std::string_view name) override { return folder_->find(name); }

    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view /*bundle*/) override {
        return std::make_unique<FolderBundle>(folder_);
    }

    std::vector<std::string> list() override {
        std::vector<FolderTree::Problem> problems;
        std::vector<std::string> names = folder_->content.tree().list(problems);
        for (const auto& [error, dangles] : problems) {
            if (may_pass(error))
                report(Severity::error, error.code(), error.within("the list is incomplete").message());
        }
        return names;
    }

    std::vector<std::string> poll_changes(std::size_t limit) override { return folder_->changes.poll(limit); }
    [[nodiscard]] std::size_t watched() const override { return folder_->changes.looks_in_a_round(); }
    [[nodiscard]] bool finds_on_workers() const override { return folder_->content.is_thread_safe(); }

private:
    std::shared_ptr<LiveFolder> folder_;
};

}  // namespace

std::unique_ptr<Mount> make_folder_mount(const fs::path& root, ContentConfig config, ContentOptions options) {
    return std::make_unique<FolderMount>(std::make_shared<LiveFolder>(root, std::move(config), std::move(options)));
}

}  // namespace ebb::detail
