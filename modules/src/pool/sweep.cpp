#include "pool/sweep.hpp"

#include "pool/object_links.hpp"
#include "pool/pool_set.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t few_vetoes = 32;
/// How many of many one shed asks. More than an add brings, so that all get their turn.
constexpr int asked_in_turn = 2;
constexpr std::size_t tidying_steps = 64;
/// One of those moves an item through a heap, which misses the cache several times.
constexpr std::size_t cost_of_tidying = 4;

}  // namespace

Sweep::Sweep(PoolCore& pool, BudgetMeter& budget, Occasion occasion, std::size_t limit)
    : pool_(pool),
      budget_(budget),
      limit_(limit),
      most_vetoes_(2 * pool.size_ + few_vetoes),
      occasion_(occasion),
      interruptible_(budget.can_interrupt()),
      outermost_(!std::exchange(pool.in_sweep_, true)) {
    if (!outermost_ || occasion == Occasion::resume || !pool.idle_.has_aside()) return;
    // Asking them first each time, a small budget would never get past them.
    if (!(pool.sweep_unfinished_ && interruptible_) && restore_if_few()) return;
    if (occasion != Occasion::shed) {
        pool.idle_.recall();
        return;
    }
    for (int i = 0; i < asked_in_turn && pool.idle_.has_aside(); ++i) pool.idle_.restore_one();
}

Sweep::~Sweep() {
    if (outermost_) {
        pool_.in_sweep_ = false;
        pool_.sweep_unfinished_ = cut_short_;
        const bool waits_for_retry = occasion_ >= Occasion::retry && pool_.options_.sweep_interval == Duration::zero();
        if (!cut_short_ && !waits_for_retry && pool_.idle_.has_aside()) restore_if_few();
        pool_.shrink_if_empty();
    }
    if (occasion_ == Occasion::shed) pool_.sweep_owed_ = cut_short_;
    pool_.set().scheduler.schedule(pool_);
}

bool Sweep::restore_if_few() {
    std::size_t count = pool_.idle_.count_aside(few_vetoes + 1);
    if (count > few_vetoes) return false;
    for (; count != 0; --count) pool_.idle_.restore_one();
    return true;
}

bool Sweep::may_go_on() noexcept {
    if (released_ != limit_ && !budget_.exhausted()) return true;
    cut_short_ = true;
    return false;
}

bool Sweep::tidy() {
    for (;;) {
        std::size_t steps = tidying_steps;
        if (pool_.idle_.tidy(steps)) {
            // The first steps are part of the last release.
            if (steps < tidying_steps / 2) budget_.step((tidying_steps - steps) * cost_of_tidying);
            return true;
        }
        budget_.step(tidying_steps * cost_of_tidying);
        if (!may_go_on()) return false;
    }
}

bool Sweep::take(PoolEntry& entry, ReleaseCause cause) {
    if (!may_go_on()) return false;
    IdleIndex::prefetch_after(entry);
    const SlotRef ref = PoolCore::ref(entry);
    if (PoolCore::releasable(entry)) {
        ++released_;
        budget_.spend();
        pool_.release(entry, cause);
        return true;
    }
    ++vetoes_;
    return ref.alive() == nullptr || set_aside(entry);
}

bool Sweep::set_aside(PoolEntry& entry) {
    budget_.call();
    if (entry.unused()) {
        pool_.idle_.prepare(entry);
        pool_.idle_.set_aside(entry);
    }
    return vetoes_ < most_vetoes_;
}

template <class Pass>
void Sweep::with_recalled(std::size_t enough, Pass pass) {
    pass();
    if (!outermost_ || occasion_ == Occasion::shed) return;
    while (!cut_short_ && released_ < enough && pool_.idle_.has_recalled() && may_go_on()) {
        pool_.idle_.restore_one();
        pass();
        budget_.step();
    }
}

void Sweep::expired() {
    IdleIndex& idle = pool_.idle_;
    const auto has_expired = [&](const PoolEntry* e) {
        return e != nullptr && idle.deadline_of(*e) <= pool_.clock_->now;
    };
    while (above_floor() && can_search()) {
        PoolEntry* const oldest = idle.next_to_expire();
        if (!has_expired(oldest)) return;
        // A floor or a batch may end the pass early, so the lowest priority goes first where it can.
        PoolEntry* const lowest = idle.next_to_evict();
        if (!take(has_expired(lowest) ? *lowest : *oldest, ReleaseCause::expired)) return;
    }
}

void Sweep::surplus() {
    while (pool_.over() && above_floor() && can_search()) {
        PoolEntry* const lowest = pool_.idle_.next_to_evict();
        if (lowest == nullptr || after(lowest->last_use, pool_.options_.surplus_delay) > pool_.clock_->now) return;
        if (!take(*lowest, ReleaseCause::over_capacity)) return;
    }
}

void Sweep::up_to(std::size_t count) {
    while (released_ < count && can_search()) {
        PoolEntry* const lowest = pool_.idle_.next_to_evict();
        if (lowest == nullptr || !take(*lowest, ReleaseCause::requested)) return;
    }
}

void Sweep::expired_and_surplus() {
    with_recalled(unlimited, [this] {
        expired();
        if (!cut_short_) surplus();
    });
}

void Sweep::expired_and_up_to(std::size_t count) {
    with_recalled(count, [&] {
        expired();
        up_to(count);
    });
}

void Sweep::everything() {
    with_recalled(unlimited, [this] { up_to(unlimited); });
}

void Sweep::idle_since(UseStamp moment, std::uint32_t signal) {
    const auto is_older = [&](const PoolEntry* entry) { return entry != nullptr && !(moment < entry->stamp()); };
    with_recalled(unlimited, [&] {
        while (can_search()) {
            PoolEntry* next = pool_.idle_.next_to_evict();
            if (!is_older(next)) next = pool_.idle_.longest_idle();
            if (!is_older(next)) return;
            const bool spared = find_links(*next) != nullptr && find_links(*next)->spared_by == signal;
            if (!(spared ? may_go_on() && set_aside(*next) : take(*next, ReleaseCause::low_memory))) return;
        }
    });
}

}  // namespace ebb::detail
