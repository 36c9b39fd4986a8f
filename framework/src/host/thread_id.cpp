#include <ebb/detail/thread_id.hpp>

#include <atomic>

namespace ebb::detail {

#ifdef EBB_INLINE_THREAD_ID
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadId thread_id = 0;
#else
static constinit thread_local ThreadId thread_id = 0;
ThreadId known_thread() noexcept { return thread_id; }
#endif

ThreadId this_thread() noexcept {
    static constinit std::atomic<ThreadId> ids{0};
    if (thread_id == 0) thread_id = ids.fetch_add(1, std::memory_order_relaxed) + 1;
    return thread_id;
}

}  // namespace ebb::detail
