#include "core/placement.hpp"

#include "core/world.hpp"

namespace ebb::detail {
namespace {

Transform world_in_engine(const World& world, const Instance& shown) {
    return shown.node() ? world.engine.engine().world_transform(shown.node()) : shown.entity().transform();
}

/// How many entities, from this one up, it takes to reach those that the engine can place by itself.
std::size_t links_unknown_to_engine(const Instance& instance) noexcept {
    std::size_t unknown = 0;
    std::size_t depth = 1;
    for (const Instance* at = &instance; at != nullptr; at = parent_of(*at), ++depth) {
        if (at->use != Use::shown || drift_of(*at) != nullptr) unknown = depth;
    }
    return unknown;
}

/// The local transforms of this entity and its ancestors, `unknown` in all, under the engine's word for the next.
Transform compose(const Instance& instance, std::size_t unknown) {
    const World& world = instance.pool().world;
    // By handle, since any call into the engine may hide an entity.
    EntityHandle handle = world.handles.handle_of(instance);
    Transform pose = local_pose(instance);
    while (const Instance* const child = world.handles.find(handle)) {
        const Instance* parent = parent_of(*child);
        if (parent == nullptr) break;
        handle = world.handles.handle_of(*parent);
        if (const Name socket = child->links()->socket; !socket.empty() && parent->node()) {
            pose = world.engine.engine().socket_transform(parent->node(), socket) * pose;
            if (parent = world.handles.find(handle); parent == nullptr) break;
        }
        if (--unknown == 0) return world_in_engine(world, *parent) * pose;
        pose = local_pose(*parent) * pose;
    }
    return pose;
}

}  // namespace

Transform local_pose(const Instance& instance) {
    const PendingShow* const pending = pending_show(instance);
    return pending != nullptr ? pending->local() : instance.entity().transform();
}

Transform world_pose(const Instance& instance) {
    const std::size_t unknown = links_unknown_to_engine(instance);
    return unknown != 0 ? compose(instance, unknown) : world_in_engine(instance.pool().world, instance);
}

bool place_is_known(const Instance& instance) noexcept {
    for (const Instance* at = &instance; parent_of(*at) != nullptr; at = parent_of(*at)) {
        if (!at->links()->socket.empty() && parent_of(*at)->use == Use::loading) return false;
    }
    return true;
}

void follow_parent(const Instance& instance) {
    const World& world = instance.pool().world;
    const EntityHandle handle = world.handles.handle_of(instance);
    // The nearest shown ancestor has its node in place, whether or not it drifts.
    std::size_t unknown = 1;
    for (const Instance* at = parent_of(instance); at != nullptr && at->use != Use::shown; at = parent_of(*at))
        ++unknown;
    const Transform pose = compose(instance, unknown);
    if (world.handles.find(handle) != nullptr && drift_of(instance) != nullptr && instance.node())
        world.engine.engine().place(instance.node(), pose);
}

bool set_local_pose(Instance& instance, const Transform& local) {
    PendingShow* const pending = pending_show(instance);
    if (pending != nullptr) {
        pending->place(local);
        return true;
    }
    if (local.scale != usual_scale(instance)) instance.set(Instance::scaled);
    return instance.pool().world.core.call([&] { instance.entity().place(local); });
}

bool drift_if_parent_loads(Instance& child) {
    const auto is_due = [&child] {
        return child.live() && parent_of(child) != nullptr && parent_of(child)->use != Use::shown &&
               drift_of(child) == nullptr;
    };
    if (!is_due()) return true;
    World& world = child.pool().world;
    return world.core.call([&] {
        const Transform local = child.entity().transform();
        if (!is_due()) return;
        auto& drift = take_record<Drift>();
        drift.instance = &child;
        drift.local = local;
        drift.shares_transform = std::exchange(EntityAccess::node(child.entity()).shares_transform, false);
        world.drifting.push_back(drift);
        ++world.drifts;
        child.links()->drift = &drift;
        follow_parent(child);
    });
}

void end_drift(Links& links) noexcept {
    Drift* const drift = std::exchange(links.drift, nullptr);
    if (drift == nullptr) return;
    EntityAccess::node(links.instance->entity()).shares_transform = drift->shares_transform;
    --links.instance->pool().world.drifts;
    unlink<Drift>(*drift);
    give_back_record(*drift);
}

void follow_parents_below(Instance& top) {
    World& world = top.pool().world;
    world.core.call([&] {
        std::vector<EntityHandle> drifting;
        for (std::vector<const Links*> left{top.links()}; !left.empty();) {
            const Links& links = *left.back();
            left.pop_back();
            if (links.drift != nullptr) drifting.push_back(world.handles.handle_of(*links.instance));
            for (const Links& child : links.children) left.push_back(&child);
        }
        for (const EntityHandle handle : drifting) {
            if (const Instance* const each = world.handles.find(handle)) follow_parent(*each);
        }
    });
}

}  // namespace ebb::detail
