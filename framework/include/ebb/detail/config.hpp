#pragma once

#if defined(__GNUC__)
#define EBB_INLINE [[gnu::always_inline]] inline
#define EBB_NOINLINE [[gnu::noinline]]
#define EBB_FLATTEN [[gnu::flatten]]
#define EBB_COLD [[gnu::cold, gnu::noinline]]
#else
#define EBB_INLINE inline
#define EBB_NOINLINE
#define EBB_FLATTEN
#define EBB_COLD
#endif

// Marks a template's static data as belonging to one binary. Exported, it would keep a plug-in from unloading.
#if defined(__GNUC__) && !defined(_WIN32)
#define EBB_PER_BINARY [[gnu::visibility("hidden")]]
#else
#define EBB_PER_BINARY
#endif

#if defined(__SANITIZE_ADDRESS__)
#define EBB_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EBB_ASAN 1
#endif
#endif
#ifndef EBB_ASAN
#define EBB_ASAN 0
#endif

namespace ebb::detail {

/// Starts to fetch a cache line that is about to be written.
template <class T>
EBB_INLINE void prefetch([[maybe_unused]] const T* address) noexcept {
#if defined(__GNUC__)
    __builtin_prefetch(address, 1);
#endif
}

}  // namespace ebb::detail
