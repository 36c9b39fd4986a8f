#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/pool_core.hpp>

namespace ebb::detail {

/// One pass of releases over a pool. It looks at the index afresh for each object, since hooks may change anything.
/// The caller has a Guard.
class Sweep {
public:
    Sweep(PoolCore& pool, BudgetMeter& budget, std::size_t limit = unlimited) noexcept
        : pool_(pool), budget_(budget), limit_(limit) {}
    Sweep(const Sweep&) = delete;
    Sweep& operator=(const Sweep&) = delete;
    ~Sweep();

    /// Releases what has expired, down to the floor.
    void expired();
    /// Evicts down to the capacity and the byte budget.
    void surplus();
    /// Evicts until this pass has released `count` in all.
    void up_to(std::size_t count, ReleaseCause cause);
    void everything(ReleaseCause cause) { up_to(unlimited, cause); }

    [[nodiscard]] std::size_t released() const noexcept { return released_; }
    [[nodiscard]] bool cut_short() const noexcept { return cut_short_; }
    [[nodiscard]] bool met_veto() const noexcept { return !vetoed_.empty(); }

private:
    /// Returns false if the pass must stop.
    bool take(PoolEntry& entry, ReleaseCause cause);
    [[nodiscard]] bool above_floor() const noexcept { return pool_.size_ > pool_.options_.floor; }

    PoolCore& pool_;
    BudgetMeter& budget_;
    std::size_t limit_;
    std::size_t released_ = 0;
    bool cut_short_ = false;
    /// Out of the index until the pass ends.
    std::vector<SlotRef> vetoed_;
};

}  // namespace ebb::detail
