#include <ebb/detail/pool_counters.hpp>

namespace ebb::detail {
namespace {

Duration mean(double total, std::uint64_t count) {
    return Duration(count == 0 ? 0 : static_cast<Duration::rep>(total / static_cast<double>(count)));
}

Duration mean(const CostSamples& cost) { return mean(static_cast<double>(cost.total.count()), cost.samples); }

}  // namespace

PoolStats PoolCounters::stats(std::size_t size, std::size_t bytes) const noexcept {
    const std::uint64_t active = begun_uses - ended_uses;
    return {.total = size,
            .active = active,
            .idle = size - active,
            .bytes = bytes,
            .acquires = begun_uses + shared_spawns,
            .releases = ended_uses - cut_uses + shared_releases,
            .hits = begun_uses + shared_spawns - expansions,
            .misses = misses,
            .peak_active = peak_active,
            .peak_total = peak_total,
            .creations = creations,
            .destructions = creations - size,
            .expansions = expansions,
            .exhaustions = exhaustions,
            .auto_recycles = auto_recycles,
            .mean_lifetime = mean(active_time.nanoseconds(), ended_uses),
            .mean_idle_time = mean(idle_time.nanoseconds(), begun_uses - expansions),
            .mean_acquire_cost = mean(acquire_cost),
            .mean_release_cost = mean(release_cost)};
}

}  // namespace ebb::detail
