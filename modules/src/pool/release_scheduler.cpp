#include "pool/release_scheduler.hpp"

#include <ebb/detail/finally.hpp>

#include <algorithm>

#include "pool/sweep.hpp"

namespace ebb::detail {
namespace {

using namespace std::chrono_literals;

/// Nothing tells a pool that a veto has ended, so it asks again this often.
constexpr Duration veto_retry = 250ms;
constexpr Duration longest_pressure = 2s;

}  // namespace

bool ReleaseScheduler::pressed(const PoolCore& pool) const noexcept {
    return pressure_until_ && pool.options_.trim_on_low_memory;
}

Duration ReleaseScheduler::due(PoolCore& pool) const {
    if (pool.closed_) return never;
    const PoolOptions& options = pool.options_;
    const PoolEntry* const lowest = pool.idle_.next_to_evict();
    if (lowest != nullptr && pressed(pool) && pool.retry_at_ <= clock_.now) return clock_.now;
    if (options.sweep_interval != Duration::zero()) return after(pool.last_sweep_, options.sweep_interval);
    if (lowest == nullptr || pool.size_ <= options.floor) return never;
    Duration when = pool.idle_.deadline_of(*pool.idle_.next_to_expire());
    if (pool.over()) when = std::min(when, after(lowest->last_use, options.surplus_delay));
    return std::max(when, pool.retry_at_);
}

void ReleaseScheduler::schedule(PoolCore& pool) {
    if (ready_.contains(pool)) return;
    const Duration when = due(pool);
    when == never ? timers_.erase(pool) : timers_.set(pool, when);
}

void ReleaseScheduler::forget(PoolCore& pool) noexcept {
    timers_.erase(pool);
    ready_.erase(pool);
}

void ReleaseScheduler::start_pressure(std::span<const std::shared_ptr<PoolCore>> pools) {
    pressure_until_ = after(clock_.now, longest_pressure);
    pressure_served_ = pressure_met_veto_ = false;
    for (const auto& pool : pools) {
        pool->retry_at_ = {};
        schedule(*pool);
    }
}

void ReleaseScheduler::run(BudgetMeter& budget) {
    ++tick_;
    if (pressure_until_ && std::exchange(pressure_served_, true) && *pressure_until_ < clock_.now) {
        pressure_until_.reset();
    }
    const Finally wake([this] {
        for (PoolCore* const pool : resting_) schedule(*pool);
        resting_.clear();
    });
    while (has_work() && !budget.exhausted()) {
        while (!timers_.empty() && timers_.top_key() <= clock_.now) {
            PoolCore& pool = timers_.pop();
            ready_.set(pool, {pool.options_.priority, ++arrivals_});
        }
        visit(ready_.pop(), budget);
    }
    if (!has_work() && !pressure_met_veto_) pressure_until_.reset();
}

void ReleaseScheduler::visit(PoolCore& pool, BudgetMeter& budget) {
    if (std::exchange(pool.batch_tick_, tick_) != tick_) pool.batch_used_ = 0;
    const bool pressure = pressed(pool);
    const std::size_t allowed =
        pressure ? unlimited : pool.options_.batch - std::min(pool.options_.batch, pool.batch_used_);
    if (allowed == 0) {
        resting_.push_back(&pool);
        return;
    }
    const Finally reschedule([&] { schedule(pool); });
    if (due(pool) > clock_.now) return;
    Sweep sweep(pool, budget, allowed);
    if (pressure) {
        sweep.everything(ReleaseCause::low_memory);
    } else {
        sweep.expired();
        sweep.surplus();
    }
    pressure_met_veto_ |= pressure && sweep.met_veto();
    pool.batch_used_ += sweep.released();
    // A sweep that the budget cut short is still due.
    if (sweep.cut_short()) return;
    pool.last_sweep_ = clock_.now;
    if (sweep.met_veto()) pool.retry_at_ = after(clock_.now, veto_retry);
}

}  // namespace ebb::detail
