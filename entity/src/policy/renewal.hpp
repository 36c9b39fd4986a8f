#pragma once

#include <deque>

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// Replaces instances that were built from what no longer holds: an old version of their asset, an asset that a later
/// mount overrides, or other rules. Calls need a Guard.
class Renewal {
public:
    explicit Renewal(World& world) noexcept : world_(world) {}

    /// Makes the coming ticks destroy the pools' idle instances, and warm back what their floors keep. The others go
    /// when they are hidden.
    void renew(const std::vector<std::shared_ptr<InstancePool>>& pools) { renew(pools, Pace::by_ticks); }
    void on_outdated(Name asset);
    /// For a pool that has got an overridden asset. Its instances serve for as long as anything uses that asset.
    void watch(InstancePool& pool);
    /// For such a pool: renews it, with the others of its asset, if only idle instances hold that.
    void look_at(InstancePool& pool) noexcept;
    void update() {
        if (!outdated_.empty()) destroy_some();
        if (!watched_.empty()) look_at_some();
    }

private:
    enum class Pace : std::uint8_t { by_ticks, at_once };

    void renew(const std::vector<std::shared_ptr<InstancePool>>& pools, Pace pace);
    void set_aside(InstancePool& pool);
    void destroy_some();
    /// Nothing tells when the game lets go of an asset.
    void look_at_some();

    World& world_;
    /// Instances that are set aside. Some may have gone.
    std::deque<ObjectId> outdated_;
    /// Each that is `overridden`. It stays so until `update` takes it out.
    std::deque<std::weak_ptr<InstancePool>> watched_;
};

}  // namespace ebb::detail
