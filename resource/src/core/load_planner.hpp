#pragma once

#include "core/loading.hpp"

// The first steps of a load: from a name to a task, to its file, to the tasks of its dependencies. A task is planned,
// and its read may start, when all that it leads to is planned.
namespace ebb::detail {

/// Makes the request wait for its asset, or gives it an outcome at once. It calls no user code, and returns whether it
/// opened a new task.
bool start_load(Loading& loading, Request& request, const LoadOptions& options);
/// The same for the next version of an asset, which the caller has pinned.
void start_reload(Loading& loading, Request& request, StoredAsset& asset);

/// Takes one step of a task that has a turn to plan. Unless `blocking`, it leaves to workers the mounts that allow it.
void plan_step(Loading& loading, LoadTask& task, bool blocking);

/// Gives the tasks in flight the loaders that their files have now.
void change_loaders(Loading& loading);

/// Null if it is not loaded. It asks the mounts only about what may be another spelling of a loaded asset.
StoredAsset* find_loaded(Loading& loading, Name name, Name label);
/// The name as its mount spells it.
Result<Name> resolve_name(Loading& loading, Name name, Name label);

}  // namespace ebb::detail
