#include <ebb/detail/cost_timer.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "attachment_tree.hpp"
#include "lifecycle.hpp"

namespace ebb::detail {
namespace {

EBB_INLINE SpawnContext context_of(const InstancePool& pool, const ShowOptions& options, EntityHandle parent) {
    return {pool.asset,       pool.group_name, parent,       options.position,
            options.rotation, options.owner,   options.team, pool.world->host.frame()};
}

EBB_INLINE void place(Instance& instance, const ShowOptions& options) {
    instance.entity->place({options.position, options.rotation, options.scale});
}

/// From here on the entity is shown.
EBB_INLINE void enter(InstancePool& pool, Instance& instance) {
    World& world = *pool.world;
    instance.use = Use::shown;
    pool.members.words[instance.member / 64].shown |= std::uint64_t{1} << (instance.member % 64);
    ++pool.shown;
    ++world.shown;
    if (pool.type.update != nullptr && !std::exchange(pool.updating, true)) world.updated_pools.push_back(&pool);
    if (world.show_listeners != 0) [[unlikely]]
        post_show_ended(instance, ShowOutcome::shown, nullptr);
}

/// Hides an entity whose show is left by an exception.
class ShowGuard {
public:
    explicit ShowGuard(Instance& instance) noexcept : instance_(instance) {}
    ShowGuard(const ShowGuard&) = delete;
    ShowGuard& operator=(const ShowGuard&) = delete;
    EBB_INLINE ~ShowGuard() {
        if (armed_) [[unlikely]]
            undo();
    }
    void dismiss() noexcept { armed_ = false; }

private:
    EBB_COLD void undo() const {
        const Error failure = Error::literal(ErrorCode::failed, "a hook threw an exception");
        if (instance_.live()) hide_entity(instance_, instance_.fate, &failure);
    }

    Instance& instance_;
    bool armed_ = true;
};

/// Each hook may end the use.
void reset(Instance& instance, const SpawnContext& context, const ShowOptions& options) {
    Entity& entity = *instance.entity;
    const Reset mode = instance.pool->profile.reset;
    if (mode == Reset::custom) return entity.on_reset(context);
    if (mode == Reset::full && instance.has_snapshot) instance.pool->world->engine->restore(instance.node);
    if (mode != Reset::transform_only) {
        if (instance.live()) entity.on_reset_physics();
        if (instance.live()) entity.on_reset_visuals();
        if (instance.live()) entity.on_reset_animation();
    }
    if (instance.live()) place(instance, options);
}

void activate(Instance& instance) {
    const Activation mode = instance.pool->profile.activation;
    if (mode != Activation::custom && !instance.engine_active) {
        instance.engine_active = true;
        instance.pool->world->engine->set_active(instance.node, true);
    }
    if (instance.live() && (mode == Activation::sleep_wake || instance.asleep)) {
        instance.asleep = false;
        instance.entity->on_wake();
    }
}

/// Takes an initialized instance from `loading` to `shown`, under any profile. The caller holds the guards.
void present(Instance& instance, const ShowOptions& options, std::byte* data, std::optional<Duration> delay) {
    InstancePool& pool = *instance.pool;
    World& world = *pool.world;
    const Instance* const parent = parent_of(instance);
    const SpawnContext context = context_of(pool, options, parent != nullptr ? parent->handle : EntityHandle());
    instance.use = Use::preparing;
    if (const Duration life = delay.value_or(pool.profile.auto_recycle_delay); life != never) {
        world.recycler.hide_after(instance, life);
    }
    reset(instance, context, options);
    if (!instance.live()) return;
    const NodeId above = parent_node(instance);
    const bool at_socket = above && world.engine->has_socket(above, instance.links->socket);
    world.engine->set_parent(instance.node, above, at_socket ? instance.links->socket : Name());
    if (instance.live()) activate(instance);
    if (!instance.live()) return;
    --pool.loading;
    --world.loading;
    enter(pool, instance);
    pool.type.show(*instance.entity, context, data);
    if (instance.links != nullptr) join_family(instance);
}

void on_loaded(World& world, EntityHandle handle, Result<AnyAsset> asset) {
    Instance* const instance = world.handles.find(handle);
    if (instance == nullptr) return;
    const HookGuard guard(*instance);
    ShowGuard on_throw(*instance);
    const Result<> made = asset ? instance->pool->initialize(*instance, std::move(*asset)) : asset.error();
    if (instance->live() && !made) {
        const bool cancelled = made.error().code() == ErrorCode::cancelled;
        hide_entity(*instance, HideMode::discard, cancelled ? nullptr : &made.error());
    } else if (instance->live()) {
        const Ref<PendingShow> pending = std::move(instance->links->pending);
        present(*instance, pending->options, pending->data->address, pending->delay);
    }
    on_throw.dismiss();
}

Result<> check_options(InstancePool& pool, const ShowOptions& options) {
    if (Result<> usable = pool.check("show"); !usable) return usable;
    World& world = *pool.world;
    if (options.scope && !world.resources.is_open(options.scope)) {
        return refuse(ErrorCode::closed,
                      fmt::format("show of {}: its scope is closed, or is another host's", pool.label()));
    }
    if (options.id != 0 && world.by_caller_id.find(options.id) != nullptr) {
        return refuse(ErrorCode::already_exists, fmt::format("show of {}: id {} is taken", pool.label(), options.id));
    }
    if (!options.parent) return {};
    const Result<Instance*> parent = world.resolve(options.parent, "show with a parent");
    return parent ? check_socket(**parent, options.socket) : parent.error();
}

/// From here on the entity is loading, and its handle works.
EntityHandle register_use(Instance& instance, const ShowOptions& options) {
    InstancePool& pool = *instance.pool;
    World& world = *pool.world;
    instance.use = Use::loading;
    instance.use_scope = options.scope;
    ++pool.loading;
    ++world.loading;
    if (options.scope) pool.note_scope(options.scope);
    if (options.id != 0) world.by_caller_id.insert(world.links_of(instance).caller_id = options.id, instance);
    if (options.parent) set_parent(instance, *world.handles.find(options.parent), options.socket);
    if (pool.profile.overflow == Overflow::recycle_oldest_active) {
        pool.by_age.push_back(world.links_of(instance));
        instance.links->listed_by_age = true;
    }
    return world.handles.issue(instance);
}

/// A spawned instance that is initialized, or that must wait for its asset.
Result<Instance*> obtain(InstancePool& pool, const ShowOptions& options, bool block) {
    if (PoolEntry* const idle = pool.core->spawn(Name())) return object_as<Instance>(idle);
    if (options.pooled_only) return Error::literal(ErrorCode::exhausted, "the pool has no idle instance");
    Result<Instance*> provided = pool.provide(options.scope);
    if (!provided) return provided;
    Instance& instance = **provided;
    const HookGuard guard(instance);
    // Until this succeeds, leaving gives the instance back.
    instance.use = Use::ended;
    if (instance.entity == nullptr) {
        Result<AnyAsset> asset = pool.loaded_asset();
        const bool missing = !*asset && !pool.asset.empty();
        if (missing && block)
            asset = pool.world->resources.load_any(pool.asset, {.scope = options.scope, .mount = pool.mount});
        if (!asset) return asset.error();
        if (!missing || block) {
            if (Result<> made = pool.initialize(instance, std::move(*asset)); !made) return made.error();
        }
    }
    // Making room and creating ran hooks, which may have taken the id, hidden the parent or closed the scope.
    if (Result<> still = check_options(pool, options); !still) {
        put_away(instance);
        return still.error();
    }
    instance.use = Use::none;
    return &instance;
}

Result<EntityHandle> show_in_general(InstancePool& pool, const ShowOptions& options, std::byte* data, bool block) {
    if (Result<> valid = check_options(pool, options); !valid) return valid.error();
    const Result<Instance*> obtained = obtain(pool, options, block);
    if (!obtained) return obtained.error();
    Instance& instance = **obtained;
    World& world = *pool.world;
    const HookGuard guard(instance);
    if (instance.entity != nullptr) {
        const EntityHandle handle = register_use(instance, options);
        ShowGuard on_throw(instance);
        present(instance, options, data, std::nullopt);
        on_throw.dismiss();
        return handle;
    }
    instance.use = Use::ended;
    Ref<PendingShow> pending = ReferencePool::acquire<PendingShow>();
    if (pending) pending->data = pool.type.hold_data(data);
    if (!pending || !pending->data)
        return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for a show");
    pending->options = options;
    world.links_of(instance).pending = std::move(pending);
    const EntityHandle handle = register_use(instance, options);
    ShowGuard on_throw(instance);
    const LoadTicket ticket = world.resources.load_any_async(
        pool.asset, {.priority = options.priority, .scope = options.scope, .mount = pool.mount},
        [&world, handle](Result<AnyAsset> asset) { on_loaded(world, handle, std::move(asset)); });
    on_throw.dismiss();
    if (instance.live()) instance.links->pending->ticket = ticket;
    return handle;
}

EBB_COLD Result<EntityHandle> show_checked(InstancePool& pool, const ShowOptions& options, std::byte* data,
                                           bool block) {
    if (Result<> usable = pool.check("show"); !usable) return usable.error();
    const CostTimer timer(*pool.core, pool.core->counters.acquire_cost);
    return show_in_general(pool, options, data, block);
}

}  // namespace

Result<EntityHandle> show_entity(InstancePool& pool, const ShowOptions& options, std::byte* data, bool block,
                                 bool linked) {
    if (pool.core == nullptr || !pool.core->fast()) [[unlikely]]
        return show_checked(pool, options, data, block);
    // Most shows reuse an instance and need no hook before on_show, so nothing can interrupt them.
    const bool simple = pool.plain && !linked && (!options.scope || options.scope == pool.last_scope);
    PoolEntry* const idle = simple ? pool.core->candidate(Name()) : nullptr;
    if (idle == nullptr || object_as<Instance>(idle)->asleep) [[unlikely]]
        return show_in_general(pool, options, data, block);

    Instance& instance = *object_as<Instance>(pool.core->spawn(*idle));
    pool.recently_hidden.take();
    const HookGuard guard(instance);
    ShowGuard on_throw(instance);
    const EntityHandle handle = pool.world->handles.issue(instance);
    instance.use_scope = options.scope;
    enter(pool, instance);
    place(instance, options);
    instance.engine_active = true;
    if (NodeState& state = EntityAccess::node(*instance.entity); state.shares_flags) {
        state.active = true;
        state.parked = false;
    } else {
        Engine& engine = *pool.world->engine;
        if (instance.live()) engine.set_parent(instance.node, {}, {});
        if (instance.live()) engine.set_active(instance.node, true);
    }
    if (instance.live()) pool.type.show(*instance.entity, context_of(pool, options, {}), data);
    on_throw.dismiss();
    return handle;
}

void post_show_ended(Instance& instance, ShowOutcome outcome, const Error* failure) {
    const InstancePool& pool = *instance.pool;
    pool.world->events.post(ShowEnded{instance.handle, instance.links != nullptr ? instance.links->caller_id : 0,
                                      pool.group_name, pool.asset, outcome,
                                      failure != nullptr ? std::optional(*failure) : std::nullopt});
}

}  // namespace ebb::detail
