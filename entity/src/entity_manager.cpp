#include <ebb/detail/cost_timer.hpp>
#include <ebb/diagnostics.hpp>

#include <algorithm>

#include "attachment_tree.hpp"
#include "lifecycle.hpp"

namespace ebb {

using detail::Instance;
using detail::InstancePool;
using detail::Use;

namespace {

/// Runs a command on a live entity, or refuses it.
template <class Command>
Result<> command(detail::World& world, EntityHandle entity, std::string_view call, Command run) {
    const Result<Instance*> instance = world.resolve(entity, call);
    if (!instance) return instance.error();
    run(**instance);
    return {};
}

bool is_type(const InstancePool& pool, detail::TypeId type) {
    return pool.type.id.identical(type) || type == detail::TypeId::of<Entity>() || pool.type.id == type;
}

EBB_COLD Result<> hide_checked(detail::World& world, EntityHandle entity, HideMode mode) {
    return command(world, entity, "hide", [&](Instance& instance) {
        const detail::CostTimer timer(*instance.pool->core, instance.pool->core->counters.release_cost);
        hide_entity(instance, mode);
    });
}

void visit_pool(InstancePool& pool, std::uint64_t mark, const std::function<void(Entity&)>& visit) {
    const detail::Members& members = pool.members;
    for (std::size_t word = 0; word < members.words.size() && pool.shown != 0; ++word) {
        for (std::uint64_t left = members.words[word].shown; left != 0; left &= members.words[word].shown) {
            Entity& entity = *members.entities[word * 64 + static_cast<std::size_t>(std::countr_zero(left))];
            left &= left - 1;
            Instance& instance = *detail::EntityAccess::instance(entity);
            if (pool.world->handles.issued_since(instance.handle, mark)) continue;
            const detail::HookGuard guard(instance);
            visit(entity);
        }
    }
}

}  // namespace

EntityManager::EntityManager(Host& host, const EntityOptions& options)
    : world_(std::make_unique<detail::World>(host, *this, options)) {}

EntityManager::~EntityManager() { world_->shutdown(); }

Result<> EntityManager::add_group(Name name, const Profile& profile, std::size_t limit,
                                  const detail::EntityType* type) {
    return world_->add_group(name, profile, limit, type);
}

std::shared_ptr<InstancePool> EntityManager::open_pool(Name group, Name asset, const detail::EntityType& type) {
    return world_->open_pool(group, asset, type);
}

Result<> EntityManager::hide(EntityHandle entity, HideMode mode) {
    if (!world_->on_own_thread()) [[unlikely]]
        return hide_checked(*world_, entity, mode);
    Instance* const instance = world_->handles.find(entity);
    if (instance == nullptr || !instance->pool->core->fast()) [[unlikely]]
        return hide_checked(*world_, entity, mode);
    hide_entity(*instance, mode);
    return {};
}

void EntityManager::hide_all() {
    if (world_->check("hide_all")) hide_each(*world_, world_->handles.live());
}

Result<> EntityManager::hide_all(Name group) {
    const Result<detail::Group*> found = world_->find_group(group, "hide_all");
    if (!found) return found.error();
    std::vector<EntityHandle> handles = world_->handles.live();
    std::erase_if(handles, [&](EntityHandle handle) { return world_->handles.find(handle)->pool->group != *found; });
    hide_each(*world_, handles);
    return {};
}

Result<> EntityManager::attach(EntityHandle child, EntityHandle parent, Name socket, const Transform& offset) {
    const Result<Instance*> lower = world_->resolve(child, "attach, for the child");
    if (!lower) return lower.error();
    const Result<Instance*> upper = world_->resolve(parent, "attach, for the parent");
    if (!upper) return upper.error();
    return detail::attach(**lower, **upper, socket, offset);
}

Result<> EntityManager::detach(EntityHandle child) {
    return command(*world_, child, "detach", [](Instance& instance) { detail::detach(instance); });
}

Result<> EntityManager::hide_after(EntityHandle entity, Duration delay) {
    if (delay < Duration::zero())
        return detail::refuse(ErrorCode::invalid_argument, "hide_after: the delay is negative");
    return command(*world_, entity, "hide_after",
                   [&](Instance& instance) { world_->recycler.hide_after(instance, delay); });
}

Result<> EntityManager::hide_beyond(EntityHandle entity, float distance, std::optional<Vec3> origin) {
    if (!(distance >= 0))
        return detail::refuse(ErrorCode::invalid_argument, "hide_beyond: the distance is not 0 or more");
    return command(*world_, entity, "hide_beyond",
                   [&](Instance& instance) { world_->recycler.hide_beyond(instance, distance, origin); });
}

Result<> EntityManager::hide_when(EntityHandle entity, std::function<bool(Entity&)> predicate) {
    return command(*world_, entity, "hide_when",
                   [&](Instance& instance) { world_->recycler.hide_when(instance, std::move(predicate)); });
}

Result<> EntityManager::hide_on(EntityHandle entity, Signal signal) {
    return command(*world_, entity, "hide_on", [&](Instance& instance) { world_->recycler.hide_on(instance, signal); });
}

bool EntityManager::signal(EntityHandle entity, Signal signal) {
    Instance* const instance = world_->find(entity);
    return instance != nullptr && detail::AutoRecycler::signal(*instance, signal);
}

Result<> EntityManager::set_locked(EntityHandle entity, bool locked) {
    return command(*world_, entity, "set_locked",
                   [&](Instance& instance) { instance.pool->core->set_locked(entry_of(instance), locked); });
}

Result<> EntityManager::set_priority(EntityHandle entity, std::int32_t priority) {
    return command(*world_, entity, "set_priority", [&](Instance& instance) {
        world_->links_of(instance).priority = priority;
        if (instance.pool->profile.trim != Trim::idle_only)
            instance.pool->core->set_lane(entry_of(instance), priority, {});
    });
}

bool EntityManager::alive(EntityHandle entity) const { return world_->find(entity) != nullptr; }

bool EntityManager::loading(EntityHandle entity) const {
    const Instance* const instance = world_->find(entity);
    return instance != nullptr && instance->use != Use::shown;
}

Entity* EntityManager::get(EntityHandle entity, detail::TypeId type) const {
    const Instance* const instance = world_->find(entity);
    return instance != nullptr && instance->use == Use::shown && is_type(*instance->pool, type) ? instance->entity
                                                                                                : nullptr;
}

EntityHandle EntityManager::find(std::uint64_t id) const {
    const Instance* const instance = id != 0 && world_->check("find") ? world_->by_caller_id.find(id) : nullptr;
    return instance != nullptr ? instance->handle : EntityHandle();
}

EntityHandle EntityManager::parent(EntityHandle entity) const {
    const Instance* const instance = world_->find(entity);
    return instance != nullptr && parent_of(*instance) != nullptr ? parent_of(*instance)->handle : EntityHandle();
}

std::vector<EntityHandle> EntityManager::children(EntityHandle entity) const {
    std::vector<EntityHandle> handles;
    if (const Instance* const instance = world_->find(entity); instance != nullptr && instance->links != nullptr) {
        for (const detail::EntityLinks& child : instance->links->children) handles.push_back(child.instance->handle);
    }
    return handles;
}

std::optional<Transform> EntityManager::world_transform(EntityHandle entity) const {
    const Entity* const shown = get(entity);
    return shown != nullptr ? std::optional(shown->world_transform()) : std::nullopt;
}

ObjectId EntityManager::instance(EntityHandle entity) const {
    const Instance* const found = world_->find(entity);
    return found != nullptr ? found->id() : ObjectId();
}

std::size_t EntityManager::count() const noexcept { return world_->shown; }

std::size_t EntityManager::count(Name group) const {
    std::size_t shown = 0;
    if (const Result<detail::Group*> found = world_->find_group(group, "count")) {
        for (const InstancePool* const pool : (*found)->pools) shown += pool->shown;
    }
    return shown;
}

std::size_t EntityManager::loading_count() const noexcept { return world_->loading; }

void EntityManager::visit_entities(std::optional<Name> group, detail::TypeId type,
                                   const std::function<void(Entity&)>& visit) {
    if (!world_->check("for_each")) return;
    const std::uint64_t mark = world_->handles.serial();
    // By index, because the visitor may add pools.
    const auto visit_all = [&](const auto& pools) {
        for (std::size_t i = 0, count = pools.size(); i < count; ++i) {
            if (pools[i]->shown != 0 && is_type(*pools[i], type)) visit_pool(*pools[i], mark, visit);
        }
    };
    if (!group) return visit_all(world_->pools);
    if (const Result<detail::Group*> found = world_->find_group(*group, "for_each")) visit_all((*found)->pools);
}

Result<> EntityManager::configure(PoolConfig config) { return world_->configure(std::move(config)); }

WarmupTicket EntityManager::warm_up(WarmupPhase phase, ScopeId scope) {
    return world_->warmer.start_phase(phase, scope);
}

void EntityManager::set_busy(bool busy) {
    if (!world_->check("set_busy") || std::exchange(world_->busy, busy) == busy) return;
    for (const auto& pool : world_->pools) pool->apply_limits();
}

std::vector<EntityPoolStatus> EntityManager::pools() const {
    std::vector<EntityPoolStatus> rows;
    if (!world_->check("pools")) return rows;
    for (const auto& pool : world_->pools) {
        rows.push_back({pool->group_name, pool->asset, pool->type.id.name(), pool->objects, pool->profile,
                        pool->rule ? pool->rule->profile : "", pool->mount.string(), pool->shown, pool->loading,
                        pool->ever_scoped, pool->group->limit,
                        pool->rule ? pool->rule->phase : WarmupPhase::app_initialize,
                        pool->rule ? pool->rule->prewarm : 0});
    }
    return rows;
}

PoolStats EntityManager::stats() const {
    PoolStats sum;
    if (!world_->on_own_thread()) {
        detail::refuse_thread("EntityManager::stats");
        return sum;
    }
    for (const auto& pool : world_->pools) {
        const PoolStats one = pool->core->stats();
        for (const auto count : {&PoolStats::total, &PoolStats::active, &PoolStats::idle, &PoolStats::acquires,
                                 &PoolStats::releases, &PoolStats::hits, &PoolStats::misses, &PoolStats::peak_active,
                                 &PoolStats::peak_total, &PoolStats::creations, &PoolStats::destructions,
                                 &PoolStats::expansions, &PoolStats::exhaustions, &PoolStats::auto_recycles}) {
            sum.*count += one.*count;
        }
    }
    return sum;
}

Engine& EntityManager::engine() const noexcept { return *world_->engine; }

void EntityManager::update(const Tick& tick) { world_->update(tick); }

void EntityManager::shutdown() { world_->shutdown(); }

}  // namespace ebb
