#include "core/attachment.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "core/hide.hpp"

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
    const Name socket = check_socket(*parent, links.socket) ? links.socket : Name();
    if (!is_due()) return;
    links.socket = socket;
    set_engine_parent(child, parent->node(), socket);
    if (!is_due()) return;
    if (socket.empty()) cell(Seat(child), &Row::above) = &parent->entity();
    links.joined = true;
    world.core.call([&] { parent->entity().on_child_attached(child.entity(), socket); });
    if (links.parent == parent && links.joined && child.live()) {
        world.core.call([&] { child.entity().on_attached(parent->entity(), socket); });
    }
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
    // Hooks may change the list. Only children attached while the parent loaded wait here, which is rare.
    const HandleTable& handles = instance.pool().world.handles;
    std::vector<EntityHandle> waiting;
    for (const Links& child : instance.links()->children) {
        if (!child.joined) waiting.push_back(handles.handle_of(*child.instance));
    }
    for (const EntityHandle handle : waiting) {
        if (Instance* const child = handles.find(handle)) join(*child);
    }
}

void detach(Instance& child) {
    Instance* const parent = parent_of(child);
    if (parent == nullptr) return;
    World& world = child.pool().world;
    const Hold child_hold(child);
    const Hold parent_hold(*parent);
    Transform pose;
    const bool placed = child.use != Use::loading;
    const bool known = placed && world.core.call([&] { pose = child.entity().world_transform(); });
    if (!child.live() || parent_of(child) != parent) return;
    const bool joined = child.links()->joined;
    // No user code runs until the engine has heard too: a search for cycles would miss the link that it still has.
    leave_parent(*child.links());
    if (placed) set_engine_parent(child, {}, {});
    if (known && child.live() && parent_of(child) == nullptr) world.core.call([&] { child.entity().place(pose); });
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
    if (!child.live() || !parent.live() || parent_of(child) != nullptr) {
        return Error::literal(ErrorCode::cancelled, "attach: a detach hook hid or attached one of the two");
    }
    if (is_ancestor_or_self(child, parent)) return refuse_cycle();
    set_parent(child, parent, socket);
    if (PendingShow* const pending = child.links()->pending.get()) {
        pending->options.position = offset.position;
        pending->options.rotation = offset.rotation;
        pending->options.scale = offset.scale;
    } else {
        child.pool().world.core.call([&] { child.entity().place(offset); });
    }
    join(child);
    return {};
}

}  // namespace ebb::detail
