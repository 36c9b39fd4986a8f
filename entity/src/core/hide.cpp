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
    world.herald.announce_abandoned(instance, failure);
}

EBB_NOINLINE void forget_links(World& world, Links& links) {
    if (links.map_key != 0) world.by_caller_id.erase(links);
    links.map_key = 0;
    if (std::exchange(links.listed_by_age, false)) unlink<ByAge>(links);
    Watcher::forget(links);
    links.borrowed_scale.reset();
    if (links.drift != nullptr) end_drift(links);
}

/// Whether no step of a hide has anything to call or to look up. `plain` tells the steps so.
EBB_INLINE bool hides_plainly(const World& world, const Seat& seat) {
    const InstancePool& pool = *seat.row.pool;
    constexpr unsigned busy =
        Instance::linked | Instance::timer_near | Instance::timer_far | Instance::one_shot | Instance::discard;
    if (!pool.plain || pool.type.hears_hide || pool.objects.sheds() || world.passes.running() ||
        !world.herald.notes_hides()) [[unlikely]]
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
        plain ? world.herald.note_hide(pool, seat) : world.herald.announce_hide(pool, seat);
        instance.use = Use::hiding;
        world.passes.leave(pool, seat);
        if (!plain) world.passes.disturb(seat);
    } else {
        abandon_show(world, instance, failure);
    }
    if (!plain && pool.ordered) pool.group.order.remove(instance);
    if (!plain) world.timers.cancel(instance);
    if (!plain && instance.has(Instance::linked)) forget_links(world, *instance.links());
}

EBB_NOINLINE void put_to_sleep(World& world, Instance& instance) {
    if (instance.has(Instance::asleep)) return;
    if (instance.pool().activation == Activation::sleep_wake && !instance.has(Instance::engine_active)) {
        world.engine.call(instance, [](Engine& engine, NodeId node) { engine.set_active(node, true); });
        instance.set(Instance::engine_active);
    }
    instance.set(Instance::asleep);
    world.core.call([&] { instance.entity().on_sleep(); });
}

template <bool plain>
EBB_INLINE void deactivate_and_park(World& world, InstancePool& pool, const Seat& seat) {
    Instance& instance = seat.instance;
    NodeState& state = EntityAccess::node(seat.entity());
    if (!plain && pool.type.hears_sleep) put_to_sleep(world, instance);
    if (plain || pool.activation == Activation::set_active) {
        if (plain || state.shares_flags) {
            state.active = false;
        } else if (instance.has(Instance::engine_active)) {
            world.engine.call(instance, [](Engine& engine, NodeId node) { engine.set_active(node, false); });
        }
        instance.set(Instance::engine_active, false);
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
    if (!links.conditions.empty()) Watcher::drop_conditions(links);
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

    // An entity whose use has ended is watched no more, so that hook is free, and a hide needs no memory.
    List<Links, Watched> ended;
    const auto end_children = [&](Links& of) {
        for (Links& child : of.children) {
            end_use<false>(world, child.instance->pool(), Seat(*child.instance), nullptr);
            ended.push_back(child);
        }
    };
    end_children(root_links);
    for (Links& each : ended) end_children(each);
    while (!ended.empty()) {
        Instance& instance = *ended.back().instance;
        ended.pop_back();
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

void hide_by_timers(World& world, BudgetMeter& shared_budget) {
    // A copy, which can stay in registers.
    BudgetMeter budget = shared_budget;
    const Finally done([&world] { world.core.call([&world] { world.timers.end_round(); }); });
    const Duration now = world.host.game_time();
    for (; !budget.exhausted(); budget.spend()) {
        Instance* const instance = world.timers.take_due(now);
        if (instance == nullptr) break;
        const Seat seat(*instance);
        seat.row.pool->objects.count_auto_recycle();
        hides_plainly(world, seat) ? hide_live<true>(world, seat, HideMode::recycle, nullptr)
                                   : hide_entity(*instance, HideMode::recycle);
    }
    shared_budget = budget;
}

void hide_by_conditions(World& world, BudgetMeter& budget) {
    world.watcher.check_each(budget, [&](Instance& instance) {
        const Hold hold(instance);
        bool due = false;
        world.core.call([&] { due = Watcher::is_due(instance); });
        if (!due || !instance.live()) return;
        budget.spend();
        instance.pool().objects.count_auto_recycle();
        hide_entity(instance, HideMode::recycle);
    });
}

}  // namespace

void announce_detach(World& world, Instance& child, Instance* parent) {
    if (parent != nullptr) world.core.call([&] { parent->entity().on_child_detached(child.entity()); });
    if (child.use != Use::ended) world.core.call([&] { child.entity().on_detached(); });
}

EBB_NOINLINE void hide_entity(Instance& instance, HideMode mode, const Error* failure) {
    World& world = instance.pool().world;
    if (world.drifts != 0 && instance.has(Instance::linked)) [[unlikely]] {
        // So that their hide hooks find them where they are.
        const Hold hold(instance);
        follow_parents_below(instance);
        if (!instance.live()) return;
    }
    hide_live<false>(world, Seat(instance), mode, failure);
}

void fail_show(Instance& instance, HideMode mode, const Error& failure) {
    const InstancePool& pool = instance.pool();
    const bool unheard = instance.use != Use::shown && !pool.world.herald.shows_are_heard();
    HostCore& core = pool.world.core;
    std::string message;
    if (unheard) core.call([&] { message = fmt::format("show of {}: {}", pool.label(), failure.message()); });
    hide_entity(instance, mode, &failure);
    if (!message.empty()) core.call([&] { report(Severity::error, failure.code(), message); });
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
    BudgetMeter budget(world.timer_budget);
    const bool conditions_first = world.watcher.takes_first_turn();
    if (conditions_first) hide_by_conditions(world, budget);
    hide_by_timers(world, budget);
    if (!conditions_first) hide_by_conditions(world, budget);
}

void put_away(Instance& instance) {
    deactivate_and_park<false>(instance.pool().world, instance.pool(), Seat(instance));
}

void let_go(Instance& instance) { let_go(Seat(instance)); }

void discard_instance(Instance& instance) {
    World& world = instance.pool().world;
    const ObjectId asset = instance.has(Instance::discard_asset) ? LayerPool::held_by(instance) : ObjectId();
    InstancePool& pool = instance.pool();
    const bool missed = !instance.has(Instance::unready | Instance::one_shot | Instance::discard_asset);
    ++pool.users;
    pool.objects.discard(instance);
    if (missed) world.warmer.refill_if_fixed(pool);
    --pool.users;
    if (asset) world.core.call([&] { world.object_pools.collect({&asset, 1}); });
}

void recycle_slowly(Instance& instance) {
    if (instance.has(Instance::unready | Instance::one_shot | Instance::discard)) return discard_instance(instance);
    if (instance.links()->priority == 0 && !instance.links()->usual_scale) drop_links(instance);
    recycle(Seat(instance));
}

void became_idle(InstancePool& pool) {
    pool.reconsider();
    if (pool.overridden()) pool.world.renewal.look_at(pool);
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
