#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/pool_core.hpp>

namespace ebb::detail {

/// Times its scope, if it is the pool's turn for a sample.
class CostTimer {
public:
    CostTimer(PoolCore& pool, CostSamples& cost) : cost_(cost) {
        if (!pool.samples(cost)) return;
        keep_ = pool.shared_from_this();
        start_ = BudgetMeter::clock();
    }
    CostTimer(const CostTimer&) = delete;
    CostTimer& operator=(const CostTimer&) = delete;
    ~CostTimer() {
        if (!keep_) return;
        cost_.total += BudgetMeter::clock() - start_;
        ++cost_.samples;
    }

private:
    CostSamples& cost_;
    std::shared_ptr<PoolCore> keep_;
    Duration start_{};
};

}  // namespace ebb::detail
