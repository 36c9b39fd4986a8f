#include <array>

#include "modules/pool_fixture.hpp"

namespace ebb::test {
namespace {

using namespace std::chrono_literals;

TEST_F(Pools, EvictionGoesByPriorityThenAgeAndSparesLocksAndVetoes) {
    const Pool pool = make();
    add(pool, 1, {.priority = 5});
    add(pool, 2);
    const ObjectId locked = add(pool, 3, {.locked = true});
    pool.get(add(pool, 4))->target().veto = true;
    add(pool, 5);
    add(pool, 6, {.priority = -1});
    ASSERT_TRUE(pool.set_locked(locked, false));
    ASSERT_TRUE(pool.set_capacity(0));
    EXPECT_EQ(released, (Numbers{6, 2, 3, 5, 1}));
}

TEST_F(Pools, ExpiryRunsOnRealTimeAndAnObjectMayHaveItsOwn) {
    const Pool pool = make({.expire_after = 10s});
    add(pool, 1, {.expire_after = 30s});
    add(pool, 2);
    add(pool, 3, {.expire_after = 2s});
    host.tick(1s, 1h);
    EXPECT_TRUE(released.empty());
    host.tick(2s, 0s);
    EXPECT_EQ(released, (Numbers{3}));
    host.tick(8s);
    EXPECT_EQ(released, (Numbers{3, 2}));
    host.tick(20s);
    EXPECT_EQ(pool.size(), 0U);
}

TEST_F(Pools, ShorterExpiryAppliesToAnObjectThatIsSpawnedMeanwhile) {
    const Pool pool = make({.expire_after = 1h});
    add(pool, 1, {.name = "other", .expire_after = 30s});
    add(pool, 2, {.priority = 1});
    Lease<Probe> lease = pool.spawn();
    ASSERT_TRUE(pool.set_expire_after(1s));
    lease.reset();
    host.tick(2s);
    EXPECT_EQ(released, (Numbers{2}));
}

TEST_F(Pools, ExpiredObjectGoesOnceItsVetoEnds) {
    const Pool pool = make({.expire_after = 1s});
    Script& script = pool.get(add(pool, 1))->target();
    script.veto = true;
    host.tick(2s);
    EXPECT_FALSE(pools.has_due_work());
    script.veto = false;
    host.tick(1s);
    EXPECT_EQ(released, (Numbers{1}));
}

TEST_F(Pools, OneVetoDoesNotKeepItsPoolFromALowMemorySignal) {
    const Pool pool = make({.expire_after = 1s});
    pool.get(add(pool, 1))->target().veto = true;
    host.tick(2s);
    add(pool, 2);
    pools.signal_low_memory();
    host.tick(16ms);
    EXPECT_EQ(released, (Numbers{2}));
}

TEST_F(Pools, FloorBatchAndByteBudgetLimitReleases) {
    const Pool paced = make({.expire_after = 1s, .floor = 2, .batch = 3});
    for (int number = 0; number < 10; ++number) add(paced, number);
    for (const std::size_t left : {7U, 4U, 2U, 2U}) {
        host.tick(2s);
        EXPECT_EQ(paced.size(), left);
    }
    const Pool heavy = make({.byte_budget = 100});
    for (const int number : {20, 21, 22}) add(heavy, number, {.bytes = 40});
    EXPECT_EQ(released.back(), 20);
    EXPECT_EQ(heavy.stats().bytes, 80U);
}

TEST_F(Pools, TickBudgetGoesToTheLowestPriorityFirst) {
    const Pool dear = make({.expire_after = 1s, .priority = 1});
    const Pool cheap = make({.expire_after = 2s});
    for (const int number : {1, 2, 3}) add(dear, number);
    for (const int number : {4, 5, 6}) add(cheap, number);
    pools.set_tick_budget({.count = 4});
    host.tick(3s);
    EXPECT_EQ(released, (Numbers{4, 5, 6, 1}));
    EXPECT_TRUE(pools.has_due_work());
    host.tick(0s);
    EXPECT_EQ(released.size(), 6U);
}

TEST_F(Pools, HooksLearnTheCause) {
    std::vector<ReleaseCause> causes;
    const Pool pool = make({.expire_after = 1s});
    const auto add_one = [&] {
        pool.get(add(pool, 0))->target().on_release = [&](ReleaseCause cause) { causes.push_back(cause); };
    };
    add_one();
    host.tick(2s);
    add_one();
    ASSERT_TRUE(pool.set_capacity(0));
    ASSERT_TRUE(pool.set_capacity(9));
    add_one();
    pools.collect();
    add_one();
    pools.signal_low_memory();
    host.tick(0s);
    add_one();
    host.tick(0s);
    host.shutdown();
    using enum ReleaseCause;
    EXPECT_EQ(causes, (std::vector{expired, over_capacity, requested, low_memory, shutdown}));
}

TEST_F(Pools, FilterChoosesAmongThoseThatCanGo) {
    const Pool pool = make();
    for (int number = 1; number <= 8; ++number) add(pool, number, {.locked = number == 2});
    EXPECT_EQ(pool.release_if([](const Probe& probe) { return probe.target().number % 2 == 0; }, 2), 2U);
    EXPECT_EQ(released, (Numbers{4, 6}));
}

TEST_F(Pools, ReleaseHookMayUnspawnReadCreateAndDestroy) {
    const Pool pool = make();
    const Pool full = make({.capacity = 0});
    Lease<Probe> elsewhere = add_spawned(full, 10);
    Lease<Probe> sibling = add_spawned(pool, 11);
    pool.get(add(pool, 1))->target().on_release = [&](ReleaseCause) {
        elsewhere.reset();
        sibling.reset();
        EXPECT_EQ(pool.size(), 3U);
        add(make(), 12);
    };
    pool.get(add(pool, 2))->target().on_release = [&](ReleaseCause) { ASSERT_TRUE(pools.destroy(pool)); };
    add(pool, 3);
    ASSERT_TRUE(pool.set_capacity(0));
    host.shutdown();
    std::ranges::sort(released);
    EXPECT_EQ(released, (Numbers{1, 2, 3, 10, 11, 12}));
}

TEST_F(Pools, LongChainOfLeasesIsReleasedWithoutRecursion) {
    struct Link final : Object<Lease<Link>> {};
    const auto pool = pools.create<Link>("links", {.capacity = 0}).value();
    Lease<Link> head;
    for (int i = 0; i < 100'000; ++i) head = pool.add_spawned(Link::wrap(std::move(head))).value();
    head.reset();
    EXPECT_EQ(pool.size(), 0U);
}

TEST_F(Pools, LockedUserKeepsItsDependencyAndGoesFirst) {
    const Pool textures = make({.expire_after = 1s});
    const Pool materials = make({.expire_after = 1s});
    const ObjectId texture = add(textures, 1);
    const ObjectId material = add(materials, 2, {.locked = true});
    ASSERT_TRUE(pools.add_dependency(material, texture));
    host.tick(5s);
    EXPECT_EQ(pools.collect(), 0U);
    EXPECT_EQ(textures.release(texture).error().code(), ErrorCode::in_use);
    ASSERT_TRUE(materials.set_locked(material, false));
    EXPECT_EQ(pools.collect(), 2U);
    EXPECT_EQ(released, (Numbers{2, 1}));
}

TEST_F(Pools, DependenciesCountAndRefuseCyclesAndOtherHosts) {
    const Pool pool = make();
    const ObjectId a = add(pool, 1, {.locked = true});
    const ObjectId b = add(pool, 2);
    const ObjectId c = add(pool, 3);
    ASSERT_TRUE(pools.add_dependency(a, b) && pools.add_dependency(a, b) && pools.add_dependency(b, c));
    EXPECT_EQ(pools.add_dependency(c, a).error().code(), ErrorCode::cycle);
    EXPECT_EQ(pools.add_dependency(a, a).error().code(), ErrorCode::cycle);
    EXPECT_EQ(pools.remove_dependency(a, c).error().code(), ErrorCode::not_found);
    EXPECT_EQ(ObjectPoolManager().add_dependency(a, c).error().code(), ErrorCode::foreign_object);
    ASSERT_TRUE(pools.remove_dependency(a, b));
    EXPECT_EQ(pools.collect(), 0U);
    ASSERT_TRUE(pools.remove_dependency(a, b));
    EXPECT_EQ(pools.collect(), 2U);
}

TEST_F(Pools, DeepChainGoesUsersFirstInACollectAndAtShutdown) {
    const std::array<Pool, 2> two{make(), make()};
    for (const bool at_shutdown : {false, true}) {
        released.clear();
        ObjectId used;
        for (int number = 99'999; number >= 0; --number) {
            const ObjectId user = add(two[number % 2], number, {.locked = at_shutdown});
            if (used) pools.add_dependency(user, used).value();
            used = user;
        }
        at_shutdown ? host.shutdown() : static_cast<void>(pools.collect());
        EXPECT_EQ(released.size(), 100'000U);
        EXPECT_TRUE(std::ranges::is_sorted(released));
    }
}

TEST_F(Pools, CollectObeysABudgetOnlyIfGivenOne) {
    const Pool pool = make();
    for (int number = 0; number < 1000; ++number) add(pool, number);
    EXPECT_EQ(pools.collect({.count = 10}), 10U);
    EXPECT_EQ(pools.collect({.time = 0s}), 1U);
    EXPECT_EQ(pools.collect(), 989U);
}

}  // namespace
}  // namespace ebb::test
