#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/pool_core.hpp>
#include <span>

namespace ebb::detail {

/// Knows when each pool next has something to release, so that a tick costs only what is due.
/// A pool waits in `timers_` until then, and in `ready_`, lowest priority first, until the budget reaches it.
class ReleaseScheduler {
public:
    explicit ReleaseScheduler(const PoolClock& clock) noexcept : clock_(clock) {}

    /// Works out when the pool is due. Call it when that may have become earlier.
    void schedule(PoolCore& pool);
    void forget(PoolCore& pool) noexcept;

    [[nodiscard]] bool has_work() const noexcept {
        return !ready_.empty() || (!timers_.empty() && timers_.top_key() <= clock_.now);
    }
    [[nodiscard]] bool at_rest() const noexcept { return !has_work() && !pressure_until_; }
    void run(BudgetMeter& budget);

    /// Starts the low-memory trim.
    void start_pressure(std::span<const std::shared_ptr<PoolCore>> pools);

private:
    [[nodiscard]] Duration due(PoolCore& pool) const;
    [[nodiscard]] bool pressed(const PoolCore& pool) const noexcept;
    void visit(PoolCore& pool, BudgetMeter& budget);

    const PoolClock& clock_;
    IndexedHeap<Duration, PoolCore, &PoolCore::timer_position_> timers_;
    IndexedHeap<std::pair<std::int32_t, std::uint64_t>, PoolCore, &PoolCore::ready_position_> ready_;
    /// Pools that have used up this tick's batch.
    std::vector<PoolCore*> resting_;
    std::uint64_t tick_ = 0;
    std::uint64_t arrivals_ = 0;
    std::optional<Duration> pressure_until_;
    bool pressure_served_ = false;
    /// Such a pool is due again only after a pause, so having no work does not end the pressure.
    bool pressure_met_veto_ = false;
};

}  // namespace ebb::detail
