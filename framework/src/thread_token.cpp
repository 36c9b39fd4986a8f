#include <ebb/detail/thread_token.hpp>

#ifndef EBB_INLINE_THREAD_TOKEN
ebb::detail::ThreadToken ebb::detail::this_thread() noexcept {
    static thread_local char marker = 0;
    return reinterpret_cast<ThreadToken>(&marker);
}
#endif
