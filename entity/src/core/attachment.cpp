#include "core/attachment.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "core/hide.hpp"
#include "core/placement.hpp"

namespace ebb::detail {
namespace {

bool is_ancestor_or_self(const Instance& candidate, const Instance& of) {
    if (candidate.links() == nullptr || candidate.links()->children.empty()) return &candidate == &of;
    for (const Instance* at = &of; at != nullptr; at = parent_of(*at)) {
        if (at == &candidate) return true;
    }
    return false;
}

/// Tells the engine and the hooks, once both are shown.
void join(Instance& child) {
    World& world = child.pool().world;
    Links& links = *child.links();
    Instance* const parent = links.parent;
    const auto is_due = [&] {
        return links.parent == parent && !links.joined && child.use == Use::shown && parent->use == Use::shown;
    };
    if (parent == nullptr || !is_due()) return;
    const Hold child_hold(child);
    const Hold parent_hold(*parent);
    // A parent that was loading could not be asked before.
    Name socket;
    world.core.call([&] { socket = check_socket(*parent, links.socket) ? links.socket : Name(); });
    if (!is_due()) return;
    links.socket = socket;
    if (links.drift != nullptr) [[unlikely]] {
        const Transform local = links.drift->local;
        end_drift(links);
        set_local_pose(child, local);
        if (!is_due()) return;
    }
    set_engine_parent(child, parent->node(), socket);
    if (!is_due()) return;
    if (socket.empty()) world.core.call([&] { cell(Seat(child), &Row::above) = &parent->entity(); });
    links.joined = true;
    world.core.call([&] { parent->entity().on_child_attached(child.entity(), socket); });
    if (links.parent == parent && links.joined && child.live()) {
        world.core.call([&] { child.entity().on_attached(parent->entity(), socket); });
    }
}

/// Its local scale, without what it has kept of an earlier parent's.
Vec3 own_scale(const Instance& instance) {
    const Vec3 scale = local_pose(instance).scale;
    const Links* const links = instance.links();
    const bool borrowed = links != nullptr && links->borrowed_scale && links->borrowed_scale->now == scale;
    return borrowed ? links->borrowed_scale->own : scale;
}

}  // namespace

Result<> check_socket(Instance& parent, Name socket) {
    if (socket.empty() || parent.use != Use::shown) return {};
    const Hold hold(parent);
    bool known = true;
    parent.pool().world.engine.call(
        parent, [&](const Engine& engine, NodeId node) { known = engine.has_socket(node, socket); });
    if (known) return {};
    return refuse(ErrorCode::not_found, fmt::format("{} has no socket \"{}\"", parent.pool().label(), socket.view()));
}

bool set_engine_parent(Instance& child, NodeId parent, Name socket) {
    child.set(Instance::knows_pool_node, false);
    return child.pool().world.engine.call(
        child, [&](Engine& engine, NodeId node) { engine.set_parent(node, parent, socket); });
}

void join_family(Instance& instance) {
    join(instance);
    if (instance.links()->children.empty() || instance.use != Use::shown) return;
    // Hooks may change the list. Without memory for a copy, the children join in the next tick.
    World& world = instance.pool().world;
    std::vector<EntityHandle> waiting;
    world.core.call([&] {
        for (const Links& child : instance.links()->children) {
            if (!child.joined) waiting.push_back(world.handles.handle_of(*child.instance));
        }
    });
    for (const EntityHandle handle : waiting) {
        if (Instance* const child = world.handles.find(handle)) join(*child);
    }
}

void follow_loading_parents(World& world) {
    List<Drift> left;
    left.splice(left.end(), world.drifting);
    while (!left.empty()) {
        world.drifting.splice(world.drifting.end(), left, left.begin());
        Instance& child = *world.drifting.back().instance;
        const Hold hold(child);
        parent_of(child)->use == Use::shown ? join(child) : void(world.core.call([&] { follow_parent(child); }));
    }
}

void detach(Instance& child) {
    Instance* const parent = parent_of(child);
    if (parent == nullptr) return;
    World& world = child.pool().world;
    const Hold child_hold(child);
    const Hold parent_hold(*parent);
    Vec3 own;
    Transform pose;
    const bool known = world.core.call([&] {
        own = local_pose(child).scale;
        if (child.live()) pose = child.use == Use::shown ? child.entity().world_transform() : world_pose(child);
    });
    if (!child.live() || parent_of(child) != parent) return;
    Links& links = *child.links();
    const bool joined = links.joined;
    if (known) links.borrowed_scale = {pose.scale, own};
    // No user code runs until the engine has heard too: a search for cycles would miss the link that it still has.
    end_drift(links);
    leave_parent(links);
    if (child.use != Use::loading) set_engine_parent(child, {}, {});
    if (known && child.live() && parent_of(child) == nullptr) set_local_pose(child, pose);
    if (joined) announce_detach(world, child, parent);
}

Result<> attach(Instance& child, Instance& parent, Name socket, const Transform& offset) {
    const auto refuse_cycle = [&] {
        return refuse(ErrorCode::cycle, fmt::format("attaching {} to {} would make it its own ancestor",
                                                    child.pool().label(), parent.pool().label()));
    };
    if (is_ancestor_or_self(child, parent)) return refuse_cycle();
    const Hold child_hold(child);
    const Hold parent_hold(parent);
    if (Result<> known = check_socket(parent, socket); !known) return known;
    if (child.live() && parent.live()) detach(child);
    Transform local = offset;
    if (child.live() && offset.scale == Transform().scale)
        child.pool().world.core.call([&] { local.scale = own_scale(child); });
    if (!child.live() || !parent.live() || parent_of(child) != nullptr) {
        return Error::literal(ErrorCode::cancelled, "attach: a detach hook hid or attached one of the two");
    }
    if (is_ancestor_or_self(child, parent)) return refuse_cycle();
    set_parent(child, parent, socket);
    set_local_pose(child, local);
    if (child.use == Use::shown) drift_if_parent_loads(child);
    join(child);
    return {};
}

}  // namespace ebb::detail
