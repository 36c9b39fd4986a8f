#include "attachment_tree.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "lifecycle.hpp"

namespace ebb::detail {
namespace {

bool is_ancestor_or_self(const Instance& candidate, const Instance& of) {
    if (candidate.links == nullptr || candidate.links->children.empty()) return &candidate == &of;
    for (const Instance* at = &of; at != nullptr; at = parent_of(*at)) {
        if (at == &candidate) return true;
    }
    return false;
}

void join(Instance& child) {
    EntityLinks& links = *child.links;
    if (links.joined || links.parent == nullptr || child.use != Use::shown || links.parent->use != Use::shown) return;
    Instance& parent = *links.parent;
    // A parent that was loading could not be asked before.
    if (!check_socket(parent, links.socket)) links.socket = {};
    const Name socket = links.socket;
    links.joined = true;
    if (child.node) child.pool->world->engine->set_parent(child.node, parent.node, socket);
    const HookGuard child_guard(child);
    const HookGuard parent_guard(parent);
    parent.entity->on_child_attached(*child.entity, socket);
    if (links.parent == &parent && links.joined && child.live()) child.entity->on_attached(*parent.entity, socket);
}

}  // namespace

Result<> check_socket(const Instance& parent, Name socket) {
    if (socket.empty() || parent.use != Use::shown || !parent.node) return {};
    if (parent.pool->world->engine->has_socket(parent.node, socket)) return {};
    return refuse(ErrorCode::not_found, fmt::format("{} has no socket \"{}\"", parent.pool->label(), socket.view()));
}

void set_parent(Instance& child, Instance& parent, Name socket) {
    World& world = *child.pool->world;
    EntityLinks& links = world.links_of(child);
    links.parent = &parent;
    links.socket = socket;
    world.links_of(parent).children.push_back(links);
}

void unlink_from_parent(EntityLinks& child) noexcept {
    if (std::exchange(child.parent, nullptr) != nullptr) unlink<Sibling>(child);
    child.joined = false;
    child.socket = {};
}

NodeId parent_node(const Instance& child) {
    const Instance* const parent = parent_of(child);
    return parent != nullptr && parent->use == Use::shown ? parent->node : NodeId();
}

void join_family(Instance& instance) {
    join(instance);
    if (instance.links->children.empty() || instance.use != Use::shown) return;
    // Hooks may change the list. Only children attached while the parent loaded wait here, which is rare.
    std::vector<EntityHandle> waiting;
    for (const EntityLinks& child : instance.links->children) {
        if (!child.joined) waiting.push_back(child.instance->handle);
    }
    for (const EntityHandle handle : waiting) {
        if (Instance* const child = instance.pool->world->handles.find(handle)) join(*child);
    }
}

void announce_detach(Instance& child, Instance* parent) {
    const HookGuard child_guard(child);
    if (parent != nullptr) {
        const HookGuard parent_guard(*parent);
        parent->entity->on_child_detached(*child.entity);
    }
    if (child.use != Use::ended) child.entity->on_detached();
}

void detach(Instance& child) {
    Instance* const parent = parent_of(child);
    if (parent == nullptr) return;
    const bool joined = child.links->joined;
    unlink_from_parent(*child.links);
    if (child.use >= Use::preparing && child.node) {
        const Transform pose = child.entity->world_transform();
        child.pool->world->engine->set_parent(child.node, {}, {});
        child.entity->place(pose);
    }
    if (joined) announce_detach(child, parent);
}

Result<> attach(Instance& child, Instance& parent, Name socket, const Transform& offset) {
    const auto refuse_cycle = [&] {
        return refuse(ErrorCode::cycle, fmt::format("attaching {} to {} would make it its own ancestor",
                                                    child.pool->label(), parent.pool->label()));
    };
    if (is_ancestor_or_self(child, parent)) return refuse_cycle();
    if (Result<> known = check_socket(parent, socket); !known) return known;
    const HookGuard child_guard(child);
    const HookGuard parent_guard(parent);
    if (parent_of(child) != nullptr) {
        detach(child);
        if (!child.live() || !parent.live() || parent_of(child) != nullptr) {
            return Error::literal(ErrorCode::cancelled, "attach: a detach hook hid or attached one of the two");
        }
        if (is_ancestor_or_self(child, parent)) return refuse_cycle();
    }
    set_parent(child, parent, socket);
    if (PendingShow* const pending = child.links->pending.get()) {
        pending->options.position = offset.position;
        pending->options.rotation = offset.rotation;
        pending->options.scale = offset.scale;
    } else if (child.entity != nullptr) {
        child.entity->place(offset);
    }
    join(child);
    return {};
}

}  // namespace ebb::detail
