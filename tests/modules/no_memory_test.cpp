#include <gtest/gtest.h>
#include <ebb/detail/pool_seam.hpp>
#include <ebb/event_bus.hpp>
#include <ebb/host.hpp>
#include <ebb/keyed_pools.hpp>

#include <thread>

#include "support/failing_new.hpp"
#include "support/test_allocator.hpp"

#if __cpp_exceptions
namespace ebb::test {
namespace {

using namespace std::chrono_literals;

struct Part final : Object<bool> {
    [[nodiscard]] bool can_release() const override { return target(); }
};

struct Signal : IReference {
    void clear() override {}
};
struct Alarm final : Signal {};

/// Uses every part of the layer, and misuses some. Whatever fails in it, it can be played again.
void play(Host& host, KeyedPools& keyed, const std::string& suffix) {
    auto& pools = host.add<ObjectPoolManager>();
    auto& bus = host.add<EventBus>();
    const auto single = pools.create<Part>("single" + suffix, {.capacity = 3, .expire_after = 1s}).value();
    const auto multi = pools.create<Part>("multi" + suffix, {.mode = SpawnMode::multi}).value();
    Subscription heard = bus.subscribe<Alarm>([&](const Alarm&) { bus.post(1); });

    auto lease = multi.add_spawned(Part::wrap(true), {.name = "shared", .bytes = 8});
    if (!lease) return;
    if (const Handle<Part> handle = multi.spawn("shared").detach()) {
        static_cast<void>(multi.unspawn(handle));
        static_cast<void>(multi.unspawn(handle));
    }
    for (int i = 0; i < 6; ++i) {
        const auto added =
            single.add(Part::wrap(i != 1), {.name = std::to_string(i), .priority = i % 3, .locked = i < 2});
        if (!added || !*added) continue;
        static_cast<void>(pools.add_dependency(*added, *lease));
        detail::LayerPool::link(*single.get(*added), **lease, true);
        static_cast<void>(single.set_locked(*added, false));
        static_cast<void>(single.set_expire_after(*added, 1s * i));
        single.spawn(std::to_string(i)).reset();
    }
    static_cast<void>(pools.why_alive(*lease));
    static_cast<void>(single.configure({.capacity = 2, .priority = 4}));
    if (Ref<Signal> alarm = ReferencePool::acquire<Alarm>()) bus.post(std::move(alarm));
    keyed.push("key" + suffix, 1);
    static_cast<void>(keyed.get<int>("key" + suffix));
    std::thread([&] {
        heard.reset();
        heard = {};
        lease->reset();
        *lease = {};
    }).join();
    pools.collect_gradually(single.objects());
    host.tick(2s);
    pools.signal_low_memory();
    host.tick(1min);
    pools.collect();
    static_cast<void>(pools.destroy(single));
}

TEST(NoMemory, TheHostWorksOnAfterAnyFailedAllocation) {
    std::optional<Host> host;
    std::optional<KeyedPools> keyed;
    fail_each_allocation([&] { play(host.emplace(), keyed.emplace(), " before"); },
                         [&] {
                             if (host && keyed) {
                                 play(*host, *keyed, " after");
                                 auto& pools = host->add<ObjectPoolManager>();
                                 for (int i = 0; i < 20; ++i) host->tick(1s);
                                 EXPECT_FALSE(pools.has_due_work());
                                 pools.collect();
                                 EXPECT_EQ(pools.find<Part>("multi after")->size(), 0U);
                                 for (const AnyPool& pool : pools.pools()) EXPECT_EQ(pool.releasable_count(), 0U);
                             }
                             host.reset();
                             keyed.reset();
                         });
}

TEST(NoMemory, AHostIsDestroyedWithoutAny) {
    fail_each_allocation(
        [] {
            Lease<Part> leaked;
            Host host;
            KeyedPools keyed;
            play(host, keyed, "");
            const auto pool = host.add<ObjectPoolManager>().create<Part>("leaking").value();
            leaked = pool.add_spawned(Part::wrap(true)).value();
            host.add<EventBus>().post(1);
        },
        [] {});
}

TEST(NoMemory, NorDoesItNeedTheGamesAllocator) {
    const DiagnosticsHandler previous = set_diagnostics_handler([](const Diagnostic&) {});
    const TestAllocator allocator;
    const std::uint64_t in_use = references_in_use();
    ASSERT_TRUE(ReferencePool::reserve<Part>(20) && ReferencePool::reserve<Alarm>(1));
    allocator.fail(true);
    {
        Host host;
        KeyedPools keyed;
        play(host, keyed, "");
        EXPECT_EQ(host.add<ObjectPoolManager>().find<Part>("multi")->stats().creations, 1U);
    }
    allocator.fail(false);
    EXPECT_EQ(references_in_use(), in_use);
    set_diagnostics_handler(previous);
}

TEST(NoMemory, NoneIsNeededForTheManyLeasesThatAJobDropsInEveryFrame) {
    Host host;
    const auto pool = host.add<ObjectPoolManager>().create<Part>("shared", {.mode = SpawnMode::multi}).value();
    ASSERT_TRUE(pool.add(Part::wrap(true)));
    std::vector<Lease<Part>> leases(6000);
    constexpr long plenty = 1000;
    long allocations = 0;
    for (int frame = 0; frame < 6; ++frame) {
        for (Lease<Part>& lease : leases) lease = pool.spawn();
        std::thread([&] {
            countdown = plenty;
            for (Lease<Part>& lease : leases) lease = {};
        }).join();
        host.tick(16ms);
        allocations = plenty - countdown.exchange(0);
    }
    EXPECT_EQ(allocations, 0);
}

[[noreturn]] void use_references_first_without_memory() {
    Host host;
    keeps_failing = true;
    countdown = 1;
    host.tick(1min);
    const bool acquired = detail::attempt([] { ReferencePool::acquire<Alarm>().reset(); });
    countdown = 0;
    std::_Exit(!acquired && ReferencePool::acquire<Alarm>() ? 0 : 1);
}

TEST(NoMemoryDeathTest, TheFirstUseOfReferencesInAProcessMayFail) {
    // This style starts the program anew.
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    EXPECT_EXIT(use_references_first_without_memory(), testing::ExitedWithCode(0), "");
}

TEST(NoMemory, ANameThatCouldNotBeMadeCanBeLater) {
    std::vector<std::string> texts(5000);
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = "scarce " + std::to_string(i);
    keeps_failing = false;
    int failures = 0;
    for (const std::string& text : texts) {
        countdown = 1;
        failures += detail::attempt([&] { static_cast<void>(Name(text)); }) ? 0 : 1;
        countdown = 0;
        ASSERT_EQ(Name(text).view(), text);
    }
    for (const std::string& text : texts) ASSERT_EQ(Name(text), Name(Name(text).view()));
    EXPECT_LT(failures, 30);
}

}  // namespace
}  // namespace ebb::test
#endif
