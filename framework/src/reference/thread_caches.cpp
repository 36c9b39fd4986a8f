#include "reference/thread_caches.hpp"

#include <utility>

#ifdef _WIN32
#include <windows.h>
#endif

namespace ebb::detail {
namespace {

/// By shelf index.
using CacheTable = std::vector<std::unique_ptr<ThreadCache>>;

constinit thread_local CacheTable* table = nullptr;
constinit thread_local bool ending = false;

#ifdef _WIN32
// Under mingw-w64 a std::thread's thread-local storage is freed before the destructors of thread_local objects run, and
// before fiber-local callbacks too. So the table travels as the argument of such a callback.
void WINAPI close_table(PVOID data) {
    const std::unique_ptr<CacheTable> closing(static_cast<CacheTable*>(data));
    const bool storage_is_gone = table != closing.get();
    for (const auto& cache : *closing) {
        if (!cache) continue;
        // Closing a cache clears the pointer that is bound to it, which must not be in freed memory.
        ReferenceCache* stand_in = nullptr;
        if (storage_is_gone) cache->shelf->bind(*cache, &stand_in);
        cache->shelf->close_cache(*cache);
    }
    table = nullptr;
    ending = true;
}

void close_at_thread_exit() {
    static const DWORD key = FlsAlloc(&close_table);
    FlsSetValue(key, table);
}
#else
struct TableCloser {
    ~TableCloser() {
        const std::unique_ptr<CacheTable> closing(std::exchange(table, nullptr));
        ending = true;
        for (const auto& cache : *closing) {
            if (cache) cache->shelf->close_cache(*cache);
        }
    }
};

void close_at_thread_exit() { static thread_local const TableCloser closer; }
#endif

}  // namespace

ThreadCache* find_thread_cache(const Shelf& shelf) noexcept {
    return table != nullptr && shelf.index() < table->size() ? (*table)[shelf.index()].get() : nullptr;
}

ThreadCache* open_thread_cache(Shelf& shelf) noexcept {
    if (shelf.retired()) return nullptr;
    if (ThreadCache* const cache = find_thread_cache(shelf)) return cache;
    if (ending) return nullptr;
    attempt([&] {
        if (table == nullptr) {
            table = std::make_unique<CacheTable>().release();
            close_at_thread_exit();
        }
        if (table->size() <= shelf.index()) table->resize(shelf.index() + 1);
        (*table)[shelf.index()] = shelf.open_cache();
    });
    return find_thread_cache(shelf);
}

}  // namespace ebb::detail
