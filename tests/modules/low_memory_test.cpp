#include <thread>

#include "modules/pool_fixture.hpp"

namespace ebb::test {
namespace {

using namespace std::chrono_literals;

class LowMemory : public Pools {
protected:
    void settle(Duration step = 16ms) {
        for (int ticks = 0; ticks == 0 || pools.has_due_work(); ++ticks) {
            ASSERT_LT(ticks, 1000);
            host.tick(step);
        }
    }
};

TEST_F(LowMemory, TakesAllThatWasIdleWhateverTheLengthOfTheTicks) {
    pools.set_tick_budget({.count = 3});
    for (const Duration step : {Duration(0s), Duration(1h)}) {
        const Pool pool = make({.floor = 50, .batch = 1});
        for (int number = 0; number < 100; ++number) add(pool, number, {.priority = number % 3});
        pools.signal_low_memory();
        settle(step);
        EXPECT_EQ(pool.size(), 0U);
    }
}

TEST_F(LowMemory, SparesWhatWasBusyOrHasBeenUsedSince) {
    const Pool pool = make();
    add(pool, 1, {.priority = 9});
    add(pool, 2, {.name = "reused"});
    Lease<Probe> busy = add_spawned(pool, 3);
    const ObjectId locked = add(pool, 4, {.locked = true});
    const ObjectId needed = add(pool, 5);
    ASSERT_TRUE(pools.add_dependency(busy, needed));
    pools.signal_low_memory();

    pool.spawn("reused").reset();
    ASSERT_TRUE(pools.remove_dependency(busy, needed) && pool.set_locked(locked, false));
    busy.reset();
    add(pool, 6, {.priority = -9});
    settle();
    EXPECT_EQ(released, (Numbers{1}));

    pools.signal_low_memory();
    settle();
    EXPECT_EQ(pool.size(), 0U);
}

TEST_F(LowMemory, FollowsLeasesAndDependenciesIntoPoolsThatItHasPassed) {
    struct Holder final : Object<Lease<Probe>> {};
    const Pool low = make({.mode = SpawnMode::multi, .priority = -5});
    const Pool exempt = make({.trim_on_low_memory = false});
    const auto holders = pools.create<Holder>("holders").value();
    Lease<Probe> held = add_spawned(low, 1);
    ASSERT_TRUE(pools.add_dependency(held, add(low, 2)) && pools.add_dependency(held, add(exempt, 3)));
    ASSERT_TRUE(holders.add(Holder::wrap(std::move(held))));
    pools.set_tick_budget({.count = 1});
    pools.signal_low_memory();
    settle();
    EXPECT_EQ(released, (Numbers{1, 2}));
}

TEST_F(LowMemory, AsksAVetoAgainAFewTimes) {
    const Pool pool = make();
    Script& brief = pool.get(add(pool, 1))->target();
    Script& lasting = pool.get(add(pool, 2))->target();
    brief.veto = lasting.veto = true;
    pools.signal_low_memory();
    settle(1h);
    brief.veto = false;
    for (int i = 0; i < 20; ++i) host.tick(1h);
    lasting.veto = false;
    host.tick(1h);
    EXPECT_EQ(released, (Numbers{1}));
}

TEST_F(LowMemory, AlsoThatOfAnObjectWhichOnlyIdleOnesHeld) {
    struct Holder final : Object<Lease<Probe>> {};
    const Pool pool = make();
    const auto holders = pools.create<Holder>("holders").value();
    const auto add_held = [&](int number) -> Script& {
        Lease<Probe> held = add_spawned(pool, number);
        Script& script = held->target();
        holders.add(Holder::wrap(std::move(held))).value();
        return script;
    };
    Script& brief = add_held(1);
    Script& lasting = add_held(2);
    brief.veto = lasting.veto = true;
    pools.signal_low_memory();
    for (int i = 0; i < 3; ++i) host.tick(1h);
    brief.veto = false;
    for (int i = 0; i < 20; ++i) host.tick(1h);
    lasting.veto = false;
    host.tick(1h);
    EXPECT_EQ(released, (Numbers{1}));
}

TEST_F(LowMemory, ReachesTheLastPoolThoughItComesInEveryFrame) {
    const Pool first = make({.priority = -1});
    for (int i = 0; i < 3000; ++i) make();
    const ObjectId last = add(make({.priority = 1}), 1);
    pools.set_tick_budget({.count = 1});
    for (int frame = 0; frame < 20 && last; ++frame) {
        if (frame % 2 == 0) add(first, 0);
        pools.signal_low_memory();
        host.tick(16ms);
    }
    EXPECT_FALSE(last);
}

TEST_F(LowMemory, FindsAPoolWhosePriorityFallsMeanwhile) {
    const Pool first = make();
    const Pool second = make({.priority = 1});
    for (const int number : {1, 2, 3}) add(first, number);
    add(second, 4);
    pools.set_tick_budget({.count = 1});
    pools.signal_low_memory();
    host.tick(0s);
    ASSERT_TRUE(second.configure({.priority = -1}));
    settle();
    EXPECT_EQ(released, (Numbers{1, 4, 2, 3}));
}

TEST_F(LowMemory, MayBeSignalledOnAnyThreadAndEndsWithTheSlabs) {
    const Pool pool = make();
    for (int number = 0; number < 2000; ++number) add(pool, number);
    std::thread([&] { pools.signal_low_memory(); }).join();
    EXPECT_TRUE(pools.has_due_work());
    settle();
    EXPECT_EQ(ReferencePool::stats<Probe>().bytes, 0U);
    EXPECT_EQ(log.text(), "");
}

TEST_F(LowMemory, TakesWhatAnotherThreadHadDroppedJustBefore) {
    const auto drop = [](Lease<Probe> lease) { std::thread([&] { lease = {}; }).join(); };
    const Pool pool = make();
    Lease<Probe> later = add_spawned(pool, 0);
    drop(add_spawned(pool, 1));
    pools.signal_low_memory();
    host.tick(16ms);
    drop(std::move(later));
    settle();
    EXPECT_EQ(released, (Numbers{1}));

    ObjectPoolManager alone;
    drop(add_spawned(alone.create<Probe>("alone").value(), 2));
    alone.signal_low_memory();
    EXPECT_EQ(released, (Numbers{1, 2}));
}

TEST_F(LowMemory, DestroysIdleReferencesUnderTheBudget) {
    struct Note final : IReference {
        void clear() override {}
    };
    ReferencePool::trim_all();
    ASSERT_TRUE(ReferencePool::reserve<Note>(10'000));
    pools.set_tick_budget({.count = 50});
    pools.signal_low_memory();
    host.tick(16ms);
    EXPECT_GE(ReferencePool::stats<Note>().idle, 10'000U - 50 * 32);
    settle();
    EXPECT_EQ(ReferencePool::stats<Note>().bytes, 0U);
}

TEST_F(LowMemory, SparesTheReferencesThatAreReservedAfterIt) {
    struct Shot final : IReference {
        void clear() override {}
    };
    ASSERT_TRUE(ReferencePool::reserve<Shot>(500));
    pools.signal_low_memory();
    ASSERT_TRUE(ReferencePool::reserve<Shot>(100));
    settle();
    EXPECT_EQ(ReferencePool::stats<Shot>().idle, 100U);
    pools.signal_low_memory();
    settle();
    EXPECT_EQ(ReferencePool::stats<Shot>().idle, 0U);
}

TEST_F(LowMemory, GradualCollectionAndBatchesNeedNoTickWithoutAHost) {
    ObjectPoolManager alone;
    const Pool pool = alone.create<Probe>("alone", {.capacity = 2, .batch = 1}).value();
    add(pool, 0);
    const ObjectId first = add(pool, 1);
    add(pool, 2);
    alone.collect_gradually({&first, 1});
    EXPECT_EQ(released, (Numbers{0, 1}));
    alone.signal_low_memory();
    EXPECT_EQ(released, (Numbers{0, 1, 2}));
}

}  // namespace
}  // namespace ebb::test
