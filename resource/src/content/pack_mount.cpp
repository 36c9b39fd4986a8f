#include "content/messages.hpp"
#include "content/mounts.hpp"
#include "content/zip_bundle.hpp"

#include <ebb/detail/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

namespace ebb::detail {
namespace {

class PackMount final : public Mount {
public:
    PackMount(fs::path root, Manifest manifest)
        : root_(std::move(root)), manifest_(std::make_shared<const Manifest>(std::move(manifest))) {}

    Result<AssetInfo> find(std::string_view name) override {
        if (const Manifest::AssetEntry* const asset = manifest_->find_asset(name)) return info_of(*asset);
        const auto matches = std::ranges::equal_range(folded_names(), fold_case(name), {}, &Folded::first);
        if (matches.empty()) return Error(ErrorCode::not_found, fmt::format("\"{}\" does not exist", printable(name)));
        if (matches.size() == 1) return info_of(*matches.front().second);
        std::vector<std::string> names;
        for (const Folded& match : matches) names.push_back(match.second->name);
        return ambiguous_name(name, names);
    }

    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view bundle) override {
        const Manifest::BundleEntry* const entry = manifest_->find_bundle(bundle);
        if (entry != nullptr) return std::make_unique<ZipBundle>(root_ / from_utf8(entry->file), manifest_);
        return Error(ErrorCode::not_found,
                     fmt::format("{}: there is no bundle \"{}\"", shown(root_), printable(bundle)));
    }

    std::vector<std::string> list() override {
        std::vector<std::string> names;
        names.reserve(manifest_->assets.size());
        for (const Manifest::AssetEntry& asset : manifest_->assets) names.push_back(asset.name);
        return names;
    }

private:
    using Folded = std::pair<std::string, const Manifest::AssetEntry*>;

    static AssetInfo info_of(const Manifest::AssetEntry& asset) {
        return {asset.name, asset.bundle, asset.size, asset.dependencies};
    }

    const std::vector<Folded>& folded_names() {
        const std::lock_guard lock(mutex_);
        if (by_folded_name_.size() == manifest_->assets.size()) return by_folded_name_;
        std::vector<Folded> index;
        index.reserve(manifest_->assets.size());
        for (const Manifest::AssetEntry& asset : manifest_->assets) index.emplace_back(fold_case(asset.name), &asset);
        std::ranges::sort(index);
        return by_folded_name_ = std::move(index);
    }

    fs::path root_;
    std::shared_ptr<const Manifest> manifest_;
    std::mutex mutex_;
    /// Built at the first miss: a game that spells its names exactly never pays for it.
    std::vector<Folded> by_folded_name_;
};

}  // namespace

std::unique_ptr<Mount> make_pack_mount(fs::path root, Manifest manifest) {
    return std::make_unique<PackMount>(std::move(root), std::move(manifest));
}

}  // namespace ebb::detail
