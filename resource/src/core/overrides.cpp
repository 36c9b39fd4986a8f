#include "core/overrides.hpp"

#include <algorithm>
#include <unordered_set>

namespace ebb::detail {
namespace {

/// An asset and all that use it, or nothing if more than the cache holds one of them.
std::vector<StoredAsset*> only_cached(StoredAsset& asset) {
    std::vector<StoredAsset*> found{&asset};
    std::unordered_set<const StoredAsset*> met{&asset};
    for (std::size_t i = 0; i < found.size(); ++i) {
        const StoredAsset& next = *found[i];
        if (next.spawn_count() != 0 || next.locked()) return {};
        const std::vector<ObjectBase*> users = LayerPool::users_of(next);
        // The others are loads in flight, and the game's own edges.
        if (next.dependents() != users.size()) return {};
        for (ObjectBase* const object : users) {
            StoredAsset* const user = as_asset(*object);
            if (user != nullptr && met.insert(user).second) found.push_back(user);
        }
    }
    return found;
}

}  // namespace

std::vector<StoredAsset*> shadowed_by(Mount& mount, AssetStore& store) {
    // The mount may collect.
    std::vector<Pin> pins;
    std::vector<StoredAsset*> assets;
    for (StoredAsset& asset : store.all) {
        if (asset.shadowed || asset.file.labelled) continue;
        pins.emplace_back(asset);
        assets.push_back(&asset);
    }
    std::erase_if(assets, [&](const StoredAsset* asset) {
        const Result<AssetInfo> info = mount.find(asset->path.view());
        return !info && info.error().code() == ErrorCode::not_found;
    });
    return assets;
}

std::vector<StoredAsset*> with_users(std::vector<StoredAsset*> assets) {
    std::unordered_set<const StoredAsset*> met(assets.begin(), assets.end());
    for (std::size_t i = 0; i < assets.size(); ++i) {
        for (ObjectBase* const object : LayerPool::users_of(*assets[i])) {
            StoredAsset* const user = as_asset(*object);
            if (user != nullptr && met.insert(user).second) assets.push_back(user);
        }
    }
    std::ranges::sort(assets, std::greater<>(), &StoredAsset::rank);
    return assets;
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
    if (asset == nullptr || !asset->overridden || only_cached(*asset).empty()) return asset;
    // Loading it again is of use only if a file under it then comes from the later mount.
    std::vector<StoredAsset*> open{asset};
    std::unordered_set<const ObjectBase*> met;
    while (!open.empty()) {
        StoredAsset& next = *open.back();
        open.pop_back();
        if (next.shadowed || next.table == nullptr) {
            const std::vector<StoredAsset*> replaced = next.table != nullptr ? only_cached(next) : only_cached(*asset);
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
