#pragma once

#include "core/load_task.hpp"

// How a failure is put into words, once the graph has marked the way that it spread.
namespace ebb::detail {

/// How many names a message gives at each end of a long chain.
inline constexpr std::size_t chain_end = 8;

/// Such as "a.gltf -> b.mtl -> c.png: why", from this task down to the one that failed. Unless the cause is `complete`,
/// that one's name is put before it.
Error failure_of(const LoadTask& task, const Error& cause, bool complete) noexcept;

/// The file of a task that the host has, and where it was met.
Sighting sighting_of(const LoadTask& task);

}  // namespace ebb::detail
