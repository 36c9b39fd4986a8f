#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/config.hpp>
#include <ebb/pool_options.hpp>

namespace ebb::detail {

struct CostSamples {
    std::uint64_t calls = 0;
    std::uint64_t samples = 0;
    Duration total{};
};

/// Times its scope into `cost`, unless that is null.
class CostTimer {
public:
    explicit CostTimer(CostSamples* cost) noexcept
        : cost_(cost), start_(cost != nullptr ? BudgetMeter::clock() : Duration()) {}
    CostTimer(const CostTimer&) = delete;
    CostTimer& operator=(const CostTimer&) = delete;
    ~CostTimer() {
        if (cost_ == nullptr) return;
        cost_->total += BudgetMeter::clock() - start_;
        ++cost_->samples;
    }

private:
    CostSamples* cost_;
    Duration start_;
};

/// A sum of spans that are not negative. Over many objects, 64 bits of nanoseconds would overflow within days.
struct TimeSum {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    EBB_INLINE void add(Duration span) noexcept {
        const auto added = static_cast<std::uint64_t>(span.count());
        low += added;
        if (low < added) [[unlikely]]
            ++high;
    }
    [[nodiscard]] double nanoseconds() const noexcept {
        return static_cast<double>(high) * 0x1p64 + static_cast<double>(low);
    }
};

/// What a pool counts. A use lasts from an object's first spawn to its last unspawn. PoolStats derives the rest, so
/// that each end of a use changes two counters.
struct PoolCounters {
    std::uint64_t begun_uses = 0;
    TimeSum idle_time;
    std::uint64_t ended_uses = 0;
    TimeSum active_time;
    std::uint64_t peak_active = 0;
    /// Spawns and unspawns in the middle of a use.
    std::uint64_t shared_spawns = 0;
    std::uint64_t shared_releases = 0;
    /// Uses that the object's release ended, with no unspawn.
    std::uint64_t cut_uses = 0;
    std::uint64_t misses = 0;
    std::uint64_t peak_total = 0;
    std::uint64_t creations = 0;
    /// Objects that were added spawned.
    std::uint64_t expansions = 0;
    std::uint64_t exhaustions = 0;
    std::uint64_t auto_recycles = 0;
    CostSamples acquire_cost;
    CostSamples release_cost;

    EBB_INLINE void begin_use(Duration idled) noexcept {
        if (++begun_uses - ended_uses > peak_active) [[unlikely]]
            peak_active = begun_uses - ended_uses;
        idle_time.add(idled);
    }
    EBB_INLINE void end_use(Duration lasted) noexcept {
        ++ended_uses;
        active_time.add(lasted);
    }

    [[nodiscard]] PoolStats stats(std::size_t size, std::size_t bytes) const noexcept;
};

}  // namespace ebb::detail
