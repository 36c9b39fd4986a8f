#pragma once

#include <ebb/resource_manager.hpp>

#include <unordered_set>

#include "core/catalog.hpp"

namespace ebb::detail {

/// An open bundle, in a multi-spawn pool. Each of its assets spawns it.
struct ResourceObject final : Object<std::shared_ptr<Bundle>>, IdMapHook<ResourceObject> {
    /// The bundles it has been linked to, or could not be because of a cycle.
    std::unordered_set<ObjectId> links;
    /// Null until it is in there.
    IdMap<ResourceObject>* table = nullptr;

    void on_release(ReleaseCause cause) override;
};

/// The open bundles. Their pool decides when they close.
class BundleStore {
public:
    BundleStore(ObjectPoolManager& pools, Duration expiry);

    /// It calls the mount unless the bundle is open.
    Result<Lease<ResourceObject>> open(const Mounted& mount, std::string_view bundle);
    /// Keeps one open for as long as the other is, as an asset of `user` needs one of `used`.
    static void link(ResourceObject& user, ResourceObject& used);

    [[nodiscard]] const LayerPool& seam() const noexcept { return seam_; }
    [[nodiscard]] const ObjectPool<ResourceObject>& pool() const noexcept { return pool_; }

private:
    IdMap<ResourceObject> open_;
    LayerPool seam_;
    ObjectPool<ResourceObject> pool_ = seam_.view<ResourceObject>();
};

}  // namespace ebb::detail
