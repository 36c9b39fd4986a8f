#include "core/overrides.hpp"

#include <algorithm>
#include <unordered_set>

namespace ebb::detail {
namespace {

/// Adds the assets that depend on this one, or whose `finish` loaded it. Returns how many edges lead from them.
std::size_t add_users(AssetStore& store, const StoredAsset& asset, std::vector<StoredAsset*>& assets,
                      std::unordered_set<const StoredAsset*>& met) {
    const auto add = [&](StoredAsset* user) {
        if (user != nullptr && met.insert(user).second) assets.push_back(user);
    };
    const std::vector<ObjectBase*> users = LayerPool::users_of(asset);
    for (ObjectBase* const user : users) add(as_asset(*user));
    for (const FileRecord& record : store.records_like(asset.path.view())) {
        if (&record != &record.asset->file && record.file == asset.path) add(record.asset);
    }
    return users.size();
}

/// Whether it is held by more than other assets. O(1).
bool is_held(const StoredAsset& asset) noexcept {
    return asset.spawn_count() > asset.handles_in_values || asset.locked() || asset.needed_by_loads != 0;
}

/// An asset and all that use it, or nothing if more than the cache holds one of them.
std::vector<StoredAsset*> only_cached(AssetStore& store, StoredAsset& asset) {
    const auto* const witness = LayerPool::find<StoredAsset>(asset.held_through);
    if (is_held(asset) || (witness != nullptr && is_held(*witness))) return {};
    std::vector<StoredAsset*> found{&asset};
    std::unordered_set<const StoredAsset*> met{&asset};
    for (std::size_t i = 0; i < found.size(); ++i) {
        const StoredAsset& next = *found[i];
        // Further dependents are the game's own edges.
        if (is_held(next) || add_users(store, next, found, met) != next.dependents()) {
            asset.held_through = next.id();
            return {};
        }
    }
    return found;
}

bool has_or_may_have(Mount& mount, const Sighting& file) {
    if (file.labelled) return false;
    const Result<AssetInfo> info = mount.find(file.file.view());
    return info || info.error().code() != ErrorCode::not_found;
}

}  // namespace

std::vector<StoredAsset*> shadowed_by(Mount& mount, AssetStore& store) {
    // The mount may collect.
    std::vector<Pin> pins;
    std::vector<StoredAsset*> assets;
    for (StoredAsset& asset : store.all) {
        if (asset.shadowed) continue;
        pins.emplace_back(asset);
        assets.push_back(&asset);
    }
    const auto has = [&](const Sighting& file) { return has_or_may_have(mount, file); };
    std::erase_if(
        assets, [&](const StoredAsset* asset) { return !has(asset->file) && std::ranges::none_of(asset->reads, has); });
    return assets;
}

std::vector<ObjectId> with_users(AssetStore& store, std::vector<StoredAsset*> assets) {
    std::unordered_set<const StoredAsset*> met(assets.begin(), assets.end());
    for (std::size_t i = 0; i < assets.size(); ++i) add_users(store, *assets[i], assets, met);
    std::ranges::sort(assets, std::greater<>(), &StoredAsset::rank);
    std::vector<ObjectId> ids;
    ids.reserve(assets.size());
    for (const StoredAsset* const asset : assets) ids.push_back(asset->id());
    return ids;
}

bool has_read_overridden(const AssetStore& store, const StoredAsset& asset) noexcept {
    return std::ranges::any_of(asset.reads, [&](const Sighting& file) {
        const StoredAsset* const read = store.find(file.file);
        return read != nullptr && read->overridden && !file.labelled;
    });
}

void set_aside(AssetStore& store, StoredAsset& asset) {
    asset.unlist();
    asset.overridden = true;
    asset.preloaded_until = {};
    // Otherwise it expires as usual.
    if_memory_allows([&] { static_cast<void>(store.pool().set_expire_after(asset.id(), Duration::zero())); });
}

StoredAsset* current_asset(AssetStore& store, Name key) {
    StoredAsset* const asset = store.find(key);
    if (asset == nullptr || !asset->overridden || only_cached(store, *asset).empty()) return asset;
    // Loading it again is of use only if a file under it then comes from the later mount.
    std::vector<StoredAsset*> open{asset};
    std::unordered_set<const ObjectBase*> met;
    while (!open.empty()) {
        StoredAsset& next = *open.back();
        open.pop_back();
        if (next.shadowed || next.table == nullptr) {
            const std::vector<StoredAsset*> replaced = only_cached(store, next.table != nullptr ? next : *asset);
            for (StoredAsset* const each : replaced) set_aside(store, *each);
            if (!replaced.empty()) return nullptr;
            continue;
        }
        for (ObjectBase* const object : LayerPool::used_by(next)) {
            StoredAsset* const used = object->id() != next.bundle ? as_asset(*object) : nullptr;
            if (used != nullptr && used->overridden && met.insert(used).second) open.push_back(used);
        }
    }
    return asset;
}

}  // namespace ebb::detail
