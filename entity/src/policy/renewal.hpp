#pragma once

#include <deque>

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// Replaces instances that were built from what no longer holds: an old version of their asset, an asset that a later
/// mount overrides, or other rules. Calls need a Guard.
class Renewal {
public:
    explicit Renewal(World& world) noexcept : world_(world) {}

    /// Destroys the pools' idle instances, and the others when they are hidden. Then it warms back what their floors
    /// keep.
    void renew(const std::vector<std::shared_ptr<InstancePool>>& pools);
    void on_outdated(Name asset);
    /// For a pool that has got an overridden asset. Its instances serve for as long as anything uses that asset.
    void watch(InstancePool& pool);
    /// For such a pool: renews it, with the others of its asset, if only idle instances hold that.
    void look_at(InstancePool& pool) noexcept;
    /// Looks at a few, since nothing tells when the game lets go of the asset.
    void update() {
        if (!watched_.empty()) look_at_some();
    }

private:
    void look_at_some();

    World& world_;
    /// Each that is `overridden`. It stays so until `update` takes it out.
    std::deque<std::weak_ptr<InstancePool>> watched_;
};

}  // namespace ebb::detail
