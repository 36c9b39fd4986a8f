#pragma once

#include <ebb/detail/indexed_heap.hpp>
#include <ebb/detail/slot.hpp>
#include <ebb/name.hpp>
#include <ebb/time.hpp>

#include <boost/intrusive/list.hpp>
#include <optional>

namespace ebb::detail {

class PoolCore;
struct Lane;
struct NameBucket;
struct ObjectLinks;

template <class Tag>
using Hook = boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                              boost::intrusive::link_mode<boost::intrusive::normal_link>>;

template <class Item, class Tag>
using List =
    boost::intrusive::list<Item, boost::intrusive::base_hook<Hook<Tag>>, boost::intrusive::constant_time_size<false>>;

/// Takes an item out of its list without knowing the list.
template <class Tag>
void unlink(Hook<Tag>& hook) noexcept {
    boost::intrusive::circular_list_algorithms<boost::intrusive::list_node_traits<void*>>::unlink(hook.this_ptr());
}

/// A pool's record of one object.
struct PoolEntry : Hook<NameBucket>, Hook<Lane> {
    enum Flag : std::uint8_t {
        locked = 1,
        depended_on = 2,
        /// The type has spawn hooks to call.
        hooked = 4,
        /// Its pool was destroyed while one of its hooks ran; it goes when that returns.
        doomed = 8,
        /// In its lane's list.
        listed = 16,
    };

    std::uint32_t spawn_count = 0;
    std::uint8_t flags = 0;
    /// Object<Target>'s, which would otherwise take eight bytes.
    bool has_target = false;
    std::uint16_t hooks_running = 0;
    /// Null outside a pool.
    Slot* slot = nullptr;
    NameBucket* bucket = nullptr;
    Lane* lane = nullptr;
    Duration last_use{};
    /// Orders uses that share a clock reading.
    std::uint64_t use_order = 0;
    /// Null for most objects.
    ObjectLinks* links = nullptr;

    /// Through the lane, which saves each object a pointer.
    [[nodiscard]] inline PoolCore& pool() const noexcept;
    [[nodiscard]] bool has(unsigned mask) const noexcept { return (flags & mask) != 0; }
    void set(Flag flag, bool on) noexcept { flags = static_cast<std::uint8_t>(on ? flags | flag : flags & ~flag); }
    /// Only a veto can keep such an object.
    [[nodiscard]] bool unused() const noexcept { return spawn_count == 0 && !has(locked | depended_on); }
    [[nodiscard]] SlotRef ref() const noexcept { return {slot, slot->current()}; }
};

/// The objects of one name that can be spawned, the next one first.
struct NameBucket {
    List<PoolEntry, NameBucket> candidates;
    Name name;
    std::uint32_t members = 0;
};

/// What only some objects need, kept apart so that the others stay small.
struct ObjectLinks {
    struct Edge {
        SlotRef target;
        /// The edge holds a spawn of its target too.
        bool spawns;
    };

    PoolEntry* entry = nullptr;
    std::vector<Edge> needs;
    std::size_t bytes = 0;
    std::uint32_t dependents = 0;
    std::uint32_t straggler_position = not_in_heap;
    std::uint64_t visit = 0;
};

/// The unused objects that share a priority and an expiry. They are evicted, and expire, in order of last use.
struct Lane {
    /// An unspawn appends here, so the list is sorted for free.
    List<PoolEntry, Lane> in_order;
    PoolCore* pool = nullptr;
    std::uint32_t eviction_position = not_in_heap;
    std::uint32_t expiry_position = not_in_heap;
    /// Objects that became unused long after their last use: unlocked, or left by their dependents.
    IndexedHeap<std::uint64_t, ObjectLinks, &ObjectLinks::straggler_position> stragglers;
    std::size_t members = 0;
    std::int32_t priority = 0;
    std::optional<Duration> own_expiry;
};

PoolCore& PoolEntry::pool() const noexcept { return *lane->pool; }

}  // namespace ebb::detail
