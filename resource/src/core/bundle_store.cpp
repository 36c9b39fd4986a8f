#include "core/bundle_store.hpp"

#include <ebb/detail/finally.hpp>

#include <limits>

namespace ebb::detail {
namespace {

/// Users go before what they use, so that one pass frees a whole chain.
constexpr std::int32_t bundle_priority = std::numeric_limits<std::int32_t>::max();

/// How many links one search for a cycle follows.
constexpr std::size_t most_links_searched = 512;

}  // namespace

void ResourceObject::on_release(ReleaseCause /*cause*/) {
    if (table != nullptr) std::exchange(table, nullptr)->erase(*this);
    links = std::unordered_set<ObjectId>();
}

BundleStore::BundleStore(ObjectPoolManager& pools, Duration expiry)
    : seam_(LayerPool::create<ResourceObject>(
          pools, "ebb/bundles", {.mode = SpawnMode::multi, .expire_after = expiry, .priority = bundle_priority},
          {.noun = "bundle", .mirrors_edges = true})) {}

Result<Lease<ResourceObject>> BundleStore::open(const Mounted& mount, std::string_view bundle) {
    const Name name(bundle);
    const std::uint64_t key = std::uint64_t{mount.level} << 32U | name.id();
    if (ResourceObject* const found = open_.find(key)) return LayerPool::lease(*found);

    Result<std::unique_ptr<Bundle>> opened = mount.mount->open_bundle(bundle);
    if (!opened) return opened.error();
    if (!*opened) return Error::literal(ErrorCode::failed, "its mount gave a null bundle");
    Ref<ResourceObject> object = ReferencePool::acquire<ResourceObject>();
    if (!object) return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for its bundle");
    object->emplace(std::move(*opened));
    if (Result<> usable = seam_.check("opening a bundle"); !usable) return usable.error();
    seam_.add(*object, name);
    ResourceObject& added = *object.detach();
    Finally undo([&] { seam_.discard(added); });
    open_.insert(key, added);
    added.table = &open_;
    seam_.count_miss();
    seam_.spawn_new(added);
    undo.dismiss();
    return LayerPool::adopt_spawn(added);
}

void BundleStore::link(ResourceObject& user, ResourceObject& used) {
    if (&user == &used || !user.links.insert(used.id()).second) return;
    // The asset holds its dependency, and so that bundle, anyway. So a link that may close a cycle can be left out.
    if (!LayerPool::depends_on(used, user, most_links_searched)) LayerPool::link(user, used, false);
}

}  // namespace ebb::detail
