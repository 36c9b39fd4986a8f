#pragma once

#include <ranges>

#include "core/bundle_store.hpp"
#include "core/staged_values.hpp"

namespace ebb::detail {

/// What a load has made.
struct NewVersion {
    Sighting file;
    std::uint64_t file_size = 0;
    ResourceObject& bundle;
    std::span<AssetObject* const> dependencies;
    std::unique_ptr<Payload> payload;
    /// What the loader's `finish` loaded, or failed to.
    std::vector<Sighting> reads;
};

/// The loaded assets, and the earlier versions that something still uses. The pools decide when they go.
class AssetStore {
public:
    AssetStore(ObjectPoolManager& pools, LoadedAssets& loaded, const ResourceOptions& options,
               std::function<std::vector<Name>(const ObjectBase&)> scopes_holding);

    /// Null if it is not loaded.
    [[nodiscard]] StoredAsset* find(Name key) const noexcept {
        const Slot* const slot = loaded_.by_key.find(key);
        return slot != nullptr ? &LayerPool::object_in<StoredAsset>(*slot) : nullptr;
    }
    /// The records of the files whose names may differ from this one in letter case alone.
    [[nodiscard]] auto records_like(std::string_view name) {
        const auto [first, last] = files_.equal_range(hash_of(name));
        return std::ranges::subrange(first, last);
    }

    /// Runs the loader's `finish`, which sets the version's payload and its `reads`.
    Result<> finish(AnyLoader& loader, std::unique_ptr<Payload> decoded, NewVersion& version);
    /// Notes what the running `finish` has been given one more handle to, or has asked for in vain.
    void note_read(StoredAsset& asset);
    void note_read(const Sighting& file) { finishing_->reads.push_back(file); }
    [[nodiscard]] bool finishing() const noexcept { return loaded_.noting; }

    /// Unless it is `listed`, its key does not lead to it.
    Result<AnyAsset> add(Name key, bool listed, std::shared_ptr<AnyLoader> loader, NewVersion version);
    /// Gives an asset its next version. The earlier one moves to an object of its own, on which its users depend, and
    /// which is withheld in `earlier_versions`.
    Result<AssetVersion*> replace(StoredAsset& asset, NewVersion version);
    void set_blockers(StoredAsset& asset, std::span<const Sighting> files);
    void sweep_later(StoredAsset& asset) noexcept;

    [[nodiscard]] std::vector<AssetStatus> status() const;
    [[nodiscard]] const ObjectPool<AssetObject>& pool() const noexcept { return pool_; }
    [[nodiscard]] const LayerPool& seam() const noexcept { return seam_; }
    /// Empty until the first reload.
    [[nodiscard]] const std::optional<LayerPool>& earlier_versions() const noexcept { return earlier_; }

    /// Puts it behind all others for the next reload.
    void renew_turn(StoredAsset& asset) noexcept { asset.turn = ++ranks_; }

    StagedValues staged;
    /// Oldest first.
    Chain<StoredAsset, AllAssets> all;
    /// Those for which hot reload may have a file to look for.
    Chain<StoredAsset, ToSweep> to_sweep;

private:
    struct HashOfRecord {
        using type = std::size_t;
        type operator()(const FileRecord& record) const noexcept { return record.hash; }
    };

    /// What the innermost running `finish` has been given.
    struct Finishing {
        std::vector<Sighting>& reads;
        /// Each asset with the spawns that it had before.
        std::vector<std::pair<ObjectId, std::uint32_t>> spawns;
    };

    static std::size_t hash_of(std::string_view name);
    std::vector<FileRecord> records_of(StoredAsset& asset, std::span<const Sighting> files);
    static void link(StoredAsset& asset, const NewVersion& version);
    void fill(StoredAsset& asset, NewVersion& version, std::vector<FileRecord> reads) noexcept;
    void link_users(StoredAsset& asset, AssetVersion& earlier);

    ObjectPoolManager& pools_;
    LoadedAssets& loaded_;
    LayerPool seam_;
    ObjectPool<AssetObject> pool_ = seam_.view<AssetObject>();
    std::optional<LayerPool> earlier_;
    Tree<FileRecord, FileRecord, HashOfRecord> files_;
    Finishing* finishing_ = nullptr;
    std::uint64_t ranks_ = 0;
};

}  // namespace ebb::detail
