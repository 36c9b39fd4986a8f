#pragma once

#include "core/links.hpp"

// Where entities are while an ancestor is loading. That one has no node, so the engine cannot hang its children from
// it. Each of those drifts: its node is at its place in the world, and Ebb keeps its local transform meanwhile.
namespace ebb::detail {

struct Drift final : IReference, Hook<Drift> {
    Instance* instance = nullptr;
    Transform local;
    /// What its NodeState said. It says no meanwhile, so that each move comes through Ebb.
    bool shares_transform = false;

    void clear() override {}
};

/// Null unless it drifts.
inline Drift* drift_of(const Instance& instance) noexcept {
    return instance.links() != nullptr ? instance.links()->drift : nullptr;
}

// The next four take a live entity, and need no Guard.

/// Relative to its parent's socket.
Transform local_pose(const Instance& instance);
/// O(depth).
Transform world_pose(const Instance& instance);
/// False while it hangs from a socket of an ancestor that is loading, for which that one's origin stands in.
bool place_is_known(const Instance& instance) noexcept;
/// Puts the node of one that drifts where it belongs now.
void follow_parent(const Instance& instance);

/// Sets the local transform of a held, live entity. False if the engine threw.
bool set_local_pose(Instance& instance, const Transform& local);
/// Lets a held entity with a node drift, if its parent is not shown. False if that threw.
bool drift_if_parent_loads(Instance& child);
/// Ends a drift, and leaves the node where it is. No user code runs.
void end_drift(Links& links) noexcept;
/// `follow_parent` for each that drifts in a held entity's subtree.
void follow_parents_below(Instance& top);

}  // namespace ebb::detail
