#pragma once

#include <cstdint>

namespace ebb::detail {

/// Names a thread. It is never zero, and never given to another thread.
using ThreadId = std::uint64_t;

ThreadId this_thread() noexcept;

// `known_thread` is the same, but zero until the thread has called `this_thread`. It is cheap enough for every call.
#if defined(__GLIBC__) && defined(__GNUC__)
#define EBB_INLINE_THREAD_ID 1
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadId thread_id;
inline ThreadId known_thread() noexcept { return thread_id; }
#else
ThreadId known_thread() noexcept;
#endif

}  // namespace ebb::detail
