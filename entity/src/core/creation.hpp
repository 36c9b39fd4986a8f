#pragma once

#include "core/world.hpp"

// The beginning of an instance's life. All of these need a Guard.
namespace ebb::detail {

/// A spawned instance for a request, without a node or an entity. It goes with `scope`, if that is still open.
Result<Instance*> create_spawned(InstancePool& pool, ScopeId scope, bool one_shot);
/// Gives a held instance its asset, its node and its entity, and calls `on_create`.
Result<> initialize(Instance& instance, AnyAsset asset);
/// Creates one idle instance, which counts as no use.
Result<> create_idle(InstancePool& pool, const AnyAsset& asset, ScopeId scope);

/// What a call fails with when user code threw. The caller gets the exception instead; events carry this.
inline Error hook_threw() { return Error::literal(ErrorCode::failed, "a hook threw an exception"); }

}  // namespace ebb::detail
