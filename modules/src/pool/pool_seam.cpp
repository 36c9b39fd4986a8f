#include <ebb/detail/pool_seam.hpp>

#include <algorithm>

#include "pool/dependencies.hpp"
#include "pool/teardown.hpp"

namespace ebb::detail {
namespace {

bool has_held_object(const PoolCore& pool) {
    bool held = false;
    pool.for_each([&](const PoolEntry& entry) { held |= entry.spawn_count != 0 || entry.has(PoolEntry::depended_on); });
    return held;
}

template <class Edges>
std::vector<ObjectBase*> objects_at(const Edges& edges, Vertex* Edge::*end) {
    std::vector<ObjectBase*> objects;
    for (const Edge& edge : edges) {
        if (PoolEntry* const entry = object_at(edge.*end)) objects.push_back(&ObjectAccess::object(*entry));
    }
    return objects;
}

}  // namespace

LayerPool LayerPool::create(ObjectPoolManager& manager, Name name, std::uint32_t type, const PoolOptions& options,
                            PoolLabels labels) {
    PoolSet& set = PoolAccess::set(manager);
    const Result<PoolSet::Pool> made = set.create(name, type, options, std::move(labels));
    return LayerPool(made ? *made : set.make_destroyed(name, options));
}

bool LayerPool::name_is_taken(const ObjectPoolManager& manager, Name name) {
    return PoolAccess::set(manager).find(name) != nullptr;
}

void LayerPool::shut_down(ObjectPoolManager& manager, std::span<const LayerPool> pools) {
    PoolSet& set = PoolAccess::set(manager);
    set.host->run_deferred();
    // The game's own idle objects may hold these, and users go first.
    if (std::ranges::any_of(pools, [](const LayerPool& pool) { return has_held_object(*pool.core_); }))
        attempt([&] { release_unspawned(set); });
    if (std::vector<PoolSet::Pool> cores; attempt([&] { cores.reserve(pools.size()); })) {
        for (const LayerPool& pool : pools) cores.push_back(pool.core_);
        return destroy_pools(set, cores, true);
    }
    for (auto pool = pools.rbegin(); pool != pools.rend(); ++pool) destroy_pools(set, {&pool->core_, 1}, true);
}

void LayerPool::free_leftovers(ObjectPoolManager& manager, std::span<const ObjectId> objects, bool gradually) {
    PoolAccess::set(manager).free_leftovers(objects, gradually);
}

AnyPool LayerPool::remembered(const ObjectPoolManager& manager, Name name, const PoolOptions& options,
                              const History& history) {
    const LayerPool pool(PoolAccess::set(manager).make_destroyed(name, options));
    pool.resume(history);
    return pool.view();
}

void LayerPool::add(ObjectBase& object, Name name) const { core_->enter(object, {.name = name}, false); }

void LayerPool::withhold(ObjectBase& object) noexcept {
    unlink<NameBucket>(entry(object));
    IdleIndex::remove(entry(object));
    entry(object).set(PoolEntry::withheld, true);
}

LayerPool::History LayerPool::retire() const {
    core_->set().close(core_);
    return core_->counters();
}

std::optional<UseStamp> LayerPool::longest_idle() const {
    const PoolEntry* const oldest = core_->longest_idle();
    return oldest != nullptr ? std::optional(oldest->stamp()) : std::nullopt;
}

bool LayerPool::evict_longest_idle() const {
    PoolEntry* const oldest = core_->longest_idle();
    if (oldest == nullptr || !PoolCore::releasable(*oldest)) return false;
    core_->release(*oldest, ReleaseCause::over_capacity);
    return true;
}

AnyPool LayerPool::pool_of(const ObjectBase& object) {
    return LayerPool(entry(object).pool().shared_from_this()).view();
}

std::size_t LayerPool::bytes_of(const ObjectBase& object) noexcept {
    const ObjectLinks* const links = find_links(entry(object));
    return links != nullptr ? links->bytes : 0;
}

void LayerPool::link(ObjectBase& user, ObjectBase& used, bool spawns) {
    link_objects(entry(user), entry(used), spawns, by_layer);
}

void LayerPool::relink(ObjectBase& user, const std::function<void()>& make_new) {
    relink_object(entry(user), make_new);
}

void LayerPool::copy_links(ObjectBase& from, ObjectBase& to) { copy_edges(entry(from), entry(to)); }

std::vector<ObjectBase*> LayerPool::used_by(const ObjectBase& user) {
    const Vertex* const vertex = find_vertex(entry(user));
    return vertex != nullptr ? objects_at(vertex->needs[by_layer], &Edge::used) : std::vector<ObjectBase*>();
}

std::vector<ObjectBase*> LayerPool::users_of(const ObjectBase& used) {
    const Vertex* const vertex = find_vertex(entry(used));
    return vertex != nullptr ? objects_at(vertex->users[by_layer], &Edge::user) : std::vector<ObjectBase*>();
}

bool LayerPool::depends_on(ObjectBase& user, ObjectBase& used, std::size_t most_steps) {
    return reaches(entry(user), entry(used), most_steps);
}

}  // namespace ebb::detail
