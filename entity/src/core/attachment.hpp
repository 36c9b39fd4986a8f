#pragma once

#include "core/world.hpp"

// Parents and children, in the engine and to the hooks. All of these need a Guard, and live entities.
namespace ebb::detail {

/// Refuses a socket that a shown parent lacks. It may hide the parent, like any call into the engine.
Result<> check_socket(Instance& parent, Name socket);
/// Puts a held instance's node under a parent's, or with none out in the world. False if the engine threw.
bool set_engine_parent(Instance& child, NodeId parent, Name socket);
/// For a held entity that has just been shown: joins it to its parent, and its waiting children to it.
void join_family(Instance& instance);

/// Moves each entity that drifts along with its ancestors.
void follow_loading_parents(World& world);

Result<> attach(Instance& child, Instance& parent, Name socket, const Transform& offset);
void detach(Instance& child);

}  // namespace ebb::detail
