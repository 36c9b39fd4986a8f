#pragma once

#include <ebb/resource_manager.hpp>

// The seam of the asset layer: all that the entity layer may do with assets and scopes beyond their public calls.
// Calls trust that the thread is right, and that the caller has a Guard.
namespace ebb::detail {

/// Keeps things of its own in scopes, and holds assets for them. Its calls run under a guard, and may release.
class ScopeListener {
public:
    /// The scope is closed already. Ends what it holds, and adds the objects that this leaves unused.
    virtual void on_close(ScopeId scope, std::vector<ObjectId>& unused) = 0;
    /// O(1).
    virtual void add_progress(ScopeId scope, Progress& progress) const = 0;
    /// An asset of this name, as `AnyAsset::name` gives it, has a new `version` or has become `overridden`. What was
    /// built from an earlier version should not be used again.
    virtual void on_outdated(Name /*asset*/) {}
    /// Once a tick, while `excess_bytes` is not zero and no asset is unused. Lets go of that much, or what a tick's
    /// budget allows, of the assets that only idle things hold, least recently used first.
    virtual void shed_assets() {}

protected:
    ~ScopeListener() = default;
};

class ResourceSeam {
public:
    explicit ResourceSeam(ResourceManager& manager) noexcept : manager_(manager) {}

    [[nodiscard]] ResourceManager& manager() const noexcept { return manager_; }

    /// A listener stops before it is destroyed.
    void listen(ScopeListener& listener) const;
    void stop_listening(ScopeListener& listener) const noexcept;
    /// False for another host's.
    [[nodiscard]] bool is_open(ScopeId scope) const noexcept;

    /// Whether `load_async` made a request, and did not refuse.
    [[nodiscard]] static bool accepted(const LoadTicket& ticket) noexcept { return ticket.id_ != 0; }
    /// Cancels a request without its callback. Unlike `cancel` it is never refused.
    void abandon(const LoadTicket& ticket) const;

    /// Whether its name will stand for another asset once nothing holds this one, because a mount or a loader was
    /// added. Idle things should not hold it then, unless others that are in use hold it anyway. O(1).
    [[nodiscard]] static bool overridden(const AnyAsset& asset) noexcept {
        return asset && AssetAccess::object(asset)->overridden;
    }
    /// By how much the loaded assets are above their byte budget.
    [[nodiscard]] std::size_t excess_bytes() const noexcept;
    /// What an asset counts against that budget. The handle is not empty.
    [[nodiscard]] static std::size_t bytes_of(const AnyAsset& asset) noexcept {
        return LayerPool::bytes_of(*AssetAccess::object(asset));
    }

    /// A handle to an asset by its id. Empty if it has been unloaded or is overridden: then ask by name.
    [[nodiscard]] static AnyAsset find(ObjectId asset) noexcept {
        auto* const object = LayerPool::find<AssetObject>(asset);
        return object != nullptr && !object->overridden ? AssetAccess::any(LayerPool::lease(*object)) : AnyAsset();
    }
    /// These let one handle stand for many holders, each of which counts as a spawn. The handle is not empty.
    static void add_holder(const AnyAsset& asset) noexcept {
        LayerPool::keep_spawn(LayerPool::lease(*AssetAccess::object(asset)));
    }
    static void remove_holder(const AnyAsset& asset) noexcept {
        LayerPool::adopt_spawn(*AssetAccess::object(asset)).reset();
    }

private:
    ResourceManager& manager_;
};

}  // namespace ebb::detail
