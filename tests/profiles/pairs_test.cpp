#include "stage.hpp"

// Warm-up, trimming, fixed pools, group limits, priorities, scopes, byte budgets and low memory, two at a time.
namespace ebb::test {
namespace {

struct Other final : Entity {};

struct Pairs : StageTest {
    static Profile fixed(Profile profile = {}) {
        profile.allow_runtime_expand = false;
        profile.overflow = Overflow::drop_newest;
        return profile;
    }
    /// The pool that has been warmed to four.
    Spawner<Probe> warmed(const Profile& profile, Name asset = {}, ScopeId scope = {}) {
        auto spawner = pool(profile, asset);
        spawner.warm_up(4, scope);
        run(5);
        return spawner;
    }
    /// Two pools, with these profiles, in a group of four places.
    std::pair<Spawner<Probe>, Spawner<Probe>> siblings(const Profile& first, const Profile& second) {
        entities.add_group("few", {}, 4).value();
        entities
            .configure({{{"first", first}, {"second", second}},
                        {{.asset = "fx/spark.bin", .profile = "first"}, {.asset = "", .profile = "second"}}})
            .value();
        return {entities.spawner<Probe>("few", "fx/spark.bin"), entities.spawner<Probe>("few")};
    }
    /// The three assets of "fx/" have four bytes each.
    void set_byte_budget(std::size_t bytes) {
        PoolOptions options = resources.asset_pool().options();
        options.byte_budget = bytes;
        resources.asset_pool().configure(options).value();
    }
};

TEST_F(Pairs, TrimmingLeavesAWarmUpAloneUntilItEnds) {
    const auto spawner = pool({.idle_trim_delay = 0s, .warmup_batch_per_frame = 2});
    spawner.warm_up(6);
    EXPECT_EQ(sizes(spawner, 4), (Counts{2, 4, 6, 0}));
}

TEST_F(Pairs, AWarmUpThatItsGroupCutsShortSaysSo) {
    const auto [first, second] = siblings({}, {});
    show(first, 3);
    std::optional<Error> error;
    const auto listening = host.add<EventBus>().subscribe<WarmupFinished>([&](const auto& end) { error = end.error; });
    const WarmupTicket ticket = second.warm_up(4);
    run(1);
    EXPECT_EQ((Counts{ticket.progress().done, ticket.progress().total, ticket.progress().failed}), (Counts{4, 4, 3}));
    EXPECT_EQ(error.value().code(), ErrorCode::exhausted);
    EXPECT_TRUE(has(log.text(), "group's limit is 4"));
}

TEST_F(Pairs, ACancelledWarmUpCountsOnlyWhatItMade) {
    const Scope level = resources.open_scope();
    const WarmupTicket ticket = pool({.warmup_batch_per_frame = 2}).warm_up(9, level);
    run(1);
    ticket.cancel();
    run(1);
    for (const Progress progress : {ticket.progress(), level.progress()})
        EXPECT_EQ((Counts{progress.done, progress.total, progress.failed}), (Counts{2, 2, 0}));
}

TEST_F(Pairs, TheHigherPriorityGetsAGroupsPlacesThoughItHasToLoad) {
    const auto [high, low] = siblings({.priority = 1}, {});
    resources.preload("fx/smoke.bin", {.priority = 9});
    low.warm_up(4);
    high.warm_up(3);
    run(5);
    EXPECT_EQ((Counts{high.stats().total, low.stats().total}), (Counts{3, 1}));
}

TEST_F(Pairs, AProfilesPriorityOrdersTheLoadsOfItsShows) {
    pool({.priority = -5}, "fx/spark.bin").show({.priority = 2}).value();
    pool({.priority = std::numeric_limits<std::int32_t>::max()}, "fx/smoke.bin").show({.priority = 2}).value();
    ASSERT_EQ(resources.loads().size(), 2U);
    for (const LoadStatus& load : resources.loads())
        EXPECT_EQ(load.priority, load.name == Name("fx/spark.bin") ? -3 : std::numeric_limits<std::int32_t>::max());
}

TEST_F(Pairs, AWarmUpDoesNotCountOnWhatIsOnItsWayOut) {
    pools.set_tick_budget({.count = 1});
    for (const bool by_low_memory : {false, true}) {
        Scope first = resources.open_scope();
        const auto spawner = warmed({}, {}, first);
        by_low_memory ? pools.signal_low_memory() : first.close_gradually();
        const Scope second = resources.open_scope();
        const WarmupTicket ticket = spawner.warm_up(4, second);
        EXPECT_FALSE(ticket.progress().finished());
        run(20);
        EXPECT_EQ(spawner.stats().idle, 4U) << by_low_memory;
        EXPECT_TRUE(ticket.progress().finished());
        EXPECT_EQ(ticket.progress().failed, 0U);
    }
}

TEST_F(Pairs, AWarmUpWaitsForThePlacesThatAClosingScopeGivesUp) {
    pools.set_tick_budget({.count = 1});
    const auto [first, second] = siblings({}, {});
    Scope level = resources.open_scope();
    first.warm_up(4, level);
    run(5);
    level.close_gradually();
    second.warm_up(4);
    run(10);
    EXPECT_EQ(second.stats().idle, 4U);
    EXPECT_EQ(log.text(), "");
}

TEST_F(Pairs, AClosingScopeLeavesWhatARunningWarmUpHasCounted) {
    Scope level = resources.open_scope();
    const auto spawner = warmed({.warmup_batch_per_frame = 1}, {}, level);
    spawner.warm_up(6);
    level.close();
    EXPECT_EQ(sizes(spawner, 2), (Counts{5, 6}));
}

TEST_F(Pairs, TrimmingTakesNothingThatAFixedPoolWasWarmedTo) {
    const auto spawner = warmed(fixed({.soft_capacity = 2}));
    EXPECT_EQ(sizes(spawner, 2, 1h), (Counts{4, 4}));
}

TEST_F(Pairs, AFixedPoolReplacesWhatIsDiscardedOrKilledWithoutAnEvent) {
    const auto spawner = warmed(fixed(), "fx/spark.bin");
    int events = 0;
    const auto listening = host.add<EventBus>().subscribe<WarmupFinished>([&](const auto&) { ++events; });
    const auto shown = show(spawner, 4);
    hide(shown[0], HideMode::discard);
    engine.kill(entities.get(shown[1])->node());
    run(2);
    EXPECT_EQ((Counts{spawner.stats().idle, spawner.stats().total}), (Counts{2, 4}));
    EXPECT_EQ(events, 0);
}

TEST_F(Pairs, AFixedPoolGivesWayToLowMemoryAndComesBackWhenWanted) {
    const auto spawner = warmed(fixed(), "fx/spark.bin");
    pools.signal_low_memory();
    EXPECT_EQ(sizes(spawner, 9).back(), 0U);
    EXPECT_FALSE(loaded("fx/spark.bin"));
    EXPECT_EQ(outcome(spawner.show()), "dropped");
    EXPECT_EQ(sizes(spawner, 5).back(), 4U);
}

TEST_F(Pairs, AFixedPoolOfAScopeComesBackOnlyWhileThatIsOpen) {
    Scope level = resources.open_scope();
    const auto spawner = warmed(fixed(), {}, level);
    hide(spawner.show().value(), HideMode::discard);
    EXPECT_TRUE(level.progress().finished());
    EXPECT_EQ(sizes(spawner, 1), Counts{4});
    level.close();
    EXPECT_FALSE(spawner.show());
    EXPECT_EQ(sizes(spawner, 2), (Counts{0, 0}));
}

TEST_F(Pairs, AFixedPoolTakesItsPlacesBackFromASiblingsIdleInstances) {
    const auto [rigid, greedy] = siblings(fixed(), {.overflow = Overflow::recycle_oldest_idle});
    rigid.warm_up(3);
    run(5);
    fill(greedy, 4);
    EXPECT_FALSE(rigid.show());
    run(3);
    EXPECT_EQ((Counts{rigid.stats().total, greedy.stats().total}), (Counts{3, 1}));
}

TEST_F(Pairs, AFullGroupTakesAScopesInstancesLast) {
    const auto [kept, spare] = siblings({}, {});
    const Scope level = resources.open_scope();
    kept.warm_up(2, level);
    run(5);
    fill(spare, 2);
    configure("[profiles.p]\noverflow = 'recycle_oldest_idle'\n[[rules]]\nprofile = 'p'");
    const auto newcomer = entities.spawner<Other>("few");
    show(newcomer, 2);
    EXPECT_EQ((Counts{kept.stats().total, spare.stats().total}), (Counts{2, 0}));
    show(newcomer, 2);
}

TEST_F(Pairs, AFullGroupTakesTheLongestIdleWhateverItsPriorityAndWheneverItCame) {
    const auto [first, second] = siblings({}, {.overflow = Overflow::recycle_oldest_idle});
    const auto shown = show(first, 4);
    EXPECT_EQ(outcome(second.show()), "exhausted");
    const ObjectId oldest = entities.instance(shown[1]);
    const ObjectId locked = entities.instance(shown[0]);
    entities.set_locked(shown[0], true).value();
    entities.set_priority(shown[1], 9).value();
    for (std::size_t i = 0; i < 3; ++i) hide(shown[i]);
    show(second, 1);
    EXPECT_FALSE(oldest);
    show(second, 1);
    EXPECT_EQ(outcome(second.show()), "exhausted");
    first.pool().set_locked(locked, false).value();
    EXPECT_EQ(outcome(second.show()), "ok");
}

TEST_F(Pairs, TrimmingMakesRoomInAGroup) {
    const auto [first, second] = siblings({.min_retained = 1}, {});
    fill(first, 4);
    EXPECT_EQ(outcome(second.show()), "exhausted");
    run(2, 1min);
    show(second, 3);
    pools.signal_low_memory();
    run(3);
    EXPECT_EQ(outcome(second.show()), "ok");
}

TEST_F(Pairs, AByteBudgetTakesIdleInstancesByPriorityThenAgeWhateverTheirFloor) {
    const auto favoured = pool({.min_retained = 2, .priority = 1}, "fx/big/boom.bin");
    const auto older = pool({.min_retained = 2, .trim = Trim::none}, "fx/spark.bin");
    const auto newer = pool({.min_retained = 2}, "fx/smoke.bin");
    for (const auto* const each : {&favoured, &older, &newer}) {
        fill(*each, 2);
        run(1);
    }
    for (const auto& [bytes, left] : {std::pair(8, Counts{2, 0, 2}), std::pair(4, Counts{2, 0, 0})}) {
        set_byte_budget(bytes);
        run(5);
        EXPECT_EQ((Counts{favoured.stats().total, older.stats().total, newer.stats().total}), left);
        EXPECT_EQ(resources.asset_pool().stats().bytes, bytes);
    }
}

TEST_F(Pairs, AByteBudgetSparesWhatIsPromisedOrWouldFreeNothing) {
    resources.load_any("fx/spark.bin").value();
    const Scope level = resources.open_scope();
    warmed({}, "fx/spark.bin", level);
    warmed(fixed(), "fx/smoke.bin");
    warmed({.keep_asset_resident = true}, "ships/red.bin");
    warmed({}, "fx/big/boom.bin");
    const EntityHandle user = pool({}, "fx/big/boom.bin").show().value();
    set_byte_budget(1);
    run(5);
    EXPECT_EQ(entities.stats().total, 17U);
    hide(user);
    run(5);
    EXPECT_EQ(entities.stats().total, 12U);
}

TEST_F(Pairs, AByteBudgetKeepsToTheBudgetOfEachTick) {
    const auto spawner = warmed({}, "fx/spark.bin");
    pools.set_tick_budget({.count = 3});
    set_byte_budget(1);
    EXPECT_EQ(sizes(spawner, 2), (Counts{1, 0}));
}

TEST_F(Pairs, LowMemoryTakesWhatAScopeKeepsAndTheScopeStillCloses) {
    Scope level = resources.open_scope();
    const auto spawner = warmed({}, "fx/spark.bin", level);
    spawner.show({.scope = level}).value();
    pools.signal_low_memory();
    EXPECT_EQ(sizes(spawner, 3).back(), 1U);
    level.close();
    EXPECT_EQ(spawner.stats().total, 0U);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

TEST_F(Pairs, ATickEndsABoundedNumberOfWarmUpsThatHaveNothingToMake) {
    const auto spawner = warmed({});
    std::size_t ended = 0;
    const auto listening = host.add<EventBus>().subscribe<WarmupFinished>([&](const auto&) { ++ended; });
    for (int i = 0; i < 1000; ++i) spawner.warm_up(1);
    run(1);
    EXPECT_EQ(ended, 256U);
    run(3);
    EXPECT_EQ(ended, 1000U);
}

TEST_F(Pairs, TheHigherPriorityGetsAGroupsPlacesThoughItsBatchesAreSmaller) {
    const auto [high, low] = siblings({.warmup_batch_per_frame = 1, .priority = 1}, {});
    const AnyAsset asset = resources.load_any("fx/spark.bin").value();
    const WarmupTicket ticket = low.warm_up(4);
    high.warm_up(3);
    EXPECT_EQ(sizes(low, 1), Counts{1});
    run(5);
    EXPECT_EQ((Counts{high.stats().total, low.stats().total, ticket.progress().failed}), (Counts{3, 1, 3}));
}

TEST_F(Pairs, AWarmUpReplacesWhatLowMemoryTakesOfItsOwnInstances) {
    const auto spawner = pool({.warmup_batch_per_frame = 2});
    const WarmupTicket ticket = spawner.warm_up(6);
    run(2);
    pools.signal_low_memory();
    run(9);
    EXPECT_TRUE(ticket.progress().finished());
    EXPECT_EQ((Counts{spawner.stats().idle, ticket.progress().failed}), (Counts{6, 0}));
}

TEST_F(Pairs, AWarmUpThatLowMemoryKeepsEmptyingEndsAndCountsWhatIsMissing) {
    const auto spawner = pool({.warmup_batch_per_frame = 2});
    const WarmupTicket ticket = spawner.warm_up(6);
    for (int i = 0; i < 20 && !ticket.progress().finished(); ++i, run(1)) pools.signal_low_memory();
    EXPECT_TRUE(ticket.progress().finished());
    EXPECT_EQ(ticket.progress().done - ticket.progress().failed, spawner.stats().total);
}

TEST_F(Pairs, AFixedPoolKeepsOnlyWhatACancelledWarmUpMade) {
    const Scope level = resources.open_scope();
    const auto spawner = pool(fixed({.warmup_batch_per_frame = 2}));
    const WarmupTicket ticket = spawner.warm_up(9, level);
    run(1);
    ticket.cancel();
    run(1);
    hide(spawner.show().value(), HideMode::discard);
    EXPECT_EQ(sizes(spawner, 9).back(), 2U);
}

TEST_F(Pairs, AByteBudgetLeavesAPoolAloneWhoseLockedInstanceHoldsTheAssetAnyway) {
    const auto spawner = warmed({}, "fx/spark.bin");
    const EntityHandle locked = spawner.show().value();
    const ObjectId instance = entities.instance(locked);
    entities.set_locked(locked, true).value();
    hide(locked);
    set_byte_budget(1);
    run(5);
    fill(spawner, 4);
    EXPECT_EQ(sizes(spawner, 5).back(), 4U);
    spawner.pool().set_locked(instance, false).value();
    EXPECT_EQ(sizes(spawner, 5).back(), 0U);
}

}  // namespace
}  // namespace ebb::test
