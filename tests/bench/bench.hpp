#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace bench {

/// Registers `case/implementation`.
template <class Run>
benchmark::internal::Benchmark* add(const std::string& name, Run run) {
    return benchmark::RegisterBenchmark(name.c_str(), std::move(run));
}

inline void count_items(benchmark::State& state, std::size_t per_iteration) {
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(per_iteration));
}

/// 0 to `count` - 1, in an order that every implementation shares.
inline std::vector<std::uint32_t> shuffled(std::size_t count, std::uint32_t seed = 1) {
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0U);
    std::shuffle(order.begin(), order.end(), std::mt19937(seed));
    return order;
}

/// Whether a checksum equals the first that was given for its case. If not, the program ends with a failure.
bool agrees(const std::string& name, std::uint64_t checksum);

void add_reference_cases();
void add_pool_cases();
void add_entity_cases();
void add_frame_cases();
void add_mixed_frame_cases();
void add_asset_cases();

/// Prints the bytes of overhead per object, and resident memory around a burst.
void print_memory();

}  // namespace bench
