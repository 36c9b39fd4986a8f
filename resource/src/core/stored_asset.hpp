#pragma once

#include "core/catalog.hpp"
#include "core/hooks.hpp"

namespace ebb::detail {

struct StoredAsset;

/// A file that an asset's value depends on, in an index by its name in lower case.
struct FileRecord : Sighting, TreeHook<FileRecord> {
    std::size_t hash = 0;
    StoredAsset* asset = nullptr;
};

/// The lists that an asset can be in.
struct AllAssets;
struct ToSweep;
struct ToReload;
struct Staged;
struct Revealed;

/// A loaded asset, with what only the asset layer knows of it.
struct StoredAsset final : AssetObject,
                           ChainHook<AllAssets>,
                           ChainHook<ToSweep>,
                           TreeHook<ToReload>,
                           ChainHook<Staged>,
                           ChainHook<Revealed> {
    void on_release(ReleaseCause cause) override;
    void clear() override;
    [[nodiscard]] bool lingers(Duration now) const override { return now < preloaded_until; }
    /// Takes it out of the table of keys, if it is there.
    void unlist() noexcept;

    /// Null once its key no longer leads to it.
    LoadedAssets* table = nullptr;
    /// The rank of its first version.
    std::uint64_t serial = 0;
    std::shared_ptr<AnyLoader> loader;
    ObjectId bundle;
    /// The level of the mount that its value came from.
    std::uint32_t level = 0;
    /// A later mount has its file, or one that its `finish` loaded.
    bool shadowed = false;
    /// Spawns that are other assets' `handles`, and dependents that are loads in flight.
    std::uint32_t handles_in_values = 0;
    std::uint32_t needed_by_loads = 0;
    /// The user that was last found to keep it in use.
    ObjectId held_through;
    /// Until then no scope takes it along as it closes.
    Duration preloaded_until{};

    // For hot reload.
    FileRecord file;
    /// What its `finish` loaded or failed to load.
    std::vector<FileRecord> reads;
    /// What its last reload failed on.
    std::vector<FileRecord> blockers;
    /// It is to be reloaded though no further change is heard of.
    bool retry = false;
    /// Its last reload failed for a passing reason, which has been reported.
    bool reported = false;
    /// Its place among the assets to reload: after all that it was last tried with.
    std::uint64_t turn = 0;
    /// The game does not see its newest version yet. Of the two, this is the one that handles do not lead to now.
    bool staged = false;
    std::byte* other_value = nullptr;
    std::uint32_t other_version = 0;
    /// The last batch of reloads that took it, and how often that did so for one of its `reads`.
    std::uint64_t batch = 0;
    std::uint32_t rereads = 0;
};

/// Null for an earlier version. The object is an asset's, or has an edge of its own to one.
inline StoredAsset* as_asset(ObjectBase& object) noexcept {
    auto& version = static_cast<AssetVersion&>(object);
    return version.superseded ? nullptr : static_cast<StoredAsset*>(&version);
}

/// Keeps an object loaded while user code runs. It is no use of the object.
class Pin {
public:
    explicit Pin(ObjectBase& object) noexcept : object_(object.id()) { LayerPool::pin(object); }
    Pin(Pin&& other) noexcept : object_(std::exchange(other.object_, {})) {}
    Pin& operator=(Pin&&) = delete;
    ~Pin() {
        if (ObjectBase* const object = LayerPool::find(object_)) LayerPool::unpin(*object);
    }

private:
    ObjectId object_;
};

inline AnyAsset hold(AssetObject& asset) noexcept { return AssetAccess::any(LayerPool::lease(asset)); }

}  // namespace ebb::detail
