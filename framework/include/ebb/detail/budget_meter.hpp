#pragma once

#include <ebb/time.hpp>

#include <algorithm>

namespace ebb::detail {

/// Tracks what is left of a Budget.
class BudgetMeter {
public:
    explicit BudgetMeter(const Budget& budget) noexcept
        : left_(budget.count), deadline_(budget.time == never ? never : after(clock(), budget.time)) {}

    [[nodiscard]] bool exhausted() const noexcept {
        return left_ == 0 || (deadline_ != never && started_ && clock() >= deadline_);
    }

    void spend() noexcept {
        if (left_ != 0) --left_;
        started_ = true;
    }

    /// Counts work that finishes no item. It takes time, but leaves `Budget::count` to the items.
    void step(std::size_t count = 1) noexcept {
        started_ = true;
        steps_left_ -= std::min(steps_left_, count);
        if (steps_left_ == 0) left_ = 0;
    }
    /// The same for a call into user code, such as a veto.
    void call() noexcept { step(steps_per_call); }
    /// Bounds those too: as many calls as there may be items, and enough for a small count to get anywhere.
    void limit_steps() noexcept {
        if (left_ < unlimited / 2 / steps_per_call) steps_left_ = std::max(left_, fewest_calls) * steps_per_call;
    }
    [[nodiscard]] bool limited() const noexcept { return deadline_ != never || left_ <= unlimited / 2; }
    /// Whether steps can use it up.
    [[nodiscard]] bool can_interrupt() const noexcept { return deadline_ != never || steps_left_ <= unlimited / 2; }

    static Duration clock() noexcept { return std::chrono::steady_clock::now().time_since_epoch(); }

private:
    static constexpr std::size_t steps_per_call = 16;
    static constexpr std::size_t fewest_calls = 64;

    std::size_t left_;
    std::size_t steps_left_ = unlimited;
    Duration deadline_;
    bool started_ = false;
};

}  // namespace ebb::detail
