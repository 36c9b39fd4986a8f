#pragma once

#include <ebb/detail/pool_entry.hpp>

#include <map>
#include <optional>
#include <utility>

namespace ebb::detail {

/// Finds a pool's next object to evict or expire. Locked, spawned and depended-on objects are not in it.
///
/// Lanes sit in two heaps under keys that may be too low. A key is corrected only when its lane comes to the top, so
/// spawn and unspawn touch no heap.
class IdleIndex {
public:
    explicit IdleIndex(PoolCore& pool) noexcept : pool_(pool) {}

    void join(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry);
    void leave(PoolEntry& entry);

    /// Adds an object that was used just now. If it returns false, call `queue`.
    static bool append(PoolEntry& entry) noexcept {
        entry.lane->in_order.push_back(entry);
        entry.flags |= PoolEntry::listed;
        return entry.lane->eviction_position != not_in_heap;
    }
    void queue(Lane& lane);
    /// Adds an object with any last use. O(log n).
    void insert(PoolEntry& entry);
    /// Does nothing if the object is not here.
    static void remove(PoolEntry& entry) noexcept {
        if (entry.has(PoolEntry::listed)) [[likely]] {
            unlink<Lane>(entry);
            entry.set(PoolEntry::listed, false);
        } else if (entry.links != nullptr) {
            entry.lane->stragglers.erase(*entry.links);
        }
    }

    /// Starts to fetch what the next evictions from this object's lane will touch.
    static void prefetch_after(PoolEntry& entry) noexcept;

    /// The object with the lowest priority and, among those, the oldest use. Null if there is none.
    PoolEntry* next_to_evict();
    PoolEntry* next_to_expire();
    /// O(lanes).
    PoolEntry* longest_idle();
    [[nodiscard]] Duration deadline_of(const PoolEntry& entry) const noexcept {
        return after(entry.last_use, entry.lane->own_expiry.value_or(expiry_));
    }
    void set_expiry(Duration expiry);

private:
    static PoolEntry* oldest(Lane& lane) noexcept;
    template <class Heap, class KeyOf>
    PoolEntry* first_in(Heap& heap, KeyOf key_of);

    using EvictionKey = std::pair<std::int32_t, std::uint64_t>;

    PoolCore& pool_;
    std::map<std::pair<std::int32_t, std::optional<Duration>>, Lane> lanes_;
    IndexedHeap<EvictionKey, Lane, &Lane::eviction_position> by_eviction_;
    IndexedHeap<Duration, Lane, &Lane::expiry_position> by_expiry_;
    Duration expiry_ = never;
};

}  // namespace ebb::detail
