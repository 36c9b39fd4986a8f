#include <ebb/event_bus.hpp>

#include <thread>

#include "modules/pool_fixture.hpp"

namespace ebb::test {
namespace {

using namespace std::chrono_literals;

using OtherThreads = Pools;

TEST_F(OtherThreads, ALeaseEndsOnTheHostsThreadInTheNextTick) {
    const Pool pool = make();
    Lease<Probe> destroyed = add_spawned(pool, 1);
    Lease<Probe> overwritten = add_spawned(pool, 2);
    std::thread::id hook_thread;
    destroyed->target().on_unspawn = [&] { hook_thread = std::this_thread::get_id(); };
    std::thread([&] {
        const Lease<Probe> mine = std::move(destroyed);
        overwritten = {};
    }).join();
    EXPECT_EQ(pool.stats().active, 2U);
    host.tick(0s);
    EXPECT_EQ(pool.stats().idle, 2U);
    EXPECT_EQ(hook_thread, std::this_thread::get_id());
    EXPECT_EQ(log.text(), "");
}

TEST_F(OtherThreads, WhatTheirLeasesLeaveOverCapacityGoesUnderTheBudget) {
    const Pool pool = make({.capacity = 0, .sweep_interval = never});
    std::vector<Lease<Probe>> leases(600);
    for (Lease<Probe>& lease : leases) lease = add_spawned(pool, 0);
    std::thread([&] { leases.clear(); }).join();
    for (const std::size_t left : {344U, 88U, 0U}) {
        host.tick(16ms);
        EXPECT_EQ(pool.size(), left);
    }
}

TEST_F(OtherThreads, SharedLeasesMayBeDroppedWhileTheHostTicks) {
    const Pool pool = make({.mode = SpawnMode::multi});
    const Lease<Probe> own = add_spawned(pool, 1);
    std::vector<Lease<Probe>> shares(10'000);
    for (Lease<Probe>& share : shares) share = pool.spawn();
    std::thread dropper([&] { shares.clear(); });
    while (own->spawn_count() != 1) host.tick(0s);
    dropper.join();
    EXPECT_EQ(pool.stats().releases, 10'000U);
}

TEST_F(OtherThreads, HandlesMayBeDroppedWhileTheHostIsDestroyedAndAnotherIsMade) {
    const auto capture = std::make_shared<int>();
    for (int round = 0; round < 100; ++round) {
        auto dying = std::make_unique<Host>();
        const Pool pool = dying->add<ObjectPoolManager>().create<Probe>("pool").value();
        std::vector<std::pair<Lease<Probe>, Subscription>> handles;
        handles.reserve(50);
        for (int i = 0; i < 50; ++i)
            handles.emplace_back(add_spawned(pool, i), dying->add<EventBus>().subscribe<int>([capture](int) {}));
        std::thread dropper([&] { handles.clear(); });
        dying = std::make_unique<Host>();
        dying.reset();
        const Lease<Probe> next = add_spawned(make(), 0);
        dropper.join();
        host.tick(0s);
        EXPECT_TRUE(next);
    }
    EXPECT_EQ(released.size(), 5000U);
    EXPECT_EQ(capture.use_count(), 1);
    EXPECT_EQ(log.size(), log.count(ErrorCode::leaked));
}

TEST_F(OtherThreads, ALeaseThatAWorkerDropsAsItsModuleStopsIsNoLeak) {
    struct Jobs final : Module {
        void shutdown() override {
            std::thread([this] { lease = {}; }).join();
        }
        Lease<Probe> lease;
    };
    host.add<Jobs>().lease = add_spawned(make(), 1);
    host.shutdown();
    EXPECT_EQ(log.text(), "");
}

TEST_F(OtherThreads, WithoutAHostTheNextAddEndsTheLease) {
    ObjectPoolManager alone;
    const Pool pool = alone.create<Probe>("alone").value();
    std::thread([](Lease<Probe> /*dropped*/) {}, add_spawned(pool, 1)).join();
    add(pool, 2);
    EXPECT_EQ(pool.stats().idle, 2U);
}

TEST_F(OtherThreads, ASubscriptionFallsSilentAtOnceAndIsFreedByTheTick) {
    auto& bus = host.add<EventBus>();
    const auto heard = std::make_shared<int>(0);
    std::thread([](Subscription /*dropped*/) {}, bus.subscribe<int>([heard](int) { ++*heard; })).join();
    bus.send(1);
    EXPECT_EQ(heard.use_count(), 2);
    host.tick(0s);
    EXPECT_EQ(*heard, 0);
    EXPECT_EQ(heard.use_count(), 1);
    EXPECT_FALSE(bus.has_subscribers<int>());
    EXPECT_EQ(log.text(), "");
}

}  // namespace
}  // namespace ebb::test
