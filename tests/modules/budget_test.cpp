#include <ebb/keyed_pools.hpp>

#include "modules/pool_fixture.hpp"

namespace ebb::test {
namespace {

using namespace std::chrono_literals;

struct Asked final : Object<std::function<bool()>> {
    [[nodiscard]] bool can_release() const override { return target()(); }
};

class Budgets : public Pools {
protected:
    ObjectPool<Asked> make_asked(const PoolOptions& options) {
        return pools.create<Asked>("asked " + std::to_string(++made), options).value();
    }
    ObjectId add_asked(const ObjectPool<Asked>& pool) {
        return pool.add(Asked::wrap([this] { return ++questions, willing; })).value();
    }
    /// The most vetoes that one of these ticks asked.
    int most_questions(int ticks, Duration step) {
        int most = 0;
        for (int i = 0; i < ticks; ++i) {
            questions = 0;
            host.tick(step);
            most = std::max(most, questions);
        }
        return most;
    }

    int questions = 0;
    bool willing = false;
};

TEST_F(Budgets, ATickAsksABoundedNumberOfVetoesAndAllGetTheirTurn) {
    pools.set_tick_budget({.count = 100});
    for (const Duration interval : {Duration(0s), Duration(1s)}) {
        willing = false;
        const auto pool = make_asked({.expire_after = 1s, .sweep_interval = interval});
        for (int i = 0; i < 3000; ++i) add_asked(pool);
        const ObjectId behind = pool.add(Asked::wrap([] { return true; })).value();
        EXPECT_EQ(most_questions(100, 1s), 100);
        EXPECT_FALSE(behind);
        willing = true;
        most_questions(40, 1s);
        EXPECT_EQ(pool.size(), 0U);
    }
}

TEST_F(Budgets, AlsoForLowMemoryAndGradualCollection) {
    const auto pool = make_asked({});
    for (int i = 0; i < 3000; ++i) add_asked(pool);
    pools.collect_gradually(pool.objects());
    EXPECT_EQ(most_questions(20, 16ms), 256);
    pools.signal_low_memory();
    EXPECT_EQ(most_questions(400, 16ms), 256);
    EXPECT_EQ(most_questions(40, 16ms), 0);
}

TEST_F(Budgets, PoolsFullOfVetoesDoNotStarveAHigherPriority) {
    for (int i = 0; i < 500; ++i) add_asked(make_asked({.expire_after = 0s, .priority = -1}));
    const Pool high = make({.expire_after = 0s});
    add(high, 1);
    most_questions(4, 1s);
    EXPECT_EQ(released, (Numbers{1}));
}

TEST_F(Budgets, AddingToAPoolFullOfVetoesAsksOnlyAFew) {
    const auto pool = make_asked({.capacity = 0});
    for (int i = 0; i < 5000; ++i) add_asked(pool);
    EXPECT_LT(questions, 4 * 5000);
    willing = true;
    EXPECT_EQ(pool.sweep(), 5000U);
}

TEST_F(Budgets, ACollectWithNoTimeStillGetsPastVetoes) {
    const auto pool = make_asked({});
    for (int i = 0; i < 5; ++i) add_asked(pool);
    const ObjectId behind = pool.add(Asked::wrap([] { return true; })).value();
    for (int i = 0; i < 6; ++i) pools.collect({.time = 0s});
    EXPECT_EQ(questions, 5);
    EXPECT_FALSE(behind);
}

TEST_F(Budgets, VetoesThatUseEachOtherDoNotKeepASweepGoing) {
    const auto pool = make_asked({});
    for (const auto& [own, other] : {std::pair("a", "b"), std::pair("b", "a")}) {
        ASSERT_TRUE(pool.add(Asked::wrap([&pool, name = Name(other)] { return !pool.spawn(name); }), {.name = own}));
    }
    EXPECT_EQ(pool.release_unused(), 0U);
}

TEST_F(Budgets, AChainOfSweepsThatATickSetsOffIsSpreadToo) {
    struct Link final : Object<Lease<Link>> {};
    const auto links = pools.create<Link>("links", {.capacity = 0, .sweep_interval = never}).value();
    const auto heads = pools.create<Link>("heads", {.expire_after = 1s}).value();
    Lease<Link> head;
    for (int i = 0; i < 1000; ++i) head = links.add_spawned(Link::wrap(std::move(head))).value();
    ASSERT_TRUE(heads.add(Link::wrap(std::move(head))));
    for (const std::size_t left : {745U, 489U, 233U, 0U}) {
        host.tick(1s);
        EXPECT_EQ(links.size(), left);
    }
}

TEST_F(Budgets, SoIsLettingGoOfAGreatManyDependencies) {
    for (const bool low_memory : {false, true}) {
        const Pool parts = make({.priority = -1});
        const ObjectId scene = add(make(), 0);
        for (int i = 0; i < 10'000; ++i) ASSERT_TRUE(pools.add_dependency(scene, add(parts, i)));
        low_memory ? pools.signal_low_memory() : pools.collect_gradually({&scene, 1});
        host.tick(0s);
        EXPECT_FALSE(scene);
        EXPECT_LT(parts.releasable_count(), 5000U);
        for (int i = 0; i < 100 && pools.has_due_work(); ++i) host.tick(0s);
        EXPECT_EQ(parts.size(), 0U);
    }
}

TEST_F(Budgets, AndAShutdownInTheMiddleOfThatReleasesEverything) {
    const Pool parts = make();
    const ObjectId scene = add(make({.expire_after = 0s}), 0);
    for (int i = 0; i < 10'000; ++i) ASSERT_TRUE(pools.add_dependency(scene, add(parts, i)));
    host.tick(0s);
    EXPECT_TRUE(pools.has_due_work());
    host.shutdown();
    EXPECT_EQ(released.size(), 10'001U);
}

TEST_F(Budgets, ACollectGoesOnWhereTheLastOneEndedAndComesRoundAgain) {
    const Pool first = make();
    const Pool second = make();
    add(first, 1);
    for (const int number : {2, 3}) add(second, number);
    EXPECT_EQ(pools.collect({.count = 2}), 2U);
    add(first, 4);
    EXPECT_EQ(pools.collect({.count = 5}), 2U);
    EXPECT_EQ(released, (Numbers{1, 2, 3, 4}));
}

TEST_F(Budgets, VisitsToPoolsWithNothingToReleaseAreSpreadToo) {
    for (int i = 0; i < 5000; ++i) make({.sweep_interval = 1s});
    host.tick(1s);
    EXPECT_TRUE(pools.has_due_work());
    host.tick(0s);
    host.tick(0s);
    EXPECT_FALSE(pools.has_due_work());
}

TEST_F(Budgets, SoIsCatchingUpWithManyNamesThatWereUsedAgain) {
    const Pool pool = make({.expire_after = 10s});
    for (int i = 0; i < 10'000; ++i) add(pool, i, {.name = std::to_string(i)});
    add(pool, -1, {.name = "unused"});
    host.tick(5s);
    for (int i = 0; i < 10'000; ++i) pool.spawn(std::to_string(i)).reset();
    host.tick(6s);
    EXPECT_TRUE(released.empty() && pools.has_due_work());
    for (int i = 0; i < 10; ++i) host.tick(0s);
    EXPECT_EQ(released, (Numbers{-1}));
}

TEST(KeyedMemory, DeadKeysAreForgottenButNotTheirLimits) {
    KeyedPools keyed;
    ASSERT_TRUE(keyed.init<int>("limited", 1, 1) && keyed.get<int>("limited") && keyed.push("full", 7));
    for (int i = 0; i < 5000; ++i) {
        const Name key = "once " + std::to_string(i);
        ASSERT_TRUE(keyed.push(key, i) && keyed.get<int>(key) == i);
    }
    EXPECT_LT(keyed.pools().pools().size(), 300U);
    EXPECT_TRUE(keyed.push("limited", 1) && !keyed.push("limited", 2));
    EXPECT_EQ(keyed.get<int>("full"), 7);
}

TEST(KeyedMemory, KeysThatKeepComingBackKeepTheirPools) {
    KeyedPools keyed;
    for (int frame = 0; frame < 10; ++frame) {
        for (int i = 0; i < 1000; ++i)
            ASSERT_TRUE(keyed.push(std::to_string(i), i) && keyed.get<int>(std::to_string(i)));
    }
    EXPECT_EQ(keyed.pools().pools().size(), 1000U);
}

}  // namespace
}  // namespace ebb::test
