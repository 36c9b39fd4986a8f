#include "pool/release_scheduler.hpp"

#include <ebb/detail/finally.hpp>

#include <algorithm>
#include <limits>

#include "pool/sweep.hpp"

namespace ebb::detail {
namespace {

/// Behind every priority, or pools full of vetoes could take each tick's budget from the others.
constexpr std::int64_t last_in_line = std::numeric_limits<std::int64_t>::max();
/// How many pools a tick with a budget lines up.
constexpr std::size_t most_arrivals = 2048;
/// What working out a pool's time may spend on its index. A visit does the rest, under the budget.
constexpr std::size_t steps_to_schedule = 32;

}  // namespace

void ReleaseScheduler::make_room(std::size_t pools) {
    timers_.reserve(pools);
    ready_.reserve(pools);
}

Duration ReleaseScheduler::due(PoolCore& pool) const {
    if (pool.closed_) return never;
    if (pool.sweep_owed_) return clock_.now;
    const PoolOptions& options = pool.options_;
    if (options.sweep_interval != Duration::zero()) return after(pool.last_sweep_, options.sweep_interval);
    IdleIndex& idle = pool.idle_;
    const Duration retry = !idle.has_aside() ? never : idle.has_recalled() ? clock_.now : pool.retry_at_;
    if (pool.size_ <= options.floor) return retry;
    if (!pool.over() && idle.earliest_deadline() > clock_.now) return std::min(retry, idle.earliest_deadline());
    if (std::size_t steps = steps_to_schedule; !idle.tidy(steps)) return clock_.now;
    const PoolEntry* const lowest = pool.over() ? idle.next_to_evict() : nullptr;
    return std::min(
        {retry, idle.earliest_deadline(), lowest != nullptr ? after(lowest->last_use, options.surplus_delay) : never});
}

void ReleaseScheduler::schedule(PoolCore& pool) noexcept {
    if (ready_.contains(pool) || pool.resting_) return;
    const Duration when = due(pool);
    when == never ? timers_.erase(pool) : timers_.set(pool, when);
}

void ReleaseScheduler::forget(PoolCore& pool) noexcept {
    timers_.erase(pool);
    ready_.erase(pool);
}

void ReleaseScheduler::run(BudgetMeter& budget) {
    ++tick_;
    const Finally wake([this] {
        while (first_resting_ != nullptr) {
            PoolCore& pool = *std::exchange(first_resting_, first_resting_->next_resting_);
            pool.resting_ = false;
            schedule(pool);
        }
    });
    std::size_t arrivals_left = budget.can_interrupt() ? most_arrivals : unlimited;
    while (!budget.exhausted()) {
        for (; arrivals_left != 0 && !timers_.empty() && timers_.top_key() <= clock_.now; --arrivals_left) {
            PoolCore& pool = timers_.pop();
            ready_.set(pool, {pool.stubborn_ ? last_in_line : pool.options_.priority, ++arrivals_});
        }
        if (ready_.empty()) return;
        visit(ready_.pop(), budget);
        budget.step();
    }
}

void ReleaseScheduler::visit(PoolCore& pool, BudgetMeter& budget) {
    if (std::exchange(pool.batch_tick_, tick_) != tick_) pool.batch_used_ = 0;
    const std::size_t allowed = pool.options_.batch - std::min(pool.options_.batch, pool.batch_used_);
    if (allowed == 0 || pool.in_sweep_) {
        pool.resting_ = true;
        pool.next_resting_ = std::exchange(first_resting_, &pool);
        return;
    }
    if (due(pool) > clock_.now) return schedule(pool);
    const bool time_to_retry = pool.retry_at_ <= clock_.now || pool.options_.sweep_interval != Duration::zero();
    const bool retry = time_to_retry && !pool.sweep_unfinished_;
    Sweep sweep(pool, budget, retry ? Sweep::Occasion::retry : Sweep::Occasion::resume, allowed);
    sweep.expired_and_surplus();
    pool.batch_used_ += sweep.released();
    pool.stubborn_ = sweep.met_veto() && sweep.released() == 0;
    // A sweep that the budget cut short is still due.
    if (sweep.cut_short()) return;
    pool.sweep_owed_ = false;
    pool.last_sweep_ = clock_.now;
    if (time_to_retry) pool.retry_at_ = after(clock_.now, veto_retry);
}

}  // namespace ebb::detail
