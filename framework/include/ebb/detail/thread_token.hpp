#pragma once

#include <cstdint>

namespace ebb::detail {

/// Tells running threads apart, cheaply enough to check on every call. Never zero.
using ThreadToken = std::uintptr_t;

#if defined(__linux__) && defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
#define EBB_INLINE_THREAD_TOKEN 1
inline ThreadToken this_thread() noexcept { return reinterpret_cast<ThreadToken>(__builtin_thread_pointer()); }
#else
ThreadToken this_thread() noexcept;
#endif

}  // namespace ebb::detail
