#pragma once

#include <ebb/resource_manager.hpp>

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/catalog.hpp"

namespace ebb::detail {

/// An open bundle, in a multi-spawn pool. Each of its assets spawns it.
struct ResourceObject final : Object<std::shared_ptr<Bundle>> {
    /// The bundles it has been linked to, or could not be because of a cycle.
    std::unordered_set<ObjectId> links;
    /// Whether a bundle has linked to it. If none has, no link of its own can close a cycle.
    bool linked_to = false;
    AssetStore* store = nullptr;
    std::size_t mount = 0;

    void on_release(ReleaseCause cause) override;
};

/// Handles to an asset's dependencies that only count as dependents: dropping them is not a use of the assets.
class Pins {
public:
    Pins() = default;
    Pins(const Pins&) = delete;
    Pins& operator=(const Pins&) = delete;
    ~Pins() { clear(); }

    void add(AssetObject& asset);
    void clear();
    [[nodiscard]] std::span<const ObjectId> pinned() const noexcept { return pinned_; }

private:
    std::vector<ObjectId> pinned_;
};

inline Error closed_error() noexcept { return Error::literal(ErrorCode::closed, "the host shut down during the load"); }

/// The loaded assets and open bundles. The pools decide when they go.
class AssetStore {
public:
    AssetStore(ObjectPoolManager& pools, std::vector<AssetObject*>& loaded, const ResourceOptions& options,
               std::function<std::vector<Name>(Name key)> scopes_holding);

    /// Null if it is not loaded.
    [[nodiscard]] AssetObject* find(Name key) const noexcept {
        return key.id() < loaded_.size() ? loaded_[key.id()] : nullptr;
    }
    static AnyAsset hold(AssetObject& asset) noexcept { return AssetAccess::any(LayerPool::lease(asset)); }
    Result<Lease<ResourceObject>> open_bundle(Catalog& catalog, const Source& source);

    /// Runs the loader's `finish`. The dependencies are loaded and pinned.
    Result<std::shared_ptr<Payload>> finish(const Source& source, std::shared_ptr<Payload> decoded,
                                            std::span<const Name> dependencies);
    Result<AnyAsset> add(const Source& source, std::shared_ptr<Payload> value, ResourceObject& bundle,
                         std::span<const Name> dependencies);
    /// Gives a loaded asset another value, bundle and dependencies.
    void replace(AssetObject& asset, const Source& source, std::shared_ptr<Payload> value, ResourceObject& bundle,
                 std::span<const Name> dependencies);

    /// Goes up when one of these assets is reloaded.
    [[nodiscard]] std::uint64_t versions_of(std::span<const Name> keys) const noexcept;
    [[nodiscard]] std::vector<AssetStatus> status() const;
    [[nodiscard]] const ObjectPool<AssetObject>& assets() const noexcept { return assets_; }
    [[nodiscard]] const ObjectPool<ResourceObject>& bundles() const noexcept { return bundles_; }
    [[nodiscard]] const LayerPool& asset_seam() const noexcept { return asset_seam_; }
    [[nodiscard]] const LayerPool& bundle_seam() const noexcept { return bundle_seam_; }

private:
    friend AssetObject;
    friend ResourceObject;

    void fill(AssetObject& asset, const Source& source, std::shared_ptr<Payload> value, ResourceObject& bundle,
              std::span<const Name> dependencies);

    std::vector<AssetObject*>& loaded_;
    /// By mount, then by name.
    std::vector<std::unordered_map<Name, ResourceObject*>> open_;
    LayerPool bundle_seam_;
    LayerPool asset_seam_;
    ObjectPool<ResourceObject> bundles_ = bundle_seam_.view<ResourceObject>();
    ObjectPool<AssetObject> assets_ = asset_seam_.view<AssetObject>();
};

}  // namespace ebb::detail
