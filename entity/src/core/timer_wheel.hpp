#pragma once

#include <ebb/detail/indexed_heap.hpp>

#include "core/instance.hpp"

namespace ebb::detail {

/// One timer for each instance, on game time. They come due in the order of their times, then of their serials.
///
/// Those of the next 8.6 s lie unsorted in a ring of slots, so setting and cancelling are O(1); a slot is sorted when
/// time reaches it. The others, and those for a slot that is open already, are in a heap.
class TimerWheel {
public:
    TimerWheel() = default;
    TimerWheel(const TimerWheel&) = delete;
    TimerWheel& operator=(const TimerWheel&) = delete;
    ~TimerWheel() { close_slot(); }

    /// The instance has no timer.
    EBB_INLINE void set(Instance& instance, Duration now, Duration delay) {
        const Duration at = after(now, delay);
        const std::uint64_t slot = slot_of(at);
        if (slot - opened_ - 1 >= ring_size || ring_ == nullptr || delay == Duration::zero()) [[unlikely]]
            return set_slowly(instance, now, at);
        add((*ring_)[slot % ring_size], instance, at);
    }
    /// Does nothing if it has none.
    EBB_INLINE void cancel(Instance& instance) noexcept {
        if (instance.has(Instance::timer_near | Instance::timer_far)) remove(instance);
    }

    /// Ends the first timer that is due, and returns its instance. Null if there is none.
    Instance* take_due(Duration now);
    /// Ends a tick's round of `take_due`. A timer that was set during it, with no delay, waits for the next.
    void end_round();

private:
    static constexpr std::size_t ring_size = 2048;
    static constexpr unsigned block_size = 32;
    static constexpr std::size_t lead = 32;

    struct Timer {
        Duration at;
        std::uint64_t serial;
        /// Null once it is cancelled.
        Instance* instance;
    };
    struct alignas(block_size) Block final : IReference, Hook<Block> {
        unsigned filled = 0;
        unsigned count = 0;
        /// In the open slot, which frees it.
        bool open = false;
        std::array<Timer, block_size> timers;

        void clear() override {
            filled = count = 0;
            open = false;
        }
    };
    struct FarTimer final : IReference {
        Instance* instance = nullptr;
        std::uint32_t position = not_in_heap;
        bool postponed = false;

        void clear() override {}
    };
    /// The time and the serial.
    using FarKey = std::pair<Duration, std::uint64_t>;
    using Heap = IndexedHeap<FarKey, FarTimer, &FarTimer::position>;

    EBB_INLINE static std::uint64_t slot_of(Duration time) noexcept {
        return static_cast<std::uint64_t>(time.count()) >> 22U;
    }

    EBB_INLINE void add(List<Block>& slot, Instance& instance, Duration at) {
        if (slot.empty() || slot.back().filled == block_size) [[unlikely]]
            add_block(slot);
        Block& block = slot.back();
        ++block.count;
        block.timers[block.filled] = {at, instance.serial, &instance};
        instance.set(Instance::timer_near);
        instance.set_timer(BlockPlace<Block>::word(block, block.filled++));
    }
    void add_block(List<Block>& slot);
    void set_slowly(Instance& instance, Duration now, Duration at);
    void remove(Instance& instance) noexcept;
    /// The ring's earliest timer, if its slot has begun. Otherwise null.
    Timer* first_near(Duration now);
    void open_slot(List<Block>& slot);
    void close_slot() noexcept;
    /// The two stages of fetching what the hide of a sorted timer will touch.
    void fetch_instance(std::size_t at) const noexcept;
    void fetch_rest(std::size_t at) const noexcept;

    /// Made on first need. It holds the slots after `opened_`.
    std::unique_ptr<std::array<List<Block>, ring_size>> ring_;
    std::uint64_t opened_ = 0;
    std::size_t ring_blocks_ = 0;
    List<Block> open_;
    /// The open slot's timers, in order, of which the first `next_` are past.
    std::vector<Timer*> sorted_;
    std::size_t next_ = 0;
    Heap far_;
    /// Those that wait for the end of this round.
    Heap postponed_;
    bool in_round_ = false;
};

}  // namespace ebb::detail
