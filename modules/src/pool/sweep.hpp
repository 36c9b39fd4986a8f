#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/pool_core.hpp>

namespace ebb::detail {

/// One pass of releases over a pool. It looks at the index afresh for each object, since hooks may change anything,
/// and reschedules the pool when it ends. The caller has a Guard.
///
/// A few objects that vetoed before are asked in their turn. Many are asked only once the others are done with, so that
/// they cost a pass nothing until then, and a budget can spread them over ticks.
class Sweep {
public:
    /// Decides which objects that vetoed before are asked again.
    enum class Occasion : std::uint8_t {
        /// All, for a call of the game's.
        call,
        /// A few, for an add or an unspawn that finds the pool over capacity.
        shed,
        /// All, for a tick.
        retry,
        /// Those that an earlier pass has left.
        resume,
    };

    Sweep(PoolCore& pool, BudgetMeter& budget, Occasion occasion, std::size_t limit = unlimited);
    Sweep(const Sweep&) = delete;
    Sweep& operator=(const Sweep&) = delete;
    ~Sweep();

    /// Releases what has expired, then evicts down to the capacity and the byte budget. Both stop at the floor.
    void expired_and_surplus();
    /// Releases what has expired, then evicts until `count` have gone in all.
    void expired_and_up_to(std::size_t count);
    void everything();
    /// Releases what was unused when that low-memory signal came.
    void idle_since(UseStamp moment, std::uint32_t signal);

    [[nodiscard]] std::size_t released() const noexcept { return released_; }
    [[nodiscard]] bool cut_short() const noexcept { return cut_short_; }
    [[nodiscard]] bool met_veto() const noexcept { return vetoes_ != 0; }

private:
    /// Runs `pass`, and again for each recalled object until `enough` have gone.
    template <class Pass>
    void with_recalled(std::size_t enough, Pass pass);
    void expired();
    void surplus();
    void up_to(std::size_t count);

    // These return false if the pass must stop.
    bool take(PoolEntry& entry, ReleaseCause cause);
    bool set_aside(PoolEntry& entry);
    bool may_go_on() noexcept;
    /// Brings the index up to date under the budget.
    bool tidy();
    bool can_search() { return !interruptible_ || tidy(); }

    [[nodiscard]] bool above_floor() const noexcept { return pool_.size_ > pool_.options_.floor; }
    /// Returns false, and does nothing, if there are many.
    bool restore_if_few();

    PoolCore& pool_;
    BudgetMeter& budget_;
    std::size_t limit_;
    std::size_t released_ = 0;
    std::size_t vetoes_ = 0;
    /// Vetoes that put each other back must not keep a pass going for ever.
    std::size_t most_vetoes_;
    Occasion occasion_;
    bool interruptible_;
    /// A hook's pass inside another must not undo what that has set aside.
    bool outermost_;
    bool cut_short_ = false;
};

}  // namespace ebb::detail
