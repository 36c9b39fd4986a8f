#include <ebb/diagnostics.hpp>

#include "core/attachment.hpp"
#include "core/hide.hpp"

namespace ebb {

using detail::guarded;
using detail::Instance;
using detail::Use;
using detail::World;

namespace {

/// Runs a command on a live entity, or refuses it.
template <class Command>
EBB_INLINE Result<> command(World& world, EntityHandle entity, std::string_view call, Command run) {
    Instance* const instance = world.find(entity);
    if (instance == nullptr) [[unlikely]]
        return world.refuse_handle(entity, call);
    guarded(world.core, [&] { run(*instance); });
    return {};
}

/// Null for a stale handle and, after a report, on another thread.
EBB_INLINE Instance* query(const World& world, EntityHandle entity) {
    if (world.core.on_own_thread()) [[likely]]
        return world.handles.find(entity);
    detail::refuse_thread("a query of EntityManager");
    return nullptr;
}

EBB_COLD Result<> refuse_timer(const World& world, EntityHandle entity, Duration delay) {
    if (delay < Duration::zero())
        return detail::refuse(ErrorCode::invalid_argument, "hide_after: the delay is negative");
    return world.refuse_handle(entity, "hide_after");
}

}  // namespace

EntityManager::EntityManager(Host& host, const EntityOptions& options)
    : world_(std::make_shared<World>(host, *this, options)) {
    world_->core.on_shutdown([weak = std::weak_ptr(world_)] {
        const auto world = weak.lock();
        if (!world) return false;
        const bool warming = world->warmer.cancel_all();
        return world->herald.catch_up() || warming;
    });
}

EntityManager::~EntityManager() {
    const detail::Guard guard(world_->core);
    world_->shut_down();
}

Result<> EntityManager::take_options(const EntityOptions& options) {
    if (Result<> usable = world_->check("adding EntityManager with options"); !usable) return usable;
    return guarded(world_->core, [&] { return world_->take_options(options); });
}

Result<> EntityManager::add_group(Name name, const Profile& profile, std::size_t limit, GroupOrder order,
                                  const detail::EntityType* type) {
    if (Result<> usable = world_->check("add_group"); !usable) return usable;
    Result<> added = world_->groups.add(name, profile, limit, order, type);
    if (added && type != nullptr)
        guarded(world_->core, [&] { world_->warmer.start_ruled_pools(world_->groups.find(name)); });
    return added;
}

AnySpawner EntityManager::open_pool(Name group, Name asset, const detail::EntityType& type) {
    const Result<> usable = world_->check("spawner");
    auto pool = usable ? guarded(world_->core, [&] { return world_->open_pool(group, asset, type); }) : usable.error();
    AnySpawner spawner;
    if (pool) {
        spawner.pool_ = std::move(*pool);
    } else {
        spawner.failure_ = std::make_shared<Error>(pool.error());
    }
    return spawner;
}

void EntityManager::hide_all() {
    if (world_->check("hide_all")) guarded(world_->core, [&] { detail::hide_all(*world_, nullptr); });
}

Result<> EntityManager::hide_all(Name group) {
    if (Result<> own = world_->core.check_thread("hide_all"); !own) return own;
    const Result<detail::Group*> found = world_->groups.find(group, "hide_all");
    if (!found) return found.error();
    guarded(world_->core, [&] { detail::hide_all(*world_, *found); });
    return {};
}

Result<> EntityManager::attach(EntityHandle child, EntityHandle parent, Name socket, const Transform& offset) {
    Instance* const lower = world_->find(child);
    if (lower == nullptr) return world_->refuse_handle(child, "attach, for the child");
    Instance* const upper = world_->find(parent);
    if (upper == nullptr) return world_->refuse_handle(parent, "attach, for the parent");
    return guarded(world_->core, [&] { return detail::attach(*lower, *upper, socket, offset); });
}

Result<> EntityManager::detach(EntityHandle child) {
    return command(*world_, child, "detach", [](Instance& instance) { detail::detach(instance); });
}

Result<> EntityManager::hide_after(EntityHandle entity, Duration delay) {
    World& world = *world_;
    Instance* const instance = world.find(entity);
    if (instance == nullptr || delay < Duration::zero()) [[unlikely]]
        return refuse_timer(world, entity, delay);
    if (instance->use == Use::loading) [[unlikely]] {
        instance->links()->pending->delay = delay;
        return {};
    }
    world.timers.cancel(*instance);
    if (delay != never) world.timers.set(*instance, world.host.game_time(), delay);
    return {};
}

Result<> EntityManager::hide_beyond(EntityHandle entity, float distance, std::optional<Vec3> origin) {
    if (!(distance >= 0))
        return detail::refuse(ErrorCode::invalid_argument, "hide_beyond: the distance is not 0 or more");
    return command(*world_, entity, "hide_beyond", [&](Instance& instance) {
        const detail::Hold hold(instance);
        if (!origin && instance.use != Use::preparing && (world_->loading == 0 || place_is_known(instance))) {
            origin = (instance.use == Use::shown ? instance.entity().world_transform() : world_pose(instance)).position;
        }
        if (instance.live()) world_->watcher.watch_range(instance, {distance, origin});
    });
}

Result<> EntityManager::hide_when(EntityHandle entity, std::function<bool(Entity&)> predicate) {
    if (!predicate) return detail::refuse(ErrorCode::invalid_argument, "hide_when: the predicate is empty");
    return command(*world_, entity, "hide_when",
                   [&](Instance& instance) { world_->watcher.watch_predicate(instance, std::move(predicate)); });
}

Result<> EntityManager::hide_on(EntityHandle entity, Signal signal) {
    return command(*world_, entity, "hide_on", [&](Instance& instance) { detail::Watcher::listen(instance, signal); });
}

bool EntityManager::signal(EntityHandle entity, Signal signal) {
    Instance* const instance = query(*world_, entity);
    if (instance == nullptr || !detail::Watcher::listens(*instance, signal)) return false;
    instance->pool().objects.count_auto_recycle();
    guarded(world_->core, [&] { hide_entity(*instance, HideMode::recycle); });
    return true;
}

Result<> EntityManager::set_locked(EntityHandle entity, bool locked) {
    return command(*world_, entity, "set_locked", [&](Instance& instance) {
        instance.pool().objects.view().set_locked(instance.id(), locked).value();
    });
}

Result<> EntityManager::set_priority(EntityHandle entity, std::int32_t priority) {
    return command(*world_, entity, "set_priority",
                   [&](Instance& instance) { instance.pool().set_priority(instance, priority); });
}

bool EntityManager::alive(EntityHandle entity) const { return query(*world_, entity) != nullptr; }

bool EntityManager::loading(EntityHandle entity) const {
    const Instance* const instance = query(*world_, entity);
    return instance != nullptr && instance->use != Use::shown;
}

Entity* EntityManager::get(EntityHandle entity, const detail::Query* wanted) const {
    const Instance* const instance = query(*world_, entity);
    if (instance == nullptr || instance->use != Use::shown) return nullptr;
    Entity& shown = instance->entity();
    return instance->pool().answers(wanted, shown) ? &shown : nullptr;
}

EntityHandle EntityManager::find(std::uint64_t id) const {
    const detail::Links* const links = id != 0 && world_->check("find") ? world_->by_caller_id.find(id) : nullptr;
    return links != nullptr ? world_->handles.handle_of(*links->instance) : EntityHandle();
}

EntityHandle EntityManager::parent(EntityHandle entity) const {
    const Instance* const instance = query(*world_, entity);
    const Instance* const above = instance != nullptr ? parent_of(*instance) : nullptr;
    return above != nullptr ? world_->handles.handle_of(*above) : EntityHandle();
}

std::vector<EntityHandle> EntityManager::children(EntityHandle entity) const {
    std::vector<EntityHandle> handles;
    if (const Instance* const instance = query(*world_, entity); instance != nullptr && instance->links() != nullptr) {
        for (const detail::Links& child : instance->links()->children)
            handles.push_back(world_->handles.handle_of(*child.instance));
    }
    return handles;
}

std::optional<Transform> EntityManager::world_transform(EntityHandle entity) const {
    const Entity* const shown = get(entity);
    return shown != nullptr ? std::optional(shown->world_transform()) : std::nullopt;
}

ObjectId EntityManager::instance(EntityHandle entity) const {
    const Instance* const found = query(*world_, entity);
    return found != nullptr ? found->id() : ObjectId();
}

std::size_t EntityManager::count() const noexcept { return world_->passes.shown(); }

std::size_t EntityManager::count(Name group) const {
    if (!world_->core.check_thread("count")) return 0;
    const Result<detail::Group*> found = world_->groups.find(group, "count");
    return found ? world_->passes.shown(**found) : 0;
}

std::size_t EntityManager::loading_count() const noexcept { return world_->loading; }

Result<> EntityManager::configure(PoolConfig config) {
    World& world = *world_;
    if (Result<> usable = world.check("configure"); !usable) return usable;
    if (Result<> valid = world.rules.replace(std::move(config)); !valid) return valid;
    guarded(world.core, [&] {
        world.renewal.renew(world.pools.apply_rules());
        for (const auto& pool : world.pools.wanted_pools()) world.warmer.start_automatic(pool);
        world.warmer.start_ruled_pools();
        world.rules.warn_of_unmatched(world.resources.manager());
    });
    return {};
}

WarmupTicket EntityManager::warm_up(WarmupPhase phase, ScopeId scope) {
    if (!world_->check("warm_up")) return {};
    return guarded(world_->core, [&] { return world_->warmer.start_phase(phase, scope); });
}

void EntityManager::set_busy(bool busy) {
    if (world_->check("set_busy")) world_->pools.set_busy(busy);
}

std::vector<EntityPoolStatus> EntityManager::pools() const {
    std::vector<EntityPoolStatus> rows;
    if (!world_->check("pools")) return rows;
    for (const detail::PoolRecord& record : world_->pools.records()) rows.push_back(world_->pools.status(record));
    return rows;
}

PoolStats EntityManager::stats() const {
    PoolStats sum;
    if (!world_->core.check_thread("EntityManager::stats")) return sum;
    for (const detail::PoolRecord& record : world_->pools.records()) {
        const PoolStats one = record.open ? record.open->objects.view().stats() : record.history.stats(0, 0);
        for (const auto count : {&PoolStats::total, &PoolStats::active, &PoolStats::idle, &PoolStats::acquires,
                                 &PoolStats::releases, &PoolStats::hits, &PoolStats::misses, &PoolStats::peak_active,
                                 &PoolStats::peak_total, &PoolStats::creations, &PoolStats::destructions,
                                 &PoolStats::expansions, &PoolStats::exhaustions, &PoolStats::auto_recycles}) {
            sum.*count += one.*count;
        }
    }
    return sum;
}

Engine& EntityManager::engine() const noexcept { return world_->engine.lend_engine(); }

void EntityManager::update(const Tick& tick) { world_->update(tick); }

void EntityManager::shutdown() { world_->shut_down(); }

}  // namespace ebb
