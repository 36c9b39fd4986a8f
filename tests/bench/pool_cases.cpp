#include <fmt/core.h>
#include <ebb/host.hpp>
#include <ebb/object_pool_manager.hpp>

#include <queue>
#include <unordered_map>

#include "bench.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

struct Thing final : ebb::Object<std::uint64_t> {};

constexpr std::size_t name_count = 16;
constexpr std::size_t requests = 1024;

std::string name_of(std::size_t number) { return fmt::format("enemy_{}", number % name_count); }

void spawn_ebb(benchmark::State& state, std::size_t count) {
    ebb::ObjectPoolManager pools;
    const auto pool = pools.create<Thing>("things", {.expire_after = 60s}).value();
    std::vector<ebb::Lease<Thing>> in_use;
    for (std::size_t i = 0; i < count; ++i) pool.add(Thing::wrap(i), {.name = name_of(i)}).value();
    for (std::size_t i = 0; i < count / 2; ++i) in_use.push_back(pool.spawn(name_of(i)));
    std::vector<ebb::Name> names;
    for (const std::uint32_t number : shuffled(requests)) names.emplace_back(name_of(number));
    for ([[maybe_unused]] auto step : state) {
        for (const ebb::Name name : names) {
            const ebb::Lease<Thing> thing = pool.spawn(name);
            benchmark::DoNotOptimize(thing.get());
        }
    }
    if (pool.stats().misses != 0) state.SkipWithError("a spawn missed");
    count_items(state, requests);
}

void spawn_map_of_queues(benchmark::State& state, std::size_t count) {
    std::vector<std::uint64_t> things(count);
    std::unordered_map<std::string, std::queue<std::uint64_t*>> idle;
    for (std::size_t i = 0; i < count; ++i) idle[name_of(i)].push(&things[i]);
    for (std::size_t i = 0; i < count / 2; ++i) idle[name_of(i)].pop();
    std::vector<std::string> names;
    for (const std::uint32_t number : shuffled(requests)) names.push_back(name_of(number));
    for ([[maybe_unused]] auto step : state) {
        for (const std::string& name : names) {
            const auto found = idle.find(name);
            if (found == idle.end() || found->second.empty()) continue;
            std::uint64_t* const thing = found->second.front();
            found->second.pop();
            benchmark::DoNotOptimize(thing);
            idle[name].push(thing);
        }
    }
    count_items(state, requests);
}

void evict(benchmark::State& state, std::size_t count) {
    ebb::ObjectPoolManager pools;
    const auto pool = pools.create<Thing>("things").value();
    const std::vector<std::uint32_t> draws = shuffled(count);
    for ([[maybe_unused]] auto step : state) {
        state.PauseTiming();
        for (const ebb::ObjectId id : pool.objects()) pool.set_locked(id, false).value();
        pool.release_unused();
        // Every round starts from fresh memory, so that the result does not depend on the number of rounds.
        ebb::ReferencePool::trim_all();
        pool.set_capacity(count).value();
        for (const std::uint32_t draw : draws) {
            const auto priority = static_cast<std::int32_t>(draw / 10 % 8);
            pool.add(Thing::wrap(draw), {.priority = priority, .locked = draw % 10 == 0}).value();
        }
        state.ResumeTiming();
        pool.set_capacity(count / 2).value();
    }
    if (pool.size() != count / 2) state.SkipWithError("the pool did not halve");
    count_items(state, count / 2);
}

void tick(benchmark::State& state, std::size_t count) {
    ebb::Host host;
    auto& pools = host.add<ebb::ObjectPoolManager>();
    for (std::size_t i = 0; i < count; ++i) {
        pools.create<Thing>(fmt::format("pool {}", i), {.expire_after = 1000h})->add(Thing::wrap(i)).value();
    }
    for ([[maybe_unused]] auto step : state) host.tick(1us);
    count_items(state, 1);
}

}  // namespace

void add_pool_cases() {
    for (const auto& size : {std::pair("1k", 1'000U), std::pair("100k", 100'000U)}) {
        const std::size_t count = size.second;
        add(fmt::format("spawn_{}/ebb", size.first), [=](auto& state) { spawn_ebb(state, count); });
        add(fmt::format("spawn_{}/map_of_queues", size.first), [=](auto& state) { spawn_map_of_queues(state, count); });
        add(fmt::format("evict_{}/ebb", size.first), [=](auto& state) { evict(state, count); });
    }
    add("tick_10_pools/ebb", [](auto& state) { tick(state, 10); });
    add("tick_10k_pools/ebb", [](auto& state) { tick(state, 10'000); });
}

}  // namespace bench
