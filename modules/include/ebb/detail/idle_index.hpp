#pragma once

#include <ebb/detail/id_map.hpp>
#include <ebb/detail/indexed_heap.hpp>
#include <ebb/detail/pool_entry.hpp>

#include <memory>
#include <optional>
#include <utility>

namespace ebb::detail {

struct ObjectLinks;

/// The objects of one name that can be spawned, in order of last use: `passed`, then `recent`. An unspawn appends to
/// `recent`, so it is sorted for free, and eviction takes from its front.
struct NameBucket final : IReference, ObjectHome, IdMapHook<NameBucket> {
    std::uint32_t idle_position = not_in_heap;
    List<PoolEntry, NameBucket> recent;
    /// Those that eviction has stepped over, so that it need not do so again.
    List<PoolEntry, NameBucket> passed;
    std::size_t members = 0;

    void clear() override {}
};

struct Lane;

/// Finds a pool's next object to evict or expire.
///
/// Most objects have the default priority and expiry, and their buckets' order serves. The others are in lanes. Buckets
/// and lanes sit in heaps under keys that may be too low. A key is corrected only when it comes to the top, so spawn
/// and unspawn touch no heap.
class IdleIndex {
public:
    IdleIndex() noexcept;
    ~IdleIndex();

    /// Gives an object that is not in the index a priority and an expiry.
    void set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry);
    [[nodiscard]] static std::optional<Duration> own_expiry(const PoolEntry& entry) noexcept;
    /// For an object that is being released.
    void leave(PoolEntry& entry) noexcept;
    void forget(NameBucket& bucket) noexcept { buckets_.erase(bucket); }

    /// Adds an unused object, whatever its last use. O(log n).
    void insert(PoolEntry& entry);
    /// The same for one that was used just now. Returns whether the next one to go may have changed.
    bool append(PoolEntry& entry);
    /// For an object that is no longer unused. Does nothing if it is not here.
    EBB_INLINE static void remove(PoolEntry& entry) noexcept {
        if (entry.has(PoolEntry::laned)) [[unlikely]]
            remove_from_lane(entry);
    }

    /// Starts to fetch what the next evictions after this object's will touch.
    static void prefetch_after(PoolEntry& entry) noexcept;

    /// The object with the lowest priority and, among those, the oldest use. Null if there is none.
    PoolEntry* next_to_evict();
    PoolEntry* next_to_expire();
    /// O(lanes).
    PoolEntry* longest_idle();
    [[nodiscard]] Duration deadline_of(const PoolEntry& entry) const noexcept;
    void set_expiry(Duration expiry);

private:
    struct Lanes;

    static void remove_from_lane(PoolEntry& entry) noexcept;
    void join_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry);
    void queue(NameBucket& bucket);
    void queue(Lane& lane);
    template <class Heap, class KeyOf>
    PoolEntry* first_in(Heap& heap, KeyOf key_of);
    PoolEntry* oldest_plain();

    IndexedHeap<UseStamp, NameBucket, &NameBucket::idle_position> buckets_;
    /// Made on first need.
    std::unique_ptr<Lanes> lanes_;
    Duration expiry_ = never;
};

}  // namespace ebb::detail
