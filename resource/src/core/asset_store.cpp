#include "core/asset_store.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <limits>

namespace ebb::detail {
namespace {

/// Any batch leaves eviction to the tick, whose budget then limits it.
constexpr std::size_t only_in_ticks = unlimited - 1;
/// Before the bundles, which they use, and after all else.
constexpr std::int32_t asset_priority = std::numeric_limits<std::int32_t>::max() - 1;

std::size_t bytes_of(const NewVersion& version) noexcept {
    return version.payload->bytes != unlimited ? version.payload->bytes : static_cast<std::size_t>(version.file_size);
}

}  // namespace

// After a shutdown the pool is a destroyed one, and every load is refused.
AssetStore::AssetStore(ObjectPoolManager& pools, LoadedAssets& loaded, const ResourceOptions& options,
                       std::function<std::vector<Name>(const ObjectBase&)> scopes_holding)
    : pools_(pools),
      loaded_(loaded),
      seam_(LayerPool::create<AssetObject>(pools, "ebb/assets",
                                           {.mode = SpawnMode::multi,
                                            .expire_after = options.asset_expiry,
                                            .priority = asset_priority,
                                            .batch = only_in_ticks,
                                            .byte_budget = options.byte_budget},
                                           {.noun = "asset", .holding_scopes = std::move(scopes_holding)})) {}

std::size_t AssetStore::hash_of(std::string_view name) { return std::hash<std::string>()(fold_case(name)); }

Result<> AssetStore::finish(AnyLoader& loader, std::unique_ptr<Payload> decoded, NewVersion& version) {
    Finishing finishing{version.reads};
    std::vector<Name> names;
    names.reserve(version.dependencies.size());
    finishing.spawns.reserve(version.dependencies.size());
    for (AssetObject* const dependency : version.dependencies) {
        staged.reveal(static_cast<StoredAsset&>(*dependency));
        names.push_back(dependency->path);
        finishing.spawns.emplace_back(dependency->id(), dependency->spawn_count());
    }

    Finishing* const outer = std::exchange(finishing_, &finishing);
    loaded_.noting = true;
    const Finally restore([&] {
        finishing_ = outer;
        loaded_.noting = outer != nullptr;
    });
    Result<std::unique_ptr<Payload>> value =
        loader.finish(std::move(decoded), LoadContext(version.file.file, names, version.dependencies));
    if (!value) return value.error();
    version.payload = std::move(*value);
    for (const auto& [id, before] : finishing.spawns) {
        auto* const asset = LayerPool::find<StoredAsset>(id);
        for (std::uint32_t spawn = before; asset != nullptr && spawn < asset->spawn_count(); ++spawn) {
            version.payload->handles.push_back(id);
            ++asset->handles_in_values;
        }
    }
    return {};
}

void AssetStore::note_read(StoredAsset& asset) {
    staged.reveal(asset);
    note_read(asset.file);
    finishing_->spawns.emplace_back(asset.id(), asset.spawn_count() - 1);
}

std::vector<FileRecord> AssetStore::records_of(StoredAsset& asset, std::span<const Sighting> files) {
    std::vector<FileRecord> records;
    records.reserve(files.size());
    for (const Sighting& file : files) records.push_back({file, {}, hash_of(file.file.view()), &asset});
    return records;
}

void AssetStore::link(StoredAsset& asset, const NewVersion& version) {
    LayerPool::link(asset, version.bundle, true);
    for (AssetObject* const dependency : version.dependencies) {
        LayerPool::link(asset, *dependency, false);
        auto* const other = LayerPool::find<ResourceObject>(static_cast<StoredAsset*>(dependency)->bundle);
        if (other != nullptr) BundleStore::link(version.bundle, *other);
    }
}

void AssetStore::fill(StoredAsset& asset, NewVersion& version, std::vector<FileRecord> reads) noexcept {
    LayerPool::set_bytes(asset, bytes_of(version));
    asset.value = version.payload->address;
    asset.payload = std::move(version.payload);
    asset.rank = asset.turn = ++ranks_;
    ++asset.version;
    asset.bundle = version.bundle.id();
    asset.level = version.file.level;
    asset.shadowed = asset.retry = asset.reported = false;
    asset.overridden = asset.table == nullptr || std::ranges::any_of(version.dependencies, &AssetObject::overridden);
    static_cast<Sighting&>(asset.file) = version.file;
    asset.blockers.clear();
    asset.reads = std::move(reads);
    for (FileRecord& record : asset.reads) files_.insert(record);
    sweep_later(asset);
}

void AssetStore::sweep_later(StoredAsset& asset) noexcept {
    leave<ToSweep>(asset);
    to_sweep.push_back(asset);
}

Result<AnyAsset> AssetStore::add(Name key, bool listed, std::shared_ptr<AnyLoader> loader, NewVersion version) {
    Ref<StoredAsset> object = ReferencePool::acquire<StoredAsset>();
    if (!object) return memory_error();
    std::vector<FileRecord> reads = records_of(*object, version.reads);
    object->file.hash = hash_of(version.file.file.view());
    seam_.add(*object, key);
    StoredAsset& asset = *object.detach();
    Finally undo([&] {
        version.payload.reset();
        seam_.discard(asset);
    });
    link(asset, version);
    if (listed) {
        loaded_.by_key.insert(key, LayerPool::slot_of(asset));
        asset.table = &loaded_;
    }
    asset.type = loader->type();
    asset.loader = std::move(loader);
    asset.path = version.file.file;
    fill(asset, version, std::move(reads));
    asset.serial = asset.rank;
    asset.file.asset = &asset;
    files_.insert(asset.file);
    all.push_back(asset);
    seam_.count_miss();
    seam_.spawn_new(asset);
    undo.dismiss();
    return AssetAccess::any(LayerPool::adopt_spawn<AssetObject>(asset));
}

void AssetStore::link_users(StoredAsset& asset, AssetVersion& earlier) {
    // Those of a lower rank were made from a version before this one, and have an edge to that.
    for (ObjectBase* const user : LayerPool::users_of(asset)) {
        if (static_cast<AssetVersion*>(user)->rank > asset.rank) LayerPool::link(*user, earlier, false);
    }
    for (const FileRecord& record : records_like(asset.path.view())) {
        StoredAsset& reader = *record.asset;
        if (&record == &reader.file || record.file != asset.path || reader.rank <= asset.rank) continue;
        if (!LayerPool::depends_on(earlier, reader)) LayerPool::link(reader, earlier, false);
    }
}

Result<AssetVersion*> AssetStore::replace(StoredAsset& asset, NewVersion version) {
    if (!earlier_) {
        earlier_ = LayerPool::create<AssetVersion>(
            pools_, "ebb/earlier versions",
            {.mode = SpawnMode::multi, .expire_after = Duration::zero(), .priority = asset_priority - 1},
            {.noun = "earlier version"});
    }
    if (earlier_->closed()) return closed_error();
    Ref<AssetVersion> object = ReferencePool::acquire<AssetVersion>();
    if (!object) return memory_error();
    std::vector<FileRecord> reads = records_of(asset, version.reads);
    earlier_->add(*object, asset.name());
    AssetVersion& earlier = *object.detach();
    Finally undo([&] { earlier_->discard(earlier); });
    earlier.superseded = true;
    earlier.rank = asset.rank;
    LayerPool::copy_links(asset, earlier);
    LayerPool::set_bytes(earlier, LayerPool::bytes_of(asset));
    link_users(asset, earlier);
    LayerPool::relink(asset, [&] { link(asset, version); });
    undo.dismiss();
    staged.stage(asset);
    earlier.payload = std::move(asset.payload);
    fill(asset, version, std::move(reads));
    return &earlier;
}

void AssetStore::set_blockers(StoredAsset& asset, std::span<const Sighting> files) {
    asset.blockers = records_of(asset, files);
    for (FileRecord& record : asset.blockers) files_.insert(record);
}

std::vector<AssetStatus> AssetStore::status() const {
    std::vector<AssetStatus> rows;
    for (const StoredAsset& asset : all) {
        const ObjectBase* const bundle = LayerPool::find(asset.bundle);
        rows.push_back({asset.name(), bundle != nullptr ? bundle->name() : Name(),
                        asset.type == TypeId::of<Bytes>() ? "ebb::Bytes" : asset.type.name(),
                        LayerPool::bytes_of(asset), asset.version, asset.id()});
    }
    std::ranges::stable_sort(rows, {}, [](const AssetStatus& row) { return row.name.view(); });
    return rows;
}

}  // namespace ebb::detail
