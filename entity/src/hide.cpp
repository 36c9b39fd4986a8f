#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "attachment_tree.hpp"
#include "lifecycle.hpp"

namespace ebb::detail {
namespace {

EBB_COLD void post_hidden(Instance& instance) {
    const InstancePool& pool = *instance.pool;
    pool.world->events.post(EntityHidden{instance.handle, instance.links != nullptr ? instance.links->caller_id : 0,
                                         pool.group_name, pool.asset});
}

/// The handle goes stale, and passes stop seeing the entity. No user code runs.
EBB_INLINE void leave(Instance& instance) {
    InstancePool& pool = *instance.pool;
    World& world = *pool.world;
    const std::uint64_t others = ~(std::uint64_t{1} << (instance.member % 64));
    Members::Word& word = pool.members.words[instance.member / 64];
    word.shown &= others;
    word.due &= others;
    --pool.shown;
    --world.shown;
    world.pass.disturbed = true;
    instance.use = Use::hiding;
    if (world.hide_listeners != 0) [[unlikely]]
        post_hidden(instance);
}

EBB_INLINE void deactivate_and_park(Instance& instance) {
    InstancePool& pool = *instance.pool;
    Engine& engine = *pool.world->engine;
    const Activation mode = pool.profile.activation;
    if (mode == Activation::set_active) [[likely]] {
        if (NodeState& state = EntityAccess::node(*instance.entity); state.shares_flags) {
            instance.engine_active = state.active = false;
            state.parked = true;
            return;
        }
        if (instance.engine_active && instance.node) engine.set_active(instance.node, false);
        instance.engine_active = false;
    } else if (mode == Activation::sleep_wake && !instance.asleep) {
        if (!instance.engine_active && instance.node) engine.set_active(instance.node, true);
        instance.engine_active = true;
        instance.asleep = true;
        const Finally park([&] {
            if (instance.node) engine.park(instance.node, pool.node);
        });
        instance.entity->on_sleep();
        return;
    }
    if (instance.node) engine.park(instance.node, pool.node);
}

/// Drops what was tied to the use, but for its place in the tree and what can run user code.
void forget_use(World& world, EntityLinks& links) {
    if (links.caller_id != 0) world.by_caller_id.erase(std::exchange(links.caller_id, 0));
    if (std::exchange(links.listed_by_age, false)) unlink<ByAge>(links);
    world.recycler.forget(links);
}

/// Hides an entity with a parent, children or a show in progress. First every handle in the subtree goes stale, so that
/// no hook can change it; then the hooks run, children first.
class SubtreeHide {
public:
    SubtreeHide(Instance& root, const Error* failure)
        : world_(*root.pool->world), root_(root), base_(world_.hiding.size()) {
        if (const Instance* const parent = parent_of(root); parent != nullptr && root.links->joined) {
            root_parent_ = parent->handle;
        }
        if (root.links != nullptr) unlink_from_parent(*root.links);
        world_.hiding.push_back(&root);
        for (std::size_t i = base_; i < world_.hiding.size(); ++i) {
            Instance& instance = *world_.hiding[i];
            PoolCore::enter_hook(entry_of(instance));
            if (instance.use == Use::shown) {
                leave(instance);
            } else {
                abandon_show(instance, i == base_ ? failure : nullptr);
            }
            if (instance.links == nullptr) continue;
            forget_use(world_, *instance.links);
            for (EntityLinks& child : instance.links->children) world_.hiding.push_back(child.instance);
        }
    }

    void run() {
        // If a hook throws, the rest are still hidden.
        Finally resume([this] { run(); });
        while (world_.hiding.size() > base_) {
            Instance& instance = *world_.hiding.back();
            world_.hiding.pop_back();
            finish(instance);
        }
        resume.dismiss();
    }

private:
    /// Such an entity gets no `on_hide`, which `Use::ended` tells `finish`.
    void abandon_show(Instance& instance, const Error* failure) {
        --instance.pool->loading;
        --world_.loading;
        instance.use = Use::ended;
        if (world_.show_listeners != 0) {
            post_show_ended(instance, failure != nullptr ? ShowOutcome::failed : ShowOutcome::cancelled, failure);
        }
    }

    void finish(Instance& instance) {
        const Finally recycle([&] {
            instance.use = Use::ended;
            HookGuard::leave(instance);
        });
        const Finally park([&] { put_away(instance); });
        const bool was_shown = instance.use == Use::hiding;
        const Finally hide_hook([&] {
            if (was_shown) instance.entity->on_hide();
        });
        EntityLinks* const links = instance.links;
        if (links == nullptr) return;
        const bool is_root = &instance == &root_;
        const bool joined = is_root ? static_cast<bool>(root_parent_) : links->joined;
        Instance* const parent = is_root ? world_.handles.find(root_parent_) : links->parent;
        unlink_from_parent(*links);
        if (links->predicate) links->predicate = nullptr;
        if (const Ref<PendingShow> pending = std::move(links->pending)) pending->ticket.cancel();
        if (joined) announce_detach(instance, parent);
    }

    World& world_;
    Instance& root_;
    std::size_t base_;
    EntityHandle root_parent_;
};

EBB_INLINE bool stands_alone(const Instance& instance) {
    const EntityLinks* const links = instance.links;
    return links == nullptr || (links->parent == nullptr && links->children.empty() && !links->predicate);
}

[[gnu::noinline]] void hide_subtree(Instance& instance, const Error* failure) {
    const InstancePool& pool = *instance.pool;
    const bool unheard = failure != nullptr && instance.use != Use::shown && pool.world->show_listeners == 0;
    SubtreeHide(instance, failure).run();
    if (unheard)
        report(Severity::error, failure->code(), fmt::format("show of {}: {}", pool.label(), failure->message()));
}

}  // namespace

void put_away(Instance& instance) {
    if (instance.entity != nullptr) deactivate_and_park(instance);
}

void hide_entity(Instance& instance, HideMode mode, const Error* failure) {
    if (mode > instance.fate) instance.fate = mode;
    if (instance.use != Use::shown || !stands_alone(instance)) [[unlikely]]
        return hide_subtree(instance, failure);
    leave(instance);
    if (instance.links != nullptr) forget_use(*instance.pool->world, *instance.links);
    const HookGuard guard(instance);
    Finally on_throw([&] {
        instance.use = Use::ended;
        put_away(instance);
    });
    instance.entity->on_hide();
    deactivate_and_park(instance);
    on_throw.dismiss();
    instance.use = Use::ended;
}

void hide_each(World& world, std::span<const EntityHandle> handles) {
    Finally rest([&] { hide_each(world, handles); });
    while (!handles.empty()) {
        Instance* const instance = world.handles.find(handles.front());
        handles = handles.subspan(1);
        if (instance != nullptr) hide_entity(*instance, HideMode::recycle);
    }
    rest.dismiss();
}

void discard_instance(Instance& instance) {
    World& world = *instance.pool->world;
    const ObjectId asset = instance.fate == HideMode::discard_with_asset ? instance.asset.id() : ObjectId();
    instance.pool->core->discard(entry_of(instance));
    if (asset) world.object_pools.collect({&asset, 1});
}

void UpdatePass::settle() {
    disturbed = false;
    if (Entity* const entity = std::exchange(current, nullptr)) recycle_if_free(*EntityAccess::instance(*entity));
}

}  // namespace ebb::detail
