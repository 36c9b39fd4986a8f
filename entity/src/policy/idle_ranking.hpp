#pragma once

#include <ebb/detail/indexed_heap.hpp>
#include <ebb/detail/pool_seam.hpp>

namespace ebb::detail {

class InstancePool;

/// Finds the pool with a group's longest-idle instance, in O(log pools) amortized.
///
/// The pools are in a heap under keys that may be too low, and a key is corrected when it comes to the top. So a show
/// or a hide touches no heap, unless it gives an idle instance to a pool that was found to have none.
class IdleRanking {
public:
    struct Rank {
        InstancePool* pool = nullptr;
        std::uint32_t position = not_in_heap;
    };

    void add(Rank& rank) { heap_.set(rank, {}); }
    void remove(Rank& rank) noexcept { heap_.erase(rank); }
    /// For a pool that may have an instance to give sooner than it had. Does nothing if it is not here.
    void reconsider(Rank& rank) noexcept {
        if (heap_.contains(rank)) heap_.set(rank, {});
    }
    /// Releases the longest-idle instance. Those that a pool has `reserved` go last, or unless `even_reserved`, never.
    /// It needs a Guard.
    bool evict(bool even_reserved);

private:
    enum class Tier : std::uint8_t { spare, reserved, locked, none_idle };
    using Key = std::pair<Tier, UseStamp>;

    [[nodiscard]] Key key_of(InstancePool& pool) const;

    IndexedHeap<Key, Rank, &Rank::position> heap_;
    /// Nothing tells of an unlock, so a search that finds no other looks again at a few pools of that tier.
    Duration::rep searches_ = 0;
};

}  // namespace ebb::detail
