#pragma once

#include "reference/shelf.hpp"

namespace ebb::detail {

/// The calling thread's cache for a shelf, opened on first use and closed when the thread ends.
/// Null once the thread is ending or the shelf is retired, and if there is no memory for it.
ThreadCache* open_thread_cache(Shelf& shelf) noexcept;

/// Null if the calling thread has none.
ThreadCache* find_thread_cache(const Shelf& shelf) noexcept;

}  // namespace ebb::detail
