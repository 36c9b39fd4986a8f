#include "core/hide.hpp"

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

/// Such an entity gets no `on_hide`, which `Use::ended` says.
EBB_NOINLINE void abandon_show(World& world, Instance& instance, const Error* failure) {
    if (instance.links() != nullptr && instance.links()->pending) {
        --instance.pool().loading;
        --world.loading;
    }
    instance.use = Use::ended;
    announce_show(world, instance, failure != nullptr ? ShowOutcome::failed : ShowOutcome::cancelled, failure);
}

EBB_NOINLINE void announce_hide(World& world, const Instance& instance) {
    const InstancePool& pool = instance.pool();
    world.entity_hidden.post(
        {world.handles.handle_of(instance), caller_id(instance), pool.group.name, pool.record.asset});
}

EBB_NOINLINE void forget_links(World& world, Links& links) {
    if (links.map_key != 0) world.by_caller_id.erase(links);
    links.map_key = 0;
    if (std::exchange(links.listed_by_age, false)) unlink<ByAge>(links);
    Watcher::forget(links);
}

/// Whether no step of a hide has anything to call or to look up. `plain` tells the steps so.
EBB_INLINE bool hides_plainly(const World& world, const Seat& seat) {
    const InstancePool& pool = *seat.row.pool;
    constexpr unsigned busy =
        Instance::linked | Instance::timer_near | Instance::timer_far | Instance::one_shot | Instance::discard;
    if (!pool.plain || pool.type.hears_hide || pool.objects.sheds() || world.passes.running() ||
        world.entity_hidden.heard()) [[unlikely]]
        return false;
    if (seat.instance.use != Use::shown || !seat.instance.is(Instance::knows_pool_node, busy) ||
        LayerPool::held(seat.instance)) [[unlikely]]
        return false;
    return EntityAccess::node(seat.entity()).shares_flags;
}

/// The first half of a hide. The handle goes stale, and all that could still find the entity forgets it. No user code
/// runs. The instance is held until the second half.
template <bool plain>
EBB_INLINE void end_use(World& world, InstancePool& pool, const Seat& seat, const Error* failure) {
    Instance& instance = seat.instance;
    if (!plain) LayerPool::hold(instance);
    if (plain || instance.use == Use::shown) [[likely]] {
        instance.use = Use::hiding;
        world.passes.leave(pool, seat);
        if (!plain) world.passes.disturb(seat);
        if (!plain && world.entity_hidden.heard()) announce_hide(world, instance);
    } else {
        abandon_show(world, instance, failure);
    }
    if (!plain && pool.ordered) pool.group.order.remove(instance);
    if (!plain) world.timers.cancel(instance);
    if (!plain && instance.has(Instance::linked)) forget_links(world, *instance.links());
}

EBB_NOINLINE void put_to_sleep(World& world, Instance& instance) {
    if (instance.has(Instance::asleep)) return;
    if (!instance.has(Instance::engine_active)) {
        world.engine.call(instance, [](Engine& engine, NodeId node) { engine.set_active(node, true); });
    }
    instance.set(Instance::engine_active | Instance::asleep);
    world.core.call([&] { instance.entity().on_sleep(); });
}

template <bool plain>
EBB_INLINE void deactivate_and_park(World& world, InstancePool& pool, const Seat& seat) {
    Instance& instance = seat.instance;
    NodeState& state = EntityAccess::node(seat.entity());
    if (plain || pool.profile().activation == Activation::set_active) {
        if (plain || state.shares_flags) {
            state.active = false;
        } else if (instance.has(Instance::engine_active)) {
            world.engine.call(instance, [](Engine& engine, NodeId node) { engine.set_active(node, false); });
        }
        instance.set(Instance::engine_active, false);
    } else if (pool.profile().activation == Activation::sleep_wake) {
        put_to_sleep(world, instance);
    }
    if (plain || (state.shares_flags && instance.has(Instance::knows_pool_node))) {
        state.parked = true;
    } else {
        instance.set(Instance::knows_pool_node);
        world.engine.call(instance, [&pool](Engine& engine, NodeId node) { engine.park(node, pool.node); });
    }
}

/// The second half: the hooks run, and the instance goes back.
template <bool plain>
EBB_INLINE void finish_hide(World& world, InstancePool& pool, const Seat& seat) {
    Instance& instance = seat.instance;
    if (!plain && pool.type.hears_hide && instance.use == Use::hiding)
        world.core.call([&] { seat.entity().on_hide(); });
    if (plain || !instance.has(Instance::unready)) deactivate_and_park<plain>(world, pool, seat);
    instance.use = plain ? Use::none : Use::ended;
    plain ? pool.unspawn(seat) : let_go(seat);
}

/// Ends what of a use's Links runs user code. `parent` is the one to tell.
void loosen(World& world, Instance& instance, bool joined, Instance* parent) {
    Links& links = *instance.links();
    std::exchange(links.predicate, nullptr);
    if (const Ref<PendingShow> pending = std::move(links.pending)) {
        world.core.call([&] { world.resources.abandon(pending->ticket); });
    }
    if (!joined) return;
    std::optional<Hold> parent_hold;
    if (parent != nullptr) parent_hold.emplace(*parent);
    announce_detach(world, instance, parent);
}

/// Hides the descendants of an entity whose use has just ended. First every handle goes stale, so that no hook can
/// change the tree; then the hooks run, children first.
EBB_NOINLINE void hide_family(World& world, Instance& root) {
    Links& root_links = *root.links();
    const bool root_joined = root_links.joined;
    const EntityHandle root_parent = root_joined ? world.handles.handle_of(*root_links.parent) : EntityHandle();
    leave_parent(root_links);

    const std::size_t base = world.hiding.size();
    for (const Links& child : root_links.children) world.hiding.push_back(child.instance);
    for (std::size_t i = base; i < world.hiding.size(); ++i) {
        Instance& instance = *world.hiding[i];
        end_use<false>(world, instance.pool(), Seat(instance), nullptr);
        for (const Links& child : instance.links()->children) world.hiding.push_back(child.instance);
    }
    while (world.hiding.size() > base) {
        Instance& instance = *world.hiding.back();
        world.hiding.pop_back();
        Instance* const parent = instance.links()->parent;
        const bool joined = instance.links()->joined;
        leave_parent(*instance.links());
        loosen(world, instance, joined, parent);
        finish_hide<false>(world, instance.pool(), Seat(instance));
    }
    loosen(world, root, root_joined, world.handles.find(root_parent));
}

template <bool plain>
EBB_INLINE void hide_live(World& world, const Seat& seat, HideMode mode, const Error* failure) {
    InstancePool& pool = *seat.row.pool;
    if (mode != HideMode::recycle) [[unlikely]]
        seat.instance.set(mode == HideMode::discard ? Instance::discard : Instance::discard | Instance::discard_asset);
    end_use<plain>(world, pool, seat, failure);
    if (!plain && seat.instance.has(Instance::linked)) hide_family(world, seat.instance);
    finish_hide<plain>(world, pool, seat);
}

/// `EntityManager::hide`, past its early exit.
EBB_NOINLINE Result<> hide_by_handle(World& world, EntityHandle entity, HideMode mode) {
    Instance* const instance = world.find(entity);
    if (instance == nullptr) [[unlikely]]
        return world.refuse_handle(entity, "hide");
    guarded(world.core, [&] {
        const LayerPool& objects = instance->pool().objects;
        const CostTimer timer = objects.samples_costs() ? objects.time_unspawn() : CostTimer(nullptr);
        hide_entity(*instance, mode);
    });
    return {};
}

}  // namespace

void post_show_ended(World& world, const Instance& instance, ShowOutcome outcome, const Error* failure) {
    const InstancePool& pool = instance.pool();
    world.show_ended.post({world.handles.handle_of(instance), caller_id(instance), pool.group.name, pool.record.asset,
                           outcome, failure != nullptr ? std::optional(*failure) : std::nullopt});
}

void announce_detach(World& world, Instance& child, Instance* parent) {
    if (parent != nullptr) world.core.call([&] { parent->entity().on_child_detached(child.entity()); });
    if (child.use != Use::ended) world.core.call([&] { child.entity().on_detached(); });
}

EBB_NOINLINE void hide_entity(Instance& instance, HideMode mode, const Error* failure) {
    hide_live<false>(instance.pool().world, Seat(instance), mode, failure);
}

void fail_show(Instance& instance, HideMode mode, const Error& failure) {
    const InstancePool& pool = instance.pool();
    const bool unheard = instance.use != Use::shown && !pool.world.show_ended.heard();
    const std::string message = unheard ? fmt::format("show of {}: {}", pool.label(), failure.message()) : "";
    hide_entity(instance, mode, &failure);
    if (unheard) report(Severity::error, failure.code(), message);
}

void hide_each(World& world, std::span<const EntityHandle> handles) {
    for (const EntityHandle handle : handles) {
        if (Instance* const instance = world.handles.find(handle)) hide_entity(*instance, HideMode::recycle);
    }
}

void hide_all(World& world, const Group* group) {
    std::vector<Instance*> instances;
    const auto gather = [&instances](const Group& from) {
        for (const auto& [number, pool] : from.pools) {
            // The masks know only those that are shown, but spare a look at each idle instance.
            const std::size_t spawned = pool->objects.view().stats().active;
            if (spawned != 0) pool->chunks.list(instances, spawned == pool->shown ? &Row::shown : &Row::occupied);
        }
    };
    group != nullptr ? gather(*group) : void(std::ranges::for_each(world.groups.all(), gather));
    hide_each(world, world.handles.by_age(instances));
}

void hide_due(World& world) {
    {
        const Finally done([&] { world.timers.end_round(); });
        const Duration now = world.host.game_time();
        for (BudgetMeter budget(world.timer_budget); !budget.exhausted(); budget.spend()) {
            Instance* const instance = world.timers.take_due(now);
            if (instance == nullptr) break;
            const Seat seat(*instance);
            seat.row.pool->objects.count_auto_recycle();
            hides_plainly(world, seat) ? hide_live<true>(world, seat, HideMode::recycle, nullptr)
                                       : hide_entity(*instance, HideMode::recycle);
        }
    }
    world.watcher.check_each([&](Instance& instance) {
        const Hold hold(instance);
        bool due = false;
        world.core.call([&] { due = Watcher::is_due(instance); });
        if (!due || !instance.live()) return;
        instance.pool().objects.count_auto_recycle();
        hide_entity(instance, HideMode::recycle);
    });
}

void put_away(Instance& instance) {
    deactivate_and_park<false>(instance.pool().world, instance.pool(), Seat(instance));
}

void let_go(Instance& instance) { let_go(Seat(instance)); }

void discard_instance(Instance& instance) {
    World& world = instance.pool().world;
    const ObjectId asset = instance.has(Instance::discard_asset) ? LayerPool::held_by(instance) : ObjectId();
    instance.pool().objects.discard(instance);
    if (asset) world.core.call([&] { world.object_pools.collect({&asset, 1}); });
}

void recycle_slowly(Instance& instance) {
    if (instance.has(Instance::unready | Instance::one_shot | Instance::discard)) return discard_instance(instance);
    if (instance.links()->priority == 0) drop_links(instance);
    instance.pool().unspawn(Seat(instance));
}

}  // namespace ebb::detail

ebb::Result<> ebb::EntityManager::hide(EntityHandle entity, HideMode mode) {
    detail::World& world = *world_;
    const std::optional<detail::Seat> seat = world.seat_of(entity);
    if (!seat || mode != HideMode::recycle) [[unlikely]]
        return detail::hide_by_handle(world, entity, mode);
    if (!world.handles.is_current(seat->instance, entity) || seat->row.pool->objects.samples_costs() ||
        !detail::hides_plainly(world, *seat)) [[unlikely]]
        return detail::hide_by_handle(world, entity, mode);
    // No user code runs, so it needs no guard.
    detail::hide_live<true>(world, *seat, HideMode::recycle, nullptr);
    return {};
}
