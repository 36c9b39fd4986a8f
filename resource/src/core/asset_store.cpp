#include "core/asset_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace ebb::detail {
namespace {

/// Any batch leaves eviction to the tick, whose budget then limits it.
constexpr std::size_t only_in_ticks = unlimited - 1;
/// Users go before what they use, so that one pass frees a whole chain.
constexpr std::int32_t bundle_priority = std::numeric_limits<std::int32_t>::max();
constexpr std::int32_t asset_priority = bundle_priority - 1;

/// The asset that needs `used` holds its dependency, and so that bundle, anyway. So a link that would close a cycle
/// among bundles can be left out.
void link_bundles(ResourceObject& user, ResourceObject& used) {
    if (!user.links.insert(used.id()).second) return;
    if (user.linked_to && LayerPool::depends_on(used, user)) return;
    LayerPool::link(user, used, false);
    used.linked_to = true;
}

}  // namespace

void Payload::drop_uses() noexcept {
    // Takes over the list of each value that it is the last to hold, so that a long chain does not recurse.
    while (!uses.empty()) {
        const std::shared_ptr<Payload> used = std::move(uses.back());
        uses.pop_back();
        if (used.use_count() == 1) std::ranges::move(std::exchange(used->uses, {}), std::back_inserter(uses));
    }
}

void AssetObject::on_release(ReleaseCause /*cause*/) { store->loaded_[name().id()] = nullptr; }

void AssetObject::clear() {
    payload.reset();
    dependencies.clear();
    value = nullptr;
    version = 0;
    edited = false;
    lacks_dependency = false;
}

void ResourceObject::on_release(ReleaseCause /*cause*/) {
    store->open_[mount].erase(name());
    links.clear();
    linked_to = false;
}

void Pins::add(AssetObject& asset) {
    pinned_.push_back(asset.id());
    LayerPool::pin(asset);
}

void Pins::clear() {
    for (const ObjectId pinned : pinned_) {
        if (ObjectBase* const asset = LayerPool::find(pinned)) LayerPool::unpin(*asset);
    }
    pinned_.clear();
}

// After a shutdown the pools are destroyed ones, and every load is refused.
AssetStore::AssetStore(ObjectPoolManager& pools, std::vector<AssetObject*>& loaded, const ResourceOptions& options,
                       std::function<std::vector<Name>(Name key)> scopes_holding)
    : loaded_(loaded),
      bundle_seam_(LayerPool::create<ResourceObject>(
          pools, "ebb/bundles",
          {.mode = SpawnMode::multi, .expire_after = options.bundle_expiry, .priority = bundle_priority},
          {.noun = "bundle", .mirrors_edges = true})),
      asset_seam_(LayerPool::create<AssetObject>(
          pools, "ebb/assets",
          {.mode = SpawnMode::multi,
           .expire_after = options.asset_expiry,
           .priority = asset_priority,
           .batch = only_in_ticks,
           .byte_budget = options.byte_budget},
          {.noun = "asset",
           .holding_scopes = [of = std::move(scopes_holding)](const ObjectBase& asset) { return of(asset.name()); }})) {
}

Result<Lease<ResourceObject>> AssetStore::open_bundle(Catalog& catalog, const Source& source) {
    const Name name(source.info.bundle);
    if (open_.size() <= source.mount) open_.resize(source.mount + 1);
    if (const auto found = open_[source.mount].find(name); found != open_[source.mount].end()) {
        return LayerPool::lease(*found->second);
    }
    Result<std::unique_ptr<Bundle>> bundle = catalog.mount(source.mount).open_bundle(source.info.bundle);
    if (!bundle) return bundle.error();
    Ref<ResourceObject> object = ReferencePool::acquire<ResourceObject>();
    if (!object) return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for its bundle");
    object->emplace(std::move(*bundle));
    object->store = this;
    object->mount = source.mount;
    if (Result<> usable = bundle_seam_.check("opening a bundle"); !usable) return usable.error();
    bundle_seam_.count_miss();
    bundle_seam_.add(*object, name);
    ResourceObject& added = *object.detach();
    bundle_seam_.spawn_new(added);
    Lease<ResourceObject> lease = LayerPool::adopt_spawn(added);
    open_[source.mount].emplace(name, &added);
    return lease;
}

Result<std::shared_ptr<Payload>> AssetStore::finish(const Source& source, std::shared_ptr<Payload> decoded,
                                                    std::span<const Name> dependencies) {
    std::vector<std::shared_ptr<Payload>> uses;
    uses.reserve(dependencies.size());
    for (const Name name : dependencies) uses.push_back(find(name)->payload);
    Result<std::shared_ptr<Payload>> value =
        source.loader->finish(std::move(decoded), LoadContext(*this, source.path, dependencies));
    if (!value) return value;
    (*value)->uses = std::move(uses);
    return value;
}

std::uint64_t AssetStore::versions_of(std::span<const Name> keys) const noexcept {
    std::uint64_t sum = 0;
    for (const Name key : keys) {
        if (const AssetObject* const asset = find(key)) sum += asset->version;
    }
    return sum;
}

void AssetStore::fill(AssetObject& asset, const Source& source, std::shared_ptr<Payload> value, ResourceObject& bundle,
                      std::span<const Name> dependencies) {
    LayerPool::set_bytes(asset, value->bytes != unlimited ? value->bytes : static_cast<std::size_t>(source.info.size));
    asset.value = value->address;
    asset.payload = std::move(value);
    ++asset.version;
    asset.dependencies.assign(dependencies.begin(), dependencies.end());
    asset.seen_versions = versions_of(dependencies);
    for (const Name name : dependencies) {
        auto* const other = LayerPool::find<ResourceObject>(find(name)->bundle);
        if (other != nullptr && other != &bundle) link_bundles(bundle, *other);
    }
    asset.bundle = bundle.id();
    LayerPool::link(asset, bundle, true);
    for (const Name name : dependencies) LayerPool::link(asset, *find(name), false);
}

Result<AnyAsset> AssetStore::add(const Source& source, std::shared_ptr<Payload> value, ResourceObject& bundle,
                                 std::span<const Name> dependencies) {
    Ref<AssetObject> object = ReferencePool::acquire<AssetObject>();
    if (!object) return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for it");
    AssetObject& asset = *object;
    asset.store = this;
    asset.type = source.loader->type();
    asset.path = source.path;
    asset.mount = source.mount;
    if (loaded_.size() <= source.key.id()) loaded_.resize(source.key.id() + 1);
    asset_seam_.add(asset, source.key);
    loaded_[source.key.id()] = object.detach();
    fill(asset, source, std::move(value), bundle, dependencies);
    asset_seam_.count_miss();
    asset_seam_.spawn_new(asset);
    return AssetAccess::any(LayerPool::adopt_spawn(asset));
}

void AssetStore::replace(AssetObject& asset, const Source& source, std::shared_ptr<Payload> value,
                         ResourceObject& bundle, std::span<const Name> dependencies) {
    const std::shared_ptr<Payload> previous = std::move(asset.payload);
    LayerPool::relink(asset, [&] { fill(asset, source, std::move(value), bundle, dependencies); });
}

std::vector<AssetStatus> AssetStore::status() const {
    std::vector<AssetStatus> rows;
    for (const ObjectId id : assets_.objects()) {
        AssetObject& asset = *assets_.get(id);
        const ObjectBase* const bundle = LayerPool::find(asset.bundle);
        rows.push_back({asset.name(), bundle != nullptr ? bundle->name() : Name(),
                        asset.type == TypeId::of<Bytes>() ? "ebb::Bytes" : asset.type.name(),
                        LayerPool::bytes_of(asset), asset.version, id});
    }
    std::ranges::sort(rows, {}, [](const AssetStatus& row) { return row.name.view(); });
    return rows;
}

}  // namespace ebb::detail
