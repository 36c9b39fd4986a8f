#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/pool_core.hpp>

namespace ebb::detail {

/// Nothing tells a pool that a veto has ended, so it asks again this often.
inline constexpr Duration veto_retry = std::chrono::milliseconds(250);

/// Knows when each pool next has something to release, so that a tick costs only what is due.
/// A pool waits in `timers_` until then, and in `ready_`, lowest priority first, until the budget reaches it.
class ReleaseScheduler {
public:
    explicit ReleaseScheduler(const PoolClock& clock) noexcept : clock_(clock) {}

    /// Allocates what `schedule` needs for that many pools.
    void make_room(std::size_t pools);
    /// Works out when the pool is due. Call it when that may have become earlier.
    void schedule(PoolCore& pool) noexcept;
    void forget(PoolCore& pool) noexcept;

    [[nodiscard]] bool has_work() const noexcept {
        return !ready_.empty() || (!timers_.empty() && timers_.top_key() <= clock_.now);
    }
    void run(BudgetMeter& budget);

private:
    [[nodiscard]] Duration due(PoolCore& pool) const;
    void visit(PoolCore& pool, BudgetMeter& budget);

    const PoolClock& clock_;
    IndexedHeap<Duration, PoolCore, &PoolCore::timer_position_> timers_;
    IndexedHeap<std::pair<std::int64_t, std::uint64_t>, PoolCore, &PoolCore::ready_position_> ready_;
    /// Pools that have used up this tick's batch, or whose hook has called it.
    PoolCore* first_resting_ = nullptr;
    std::uint64_t tick_ = 0;
    std::uint64_t arrivals_ = 0;
};

}  // namespace ebb::detail
