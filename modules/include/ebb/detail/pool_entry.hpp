#pragma once

#include <ebb/detail/list.hpp>
#include <ebb/name.hpp>
#include <ebb/time.hpp>

#include <compare>

namespace ebb::detail {

class PoolCore;
struct NameBucket;

/// When an object was last used. `order` tells apart uses that share a clock reading.
struct UseStamp {
    Duration time{};
    std::uint32_t order = 0;

    friend bool operator==(const UseStamp&, const UseStamp&) = default;
    friend bool operator<(const UseStamp& a, const UseStamp& b) noexcept {
        return a.time != b.time ? a.time < b.time : a.order < b.order;
    }
};

/// Where an object belongs. Most share their name's; one with a side record has its own, which saves a pointer.
struct ObjectHome {
    PoolCore* pool = nullptr;
    NameBucket* bucket = nullptr;
    Name name;
    std::int32_t priority = 0;
    std::uint32_t dependents = 0;
};

/// A pool's record of one object.
struct PoolEntry : Hook<NameBucket> {
    enum Flag : std::uint16_t {
        locked = 1U << 0U,
        depended_on = 1U << 1U,
        /// It has entered its pool, but is neither spawned nor on offer yet.
        withheld = 1U << 2U,
        /// The type has spawn hooks to call.
        hooked = 1U << 3U,
        /// Its pool was destroyed while one of its hooks ran; it goes when that returns.
        doomed = 1U << 4U,
        /// Its home is a side record.
        linked = 1U << 5U,
        /// In its bucket's `passed` list.
        passed = 1U << 6U,
        /// A lane orders it for eviction, and not its bucket.
        laned = 1U << 7U,
        /// Object<Target>'s, which would otherwise take eight bytes.
        has_target = 1U << 8U,
    };
    static constexpr std::uint32_t no_slot = ~std::uint32_t{0};

    /// Null outside a pool.
    ObjectHome* home = nullptr;
    Duration last_use{};
    std::uint32_t use_order = 0;
    std::uint32_t spawn_count = 0;
    /// In its pool's SlotTable.
    std::uint32_t slot = no_slot;
    std::uint16_t flags = 0;
    /// Callers up the stack that refer to the object. It is neither released nor handed out again under them.
    std::uint16_t holds = 0;

    [[nodiscard]] PoolCore& pool() const noexcept { return *home->pool; }
    [[nodiscard]] NameBucket& bucket() const noexcept { return *home->bucket; }
    [[nodiscard]] UseStamp stamp() const noexcept { return {last_use, use_order}; }
    [[nodiscard]] bool has(unsigned mask) const noexcept { return (flags & mask) != 0; }
    void set(Flag flag, bool on) noexcept { flags = static_cast<std::uint16_t>(on ? flags | flag : flags & ~flag); }
    /// The release rule, but for the veto.
    [[nodiscard]] bool unused() const noexcept { return spawn_count == 0 && !has(locked | depended_on | withheld); }
};

}  // namespace ebb::detail
