#pragma once

#include <ebb/time.hpp>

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

    static Duration clock() noexcept { return std::chrono::steady_clock::now().time_since_epoch(); }

private:
    std::size_t left_;
    Duration deadline_;
    bool started_ = false;
};

}  // namespace ebb::detail
