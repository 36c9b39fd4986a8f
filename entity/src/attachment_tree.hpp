#pragma once

#include "entity_links.hpp"

namespace ebb::detail {

/// Both are live.
Result<> attach(Instance& child, Instance& parent, Name socket, const Transform& offset);
void detach(Instance& child);

/// Refuses a socket that a shown parent lacks.
Result<> check_socket(const Instance& parent, Name socket);
/// Records a parent. The engine and the hooks hear of it in `join_family`.
void set_parent(Instance& child, Instance& parent, Name socket);
/// Takes a child out of its parent's list, and nothing else.
void unlink_from_parent(EntityLinks& child) noexcept;
/// The node that a child about to be shown goes under.
NodeId parent_node(const Instance& child);
/// Tells the engine and the hooks of a newly shown entity's parent and children.
void join_family(Instance& instance);
/// Calls the two detach hooks. `parent` is null if it is gone.
void announce_detach(Instance& child, Instance* parent);

inline Instance* parent_of(const Instance& instance) noexcept {
    return instance.links != nullptr ? instance.links->parent : nullptr;
}

}  // namespace ebb::detail
