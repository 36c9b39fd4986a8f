#include "runtime/asset_store.hpp"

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

template <class T>
ObjectPool<T> make_pool(ObjectPoolManager& pools, const char* noun, const PoolOptions& options) {
    // On an error, which has been reported, the pool is a destroyed one and every load is refused.
    ObjectPool<T> pool = pools.create<T>(fmt::format("ebb/{}s", noun), options).value_or({});
    pool.core().labels = {.noun = noun, .reserved = true};
    return pool;
}

PoolEntry& entry_of(ObjectBase& object) { return ObjectAccess::entry(object); }

/// The asset that needs `used` holds its dependency, and so that bundle, anyway. So a link that would close a cycle
/// among bundles can be left out.
void link_bundles(ResourceObject& user, PoolEntry& used) {
    if (!user.links.emplace(used.slot, used.slot->current() & Slot::life_mask).second) return;
    if (user.linked_to && reaches(used, entry_of(user))) return;
    link_objects(entry_of(user), used, false);
    object_as<ResourceObject>(&used)->linked_to = true;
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
    PoolEntry& entry = entry_of(asset);
    pinned_.push_back(entry.ref());
    entry.pool().pin(entry);
}

void Pins::clear() {
    for (const SlotRef& pinned : pinned_) drop_edge({pinned, false});
    pinned_.clear();
}

AssetStore::AssetStore(ObjectPoolManager& pools, std::vector<AssetObject*>& loaded, const ResourceOptions& options)
    : loaded_(loaded),
      bundles_(make_pool<ResourceObject>(
          pools, "bundle",
          {.mode = SpawnMode::multi, .expire_after = options.bundle_expiry, .priority = bundle_priority})),
      assets_(make_pool<AssetObject>(pools, "asset",
                                     {.mode = SpawnMode::multi,
                                      .expire_after = options.asset_expiry,
                                      .priority = asset_priority,
                                      .batch = only_in_ticks,
                                      .byte_budget = options.byte_budget})) {}

AnyAsset AssetStore::hold(AssetObject& asset) { return AnyAsset(entry_of(asset).pool().spawn(entry_of(asset))->ref()); }

Result<Lease<ResourceObject>> AssetStore::open_bundle(Catalog& catalog, const Source& source) {
    const Name name(source.info.bundle);
    if (open_.size() <= source.mount) open_.resize(source.mount + 1);
    if (const auto found = open_[source.mount].find(name); found != open_[source.mount].end()) {
        return Lease<ResourceObject>(bundles_.core().spawn(entry_of(*found->second))->ref());
    }
    Result<std::unique_ptr<Bundle>> bundle = catalog.mount(source.mount).open_bundle(source.info.bundle);
    if (!bundle) return bundle.error();
    Ref<ResourceObject> object = ReferencePool::acquire<ResourceObject>();
    if (!object) return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for its bundle");
    object->emplace(std::move(*bundle));
    object->store = this;
    object->mount = source.mount;
    ++bundles_.core().counters.misses;
    Result<Lease<ResourceObject>> lease = bundles_.add_spawned(std::move(object), {.name = name});
    if (lease) open_[source.mount].emplace(name, lease->get());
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
    if (!assets_) return closed_error();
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
    PoolEntry& entry = entry_of(asset);
    assets_.core().set_bytes(entry,
                             value->bytes != unlimited ? value->bytes : static_cast<std::size_t>(source.info.size));
    asset.value = value->address;
    asset.payload = std::move(value);
    ++asset.version;
    asset.dependencies.assign(dependencies.begin(), dependencies.end());
    asset.seen_versions = versions_of(dependencies);
    for (const Name name : dependencies) {
        PoolEntry* const other = find(name)->bundle.alive();
        if (other != nullptr && other != &entry_of(bundle)) link_bundles(bundle, *other);
    }
    asset.bundle = bundles_.core().spawn(entry_of(bundle))->ref();
    link_objects(entry, entry_of(bundle), true);
    for (const Name name : dependencies) link_objects(entry, entry_of(*find(name)), false);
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
    if (Result<> admitted = assets_.core().admit(&asset, {.name = source.key}, false); !admitted)
        return admitted.error();
    if (loaded_.size() <= source.key.id()) loaded_.resize(source.key.id() + 1);
    loaded_[source.key.id()] = object.detach();
    fill(asset, source, std::move(value), bundle, dependencies);
    ++assets_.core().counters.misses;
    AnyAsset added(assets_.core().settle(entry_of(asset), true));
    if (!added) return closed_error();
    return added;
}

void AssetStore::replace(AssetObject& asset, const Source& source, std::shared_ptr<Payload> value,
                         ResourceObject& bundle, std::span<const Name> dependencies) {
    // `fill` made the first edges. Any after them are the user's own, and stay.
    auto& needs = links_of(entry_of(asset)).needs;
    const auto own = static_cast<std::ptrdiff_t>(std::min(asset.dependencies.size() + 1, needs.size()));
    const std::vector<ObjectLinks::Edge> old = std::exchange(needs, {});
    const std::shared_ptr<Payload> previous = std::move(asset.payload);
    fill(asset, source, std::move(value), bundle, dependencies);
    needs.insert(needs.end(), old.begin() + own, old.end());
    std::for_each(old.begin(), old.begin() + own, drop_edge);
}

std::vector<AssetStatus> AssetStore::status() const {
    std::vector<AssetStatus> rows;
    for (const ObjectId id : assets_.objects()) {
        AssetObject& asset = *assets_.get(id);
        const PoolEntry* const bundle = asset.bundle.alive();
        rows.push_back({asset.name(), bundle != nullptr ? bundle->bucket->name : Name(),
                        asset.type == TypeId::of<Bytes>() ? "ebb::Bytes" : asset.type.name(),
                        links_of(entry_of(asset)).bytes, asset.version, id});
    }
    std::ranges::sort(rows, {}, [](const AssetStatus& row) { return row.name.view(); });
    return rows;
}

}  // namespace ebb::detail
