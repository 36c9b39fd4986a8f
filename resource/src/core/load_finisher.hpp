#pragma once

#include "core/loading.hpp"

// The last steps of a load, which are the same for a first version and for a reload.
namespace ebb::detail {

/// Goes on with a task whose job has come back.
void receive(Loading& loading, LoadTask& task) noexcept;

/// Runs the loader's `finish` for a task that is ready, and stores the value. If the loader decodes on the host's
/// thread that comes first, and may leave the task waiting again.
void finish(Loading& loading, LoadTask& task);

}  // namespace ebb::detail
