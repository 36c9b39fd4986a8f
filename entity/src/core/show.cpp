#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "core/attachment.hpp"
#include "core/creation.hpp"
#include "core/hide.hpp"
#include "policy/overflow.hpp"

namespace ebb::detail {
namespace {

EBB_COLD void undo_show(Instance& instance) {
    if (instance.live()) fail_show(instance, HideMode::recycle, hook_threw());
}

/// Whether a show goes on after user code, which `returned` or threw, and which may have hidden the entity.
EBB_INLINE bool goes_on(Instance& instance, bool returned) {
    if (!returned) [[unlikely]]
        undo_show(instance);
    return instance.live();
}

EBB_INLINE EntityHandle parent_handle(const World& world, const Instance& instance) {
    if (!instance.has(Instance::linked) || parent_of(instance) == nullptr) [[likely]]
        return {};
    return world.handles.handle_of(*parent_of(instance));
}

EBB_INLINE bool waits_for_parent(const Instance& instance) {
    const Instance* const parent = parent_of(instance);
    return parent != nullptr && parent->use != Use::shown;
}

/// The caller has just written its options, in pieces of any size. A load that spans two of them would wait until every
/// earlier store has reached the cache, so these read one number at a time.
EBB_INLINE Vec3 just_written(const volatile Vec3& value) { return {value.x, value.y, value.z}; }
EBB_INLINE Quat just_written(const volatile Quat& value) { return {value.x, value.y, value.z, value.w}; }

// The steps from `preparing` to `shown`. Each returns whether the show goes on, and leaves early if it has nobody to
// call. `plain` says that `shows_plainly` has answered that for all of them at once.

EBB_INLINE bool shows_plainly(const World& world, const InstancePool& pool, const Seat& idle, ScopeId scope) {
    if (!pool.plain || !pool.in_passes || world.herald.posts_shows() || idle.instance.has(Instance::linked))
        [[unlikely]]
        return false;
    if (scope && (scope != pool.last_scope || !ScopeBook::is_listed(idle, scope))) [[unlikely]]
        return false;
    const NodeState& state = EntityAccess::node(idle.entity());
    return state.shares_transform && state.shares_flags;
}

template <bool plain>
EBB_INLINE bool place(World& world, Instance& instance, NodeState& state, const ShowOptions& options) {
    state.local = {just_written(options.position), just_written(options.rotation), just_written(options.scale)};
    if (!plain && instance.has(Instance::linked) && instance.links()->usual_scale) [[unlikely]] {
        if (options.scale == Transform().scale) state.local.scale = usual_scale(instance);
    }
    if (plain || state.shares_transform) return true;
    return goes_on(instance,
                   world.engine.call(instance, [&](Engine& engine, NodeId node) { engine.place(node, state.local); }));
}

EBB_NOINLINE bool reset_with_hooks(World& world, Instance& instance, const ShowOptions& options) {
    const InstancePool& pool = instance.pool();
    Entity& entity = instance.entity();
    const Reset mode = pool.reset;
    const auto step = [&](auto code) { return goes_on(instance, world.core.call(code)); };
    const auto last_hook = [&] { entity.on_reset(pool.source.context(options, parent_handle(world, instance))); };
    if (mode == Reset::full && instance.has(Instance::has_snapshot)) {
        if (!goes_on(instance, world.engine.call(instance, [](Engine& engine, NodeId node) { engine.restore(node); })))
            return false;
    }
    if (pool.type.hears_part_resets &&
        !(step([&] { entity.on_reset_physics(); }) && step([&] { entity.on_reset_visuals(); }) &&
          step([&] { entity.on_reset_animation(); }))) {
        return false;
    }
    if (mode != Reset::custom)
        return place<false>(world, instance, EntityAccess::node(entity), options) && step(last_hook);

    // The hook is not told of the scale. So one that a show asks for is set after it, and taken back before the next.
    const Vec3 unscaled = Transform().scale;
    if (instance.has(Instance::scaled) && !step([&] { entity.set_scale(usual_scale(instance)); })) return false;
    instance.set(Instance::scaled, options.scale != unscaled);
    return step(last_hook) && (options.scale == unscaled || step([&] { entity.set_scale(options.scale); }));
}

template <bool plain>
EBB_INLINE bool reset(World& world, const InstancePool& pool, Instance& instance, NodeState& state,
                      const ShowOptions& options) {
    if (!plain && pool.resets) return reset_with_hooks(world, instance, options);
    return place<plain>(world, instance, state, options);
}

EBB_NOINLINE bool move_in_engine(World& world, Instance& instance) {
    Instance* const parent = parent_of(instance);
    if (parent == nullptr || parent->use != Use::shown) return goes_on(instance, set_engine_parent(instance, {}, {}));
    const Hold hold(*parent);
    const Name socket = instance.links()->socket;
    bool known = false;
    const auto ask = [&](const Engine& engine, NodeId node) { known = engine.has_socket(node, socket); };
    if (!socket.empty() && !goes_on(instance, world.engine.call(*parent, ask))) return false;
    const NodeId above = parent_of(instance) == parent ? parent->node() : NodeId();
    return goes_on(instance, set_engine_parent(instance, above, known ? socket : Name()));
}

template <bool plain>
EBB_INLINE bool leave_pool_node(World& world, Instance& instance, NodeState& state) {
    if (!plain && (!state.shares_flags || parent_of(instance) != nullptr)) return move_in_engine(world, instance);
    state.parked = false;
    return true;
}

template <bool plain>
EBB_INLINE bool activate(World& world, const InstancePool& pool, Instance& instance, NodeState& state) {
    if (plain || (pool.activation != Activation::custom && !instance.has(Instance::engine_active))) {
        instance.set(Instance::engine_active);
        const auto tell = [](Engine& engine, NodeId node) { engine.set_active(node, true); };
        if (plain || state.shares_flags) {
            state.active = true;
        } else if (!goes_on(instance, world.engine.call(instance, tell))) {
            return false;
        }
    }
    if (plain || (!pool.type.hears_wake && !pool.type.hears_sleep)) return true;
    instance.set(Instance::asleep, false);
    return goes_on(instance, world.core.call([&] { instance.entity().on_wake(); }));
}

/// Takes a held, initialized instance from `loading` to `shown`.
template <bool plain>
EBB_INLINE void present(World& world, InstancePool& pool, const Seat& seat, const ShowOptions& options, std::byte* data,
                        Duration life) {
    Instance& instance = seat.instance;
    Entity& entity = seat.entity();
    NodeState& state = EntityAccess::node(entity);
    if (!plain) instance.use = Use::preparing;
    if (!plain && life != never && !world.core.call([&] { world.timers.set(instance, world.host.game_time(), life); }))
        return undo_show(instance);
    if (!reset<plain>(world, pool, instance, state, options) || !leave_pool_node<plain>(world, instance, state) ||
        !activate<plain>(world, pool, instance, state)) {
        return;
    }
    if (!plain && waits_for_parent(instance) && !goes_on(instance, drift_if_parent_loads(instance))) return;
    if (!plain && !pool.in_passes) world.passes.list(pool);
    world.passes.enter(pool, seat);
    if (!plain && pool.ordered) ShowOrder::mark_shown(instance);
    instance.use = Use::shown;
    if (!plain) world.herald.announce_show(instance);
    const EntityHandle parent = plain ? EntityHandle() : parent_handle(world, instance);
    if (!world.core.call([&] { pool.type.show(entity, pool.source, options, parent, data); })) [[unlikely]]
        return undo_show(instance);
    if (!plain && instance.has(Instance::linked)) join_family(instance);
}

/// A detach while it loaded could not know of the scale that `on_create` would leave.
void complete_borrowed_scale(Instance& instance, ShowOptions& options) {
    std::optional<BorrowedScale>& borrowed = instance.links()->borrowed_scale;
    if (!borrowed || borrowed->own != Transform().scale || borrowed->now != options.scale) return;
    options.scale = options.scale * usual_scale(instance);
    borrowed = {options.scale, usual_scale(instance)};
}

EBB_NOINLINE void request_asset(InstancePool& pool, Instance& instance, const ShowOptions& options);

void on_loaded(World& world, EntityHandle handle, Result<AnyAsset> asset) {
    Instance* const instance = world.handles.find(handle);
    if (instance == nullptr) return;
    InstancePool& pool = instance->pool();
    const Hold hold(*instance);
    const bool cancelled = !asset && asset.error().code() == ErrorCode::cancelled;
    if (const PendingShow& waiting = *pending_show(*instance); waiting.mount != pool.policy().mount && !cancelled)
        return request_asset(pool, *instance, ShowOptions(waiting.options));
    Result<> made = Error::literal(ErrorCode::out_of_memory, "there is no memory for an instance");
    world.core.call([&] { made = asset ? initialize(*instance, std::move(*asset)) : asset.error(); });
    if (!instance->live()) {
        if (made) put_away(*instance);
    } else if (made) {
        const Ref<PendingShow> pending = std::move(instance->links()->pending);
        --pool.loading;
        --world.loading;
        complete_borrowed_scale(*instance, pending->options);
        present<false>(world, pool, Seat(*instance), pending->options, pending->data->address,
                       pending->delay.value_or(pool.profile().auto_recycle_delay));
    } else if (made.error().code() == ErrorCode::cancelled) {
        hide_entity(*instance, HideMode::discard);
    } else {
        fail_show(*instance, HideMode::discard, made.error());
    }
}

/// The entity is held and loading. The load may end, or a hook hide the entity, before this returns.
EBB_NOINLINE void request_asset(InstancePool& pool, Instance& instance, const ShowOptions& options) {
    World& world = pool.world;
    pending_show(instance)->mount = pool.policy().mount;
    using Limits = std::numeric_limits<std::int32_t>;
    const auto priority = static_cast<std::int32_t>(std::clamp<std::int64_t>(
        std::int64_t{pool.profile().priority} + options.priority, Limits::min(), Limits::max()));
    LoadTicket ticket;
    const bool returned = world.core.call([&] {
        ticket = world.resources.manager().load_any_async(
            pool.record.asset, {.priority = priority, .scope = options.scope, .mount = pool.policy().mount},
            [&world, handle = world.handles.handle_of(instance)](Result<AnyAsset> asset) {
                on_loaded(world, handle, std::move(asset));
            });
    });
    if (instance.use != Use::loading) {
        world.core.call([&] { world.resources.abandon(ticket); });
    } else if (ResourceSeam::accepted(ticket)) {
        instance.links()->pending->ticket = ticket;
    } else {
        fail_show(
            instance, HideMode::discard,
            returned ? Error::literal(ErrorCode::invalid_state, "the load of its asset was refused") : hook_threw());
    }
}

/// Nothing that it has passed can change before the caller runs user code again.
EBB_NOINLINE Result<> check_options(InstancePool& pool, const ShowOptions& options) {
    World& world = pool.world;
    if (Result<> usable = world.check("show"); !usable) return usable;
    if (Instance* const parent = world.handles.find(options.parent)) {
        if (Result<> known = check_socket(*parent, options.socket); !known) return known;
    }
    if (pool.objects.closed()) return pool.objects.check("show");
    if (options.scope && options.scope != pool.last_scope && !world.resources.is_open(options.scope)) {
        return refuse(ErrorCode::closed,
                      fmt::format("show of {}: its scope is closed, or is another host's", pool.label()));
    }
    if (options.id != 0 && world.by_caller_id.find(options.id) != nullptr) {
        return refuse(ErrorCode::already_exists, fmt::format("show of {}: id {} is taken", pool.label(), options.id));
    }
    if (options.parent && world.handles.find(options.parent) == nullptr) {
        return world.refuse_handle(options.parent, "show with a parent");
    }
    return {};
}

/// Initializes a new, held instance if its asset is at hand or `block` is set. Otherwise `pending` keeps the show.
Result<> initialize_or_wait(Instance& instance, const ShowOptions& options, std::byte* data, bool block,
                            Ref<PendingShow>& pending) {
    InstancePool& pool = instance.pool();
    World& world = pool.world;
    Result<AnyAsset> asset = hook_threw();
    world.core.call([&] {
        AnyAsset loaded = world.pools.loaded_asset(pool);
        const bool loads = block && !loaded && !pool.record.asset.empty();
        asset = loads ? world.resources.manager().load_any(pool.record.asset,
                                                           {.scope = options.scope, .mount = pool.policy().mount})
                      : Result<AnyAsset>(std::move(loaded));
    });
    if (!asset) return asset.error();
    if (*asset || pool.record.asset.empty()) return initialize(instance, std::move(*asset));

    pending = ReferencePool::acquire<PendingShow>();
    if (pending && !world.core.call([&] { pending->data = pool.type.hold_data(data); })) return hook_threw();
    if (!pending || !pending->data)
        return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for a show");
    pending->options = options;
    return {};
}

/// A spawned instance for a show that found none idle. It is initialized, or else has a pending show.
EBB_NOINLINE Result<Instance*> obtain(InstancePool& pool, const ShowOptions& options, std::byte* data, bool block) {
    pool.objects.count_miss();
    // User code may drop the last spawner and tick, which would retire a pool that is still empty.
    ++pool.users;
    const Finally done([&pool] { --pool.users; });
    pool.world.warmer.refill_if_fixed(pool);
    if (options.pooled_only) return Error::literal(ErrorCode::exhausted, "the pool has no idle instance");
    Result<Instance*> provided = provide_instance(pool, options.scope);
    if (!provided) return provided;
    Instance& instance = **provided;
    const Hold hold(instance);
    // Until this succeeds, leaving gives the instance back.
    instance.use = Use::ended;
    if (pool.world.core.threw()) return hook_threw();
    Ref<PendingShow> pending;
    if (instance.has(Instance::unready)) {
        if (Result<> begun = initialize_or_wait(instance, options, data, block, pending); !begun) return begun.error();
    }
    // Making room and creating ran hooks, which may have taken the id, hidden the parent or closed the scope.
    if (Result<> still = check_options(pool, options); !still) {
        if (!pending) put_away(instance);
        return still.error();
    }
    if (pending) links_of(instance).pending = std::move(pending);
    instance.use = Use::none;
    return provided;
}

/// Gets all the memory that a use's Links will need.
EBB_NOINLINE void make_links(World& world, Instance& instance, const ShowOptions& options) {
    Links& links = links_of(instance);
    if (options.parent) links_of(*world.handles.find(options.parent));
    if (options.id == 0) return;
    Finally undo([&links] { links.map_key = 0; });
    world.by_caller_id.insert(options.id, links);
    undo.dismiss();
}

/// From here on the entity is loading, and its handle works. No user code runs.
template <bool plain>
EBB_INLINE EntityHandle begin_use(World& world, InstancePool& pool, const Seat& seat, const ShowOptions& options,
                                  bool linked) {
    Instance& instance = seat.instance;
    if (!plain) {
        // These may find no memory. Until they have passed, leaving gives the instance back.
        instance.use = Use::ended;
        if (options.scope && !ScopeBook::is_listed(seat, options.scope)) world.scopes.list(instance, options.scope);
        if (pool.ordered) pool.group.order.make_room();
        if (linked || pool.lists_by_age()) make_links(world, instance, options);
        if (options.scope) pool.last_scope = options.scope;
    }
    instance.serial = plain ? world.handles.next_serial() : world.herald.next_serial();
    const EntityHandle handle = world.handles.handle_of(seat);
    instance.set(Instance::in_scope, static_cast<bool>(options.scope));
    if (!plain && pool.ordered) pool.group.order.add(instance, pool.type.update_one);
    if (!plain) instance.use = Use::loading;
    if (!plain) pool.list_by_age(instance);
    if (linked && options.parent) set_parent(instance, *world.handles.find(options.parent), options.socket);
    return handle;
}

/// The second half of a show, from a spawned instance on.
template <bool plain>
EBB_INLINE EntityHandle use_instance(World& world, InstancePool& pool, const Seat& seat, const ShowOptions& options,
                                     std::byte* data, bool linked) {
    const Hold hold(seat.instance);
    const EntityHandle handle = begin_use<plain>(world, pool, seat, options, linked);
    if (!plain && seat.instance.has(Instance::unready)) {
        ++pool.loading;
        ++world.loading;
        request_asset(pool, seat.instance, options);
    } else {
        present<plain>(world, pool, seat, options, data, pool.profile().auto_recycle_delay);
    }
    return handle;
}

/// The whole of a show, on the right thread and in an open pool.
EBB_NOINLINE Result<EntityHandle> show_entity(InstancePool& pool, const ShowOptions& options, std::byte* data,
                                              bool block) {
    World& world = pool.world;
    const bool linked = options.parent || options.id != 0;
    const auto fail = [&world](const Error& error) {
        // A failure takes a serial too, so that the capacity of one pool shifts no other entity's.
        world.herald.next_serial();
        return error;
    };
    return guarded(world.core, [&]() -> Result<EntityHandle> {
        if (pool.overridden()) [[unlikely]]
            world.renewal.look_at(pool);
        if (linked || world.closed || (options.scope && options.scope != pool.last_scope)) {
            if (const Result<> valid = check_options(pool, options); !valid) return fail(valid.error());
        }
        Instance* instance = pool.spawn_idle();
        if (instance == nullptr) [[unlikely]] {
            const Result<Instance*> obtained = obtain(pool, options, data, block);
            if (!obtained) return fail(obtained.error());
            instance = *obtained;
        }
        const EntityHandle handle = use_instance<false>(world, pool, Seat(*instance), options, data, linked);
        // The caller will get an exception, and no handle.
        if (world.core.threw() && world.handles.find(handle) != nullptr) undo_show(*instance);
        return handle;
    });
}

}  // namespace
}  // namespace ebb::detail

ebb::Result<ebb::EntityHandle> ebb::AnySpawner::show(const ShowOptions& options, std::byte* data, bool block,
                                                     bool linked) const {
    if (!pool_ || !pool_->objects.fast()) [[unlikely]]
        return show_checked(options, data, block);
    detail::InstancePool& pool = *pool_;
    detail::World& world = pool.world;
    detail::Instance* const idle = linked ? nullptr : pool.next_idle();
    if (idle == nullptr) [[unlikely]]
        return detail::show_entity(pool, options, data, block);
    const detail::Seat seat(*idle);
    if (!detail::shows_plainly(world, pool, seat, options.scope)) [[unlikely]]
        return detail::show_entity(pool, options, data, block);
    pool.spawn_next(*idle);
    detail::Guard guard(world.core);
    const EntityHandle handle = detail::use_instance<true>(world, pool, seat, options, data, false);
    guard.end();
    return handle;
}

ebb::Result<ebb::EntityHandle> ebb::AnySpawner::show_checked(const ShowOptions& options, std::byte* data,
                                                             bool block) const {
    if (Result<> usable = check("show"); !usable) return usable.error();
    // A hook may drop this spawner.
    const std::shared_ptr<detail::InstancePool> pool = pool_;
    const detail::CostTimer timer = pool->objects.time_spawn();
    return detail::show_entity(*pool, options, data, block);
}
