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
///
/// An object that has vetoed is set aside, so that no sweep meets it again until it is recalled.
/// Only the calls that say so allocate.
class IdleIndex {
public:
    IdleIndex() noexcept;
    ~IdleIndex();

    /// Gives an object that is not in the index a priority and an expiry. If it throws, nothing has changed.
    void set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry);
    /// Allocates what `insert` and `set_aside` need.
    void prepare(PoolEntry& entry);
    [[nodiscard]] static std::optional<Duration> own_expiry(const PoolEntry& entry) noexcept;
    /// For an object that is being released.
    void leave(PoolEntry& entry) noexcept;
    /// Allocates room for one more bucket.
    void enroll_bucket() { buckets_.reserve(buckets_.reserved() + 1); }
    void forget(NameBucket& bucket) noexcept {
        buckets_.erase(bucket);
        buckets_.reserve(buckets_.reserved() - 1);
    }

    /// Adds an unused object, whatever its last use. It must be prepared, or just given a lane. O(log n).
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
    PoolEntry* longest_idle();
    [[nodiscard]] Duration deadline_of(const PoolEntry& entry) const noexcept;
    /// O(lanes).
    void set_expiry(Duration expiry);
    /// No object expires before this. O(1).
    [[nodiscard]] Duration earliest_deadline() const noexcept;
    /// Does ahead, in at most `steps`, the correcting that the three searches would do. Returns whether it is done.
    bool tidy(std::size_t& steps);

    /// For a prepared, unused object.
    void set_aside(PoolEntry& entry) noexcept;
    /// Whether any is set aside, recalled or not.
    [[nodiscard]] bool has_aside() const noexcept { return lanes_ && count_aside(1) != 0; }
    /// Counts those, up to `most`.
    [[nodiscard]] std::size_t count_aside(std::size_t most) const noexcept;
    /// Marks all of them as due to be asked again. O(1).
    void recall() noexcept;
    [[nodiscard]] bool has_recalled() const noexcept;
    /// Puts back the one that has waited longest, the recalled first. There must be one.
    void restore_one();

private:
    struct Lanes;

    static void remove_from_lane(PoolEntry& entry) noexcept;
    void join(PoolEntry& entry, Lane& lane) noexcept;
    void queue(NameBucket& bucket);
    void queue(Lane& lane);
    template <class Heap, class KeyOf>
    PoolEntry* first_in(Heap& heap, KeyOf key_of);
    template <class Heap, class KeyOf>
    bool tidy(Heap& heap, KeyOf key_of, std::size_t& steps);
    PoolEntry* oldest_plain();

    IndexedHeap<UseStamp, NameBucket, &NameBucket::idle_position> buckets_;
    /// Made on first need.
    std::unique_ptr<Lanes> lanes_;
    Duration expiry_ = never;
};

}  // namespace ebb::detail
