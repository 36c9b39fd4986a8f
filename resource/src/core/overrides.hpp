#pragma once

#include "core/asset_store.hpp"

// What becomes of loaded assets when a mount or a loader is added. One that is in use stays what its name stands for;
// one that is only cached gives way.
namespace ebb::detail {

/// The assets for which a new mount has a file, or cannot tell. O(loaded assets).
std::vector<StoredAsset*> shadowed_by(Mount& mount, AssetStore& store);

/// These assets and all that were made from them, users first.
std::vector<ObjectId> with_users(AssetStore& store, std::vector<StoredAsset*> assets);

/// Whether its `finish` loaded an asset that is overridden.
bool has_read_overridden(const AssetStore& store, const StoredAsset& asset) noexcept;

/// Takes an asset out of the table of keys for good. It goes as soon as nothing holds it.
void set_aside(AssetStore& store, StoredAsset& asset);

/// What a load of this key gives now, or null if it has to be loaded. It releases nothing.
StoredAsset* current_asset(AssetStore& store, Name key);

}  // namespace ebb::detail
