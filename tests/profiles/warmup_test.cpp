#include "stage.hpp"

namespace ebb::test {
namespace {

struct WarmUp : StageTest {
    std::vector<WarmupFinished> finished;
    Subscription listening =
        host.add<EventBus>().subscribe<WarmupFinished>([this](const WarmupFinished& end) { finished.push_back(end); });
};

TEST_F(WarmUp, TwiceToTenMakesTenAndShowsNone) {
    const auto spawner = pool({});
    spawner.warm_up(10);
    spawner.warm_up(10);
    run(2);
    spawner.warm_up(10);
    run(2);
    EXPECT_EQ(times("on_create"), 10);
    EXPECT_EQ(times("on_show") + times("on_hide"), 0);
    EXPECT_EQ(spawner.stats().acquires + spawner.stats().peak_active, 0U);
    EXPECT_EQ(finished.size(), 3U);
}

TEST_F(WarmUp, ABatchSpreadsItOverTicksHoweverManyAsk) {
    const auto spawner = pool({.warmup_batch_per_frame = 3});
    const WarmupTicket first = spawner.warm_up(10);
    const WarmupTicket second = spawner.warm_up(10);
    EXPECT_EQ(sizes(spawner, 2), (Counts{3, 6}));
    EXPECT_EQ((Counts{first.progress().done, second.progress().done, first.progress().total}), (Counts{6, 6, 10}));
    EXPECT_TRUE(finished.empty());
    EXPECT_EQ(sizes(spawner, 2), (Counts{9, 10}));
    ASSERT_EQ(finished.size(), 2U);
    EXPECT_EQ(finished[0].id, first.id());
    EXPECT_TRUE(finished[0].progress.finished());
}

TEST_F(WarmUp, ASpentTimeBudgetStillMakesOneATick) {
    const auto spawner = pool({.warmup_frame_budget = 0s});
    spawner.warm_up(3);
    EXPECT_EQ(sizes(spawner, 4), (Counts{1, 2, 3, 3}));
}

TEST_F(WarmUp, ItStopsAtTheHardCapacityAndTheGroupsLimit) {
    entities.add_group("few", {.hard_capacity = 3}, 5).value();
    const auto first = entities.spawner<Probe>("few");
    const auto second = entities.spawner<Plain>("few");
    first.warm_up(10);
    const WarmupTicket ticket = second.warm_up(10);
    run(2);
    EXPECT_EQ((Counts{first.stats().total, second.stats().total}), (Counts{3, 2}));
    EXPECT_TRUE(ticket.progress().finished());
}

TEST_F(WarmUp, AFailureIsReportedAndNotRetried) {
    const auto spawner = pool({.hard_capacity = 2});
    engine.failures_left = 2;
    for (int attempt = 1; attempt <= 2; ++attempt) {
        const WarmupTicket ticket = spawner.warm_up(2);
        EXPECT_EQ(sizes(spawner, 3), (Counts{0, 0, 0}));
        EXPECT_EQ(engine.attempts, attempt);
        EXPECT_EQ(log.count(ErrorCode::failed), attempt);
        EXPECT_EQ(ticket.progress().failed, 2U);
        ASSERT_EQ(std::ssize(finished), attempt);
        EXPECT_TRUE(has(finished.back().error.value().message(), "no room on the device"));
    }
    spawner.warm_up(5);
    EXPECT_EQ(sizes(spawner, 1), Counts{2});
    show(spawner, 2);
    EXPECT_EQ(outcome(spawner.show()), "exhausted");
}

TEST_F(WarmUp, AMissingAssetEndsItWithTheName) {
    const WarmupTicket ticket = pool({}, "fx/none.bin").warm_up(2);
    run(5);
    EXPECT_EQ(ticket.progress().failed, 2U);
    EXPECT_EQ(finished.size(), 1U);
    EXPECT_TRUE(has(log.text(), "fx/none.bin"));
}

TEST_F(WarmUp, ItEndsEvenIfTrimmingUndoesIt) {
    const auto spawner = pool({.idle_trim_delay = 0s, .warmup_batch_per_frame = 1});
    fill(spawner, 3);
    spawner.warm_up(3);
    spawner.warm_up(5);
    run(20);
    EXPECT_EQ(finished.size(), 2U);
}

TEST_F(WarmUp, CancellingKeepsWhatWasMade) {
    const auto spawner = pool({.warmup_batch_per_frame = 2});
    const WarmupTicket ticket = spawner.warm_up(10);
    run(1);
    ticket.cancel();
    EXPECT_EQ(sizes(spawner, 2), (Counts{2, 2}));
    ASSERT_EQ(finished.size(), 1U);
    EXPECT_TRUE(finished[0].cancelled);
}

TEST_F(WarmUp, PoolsOfHigherPriorityComeFirst) {
    const auto low = pool({});
    const auto high = pool({.priority = 1});
    low.warm_up(64);
    high.warm_up(60);
    run(1);
    EXPECT_EQ((Counts{high.stats().total, low.stats().total}), (Counts{60, 4}));
}

TEST_F(WarmUp, EachPhaseWarmsItsOwnRulesAndOnlyTheFirstStartsByItself) {
    PoolConfig config;
    std::vector<Spawner<Probe>> spawners;
    for (std::size_t i = 0; i < 5; ++i) {
        spawners.push_back(pool({}));
        config.rules.push_back(
            {.group = "group " + std::to_string(i + 1), .prewarm = i + 1, .phase = static_cast<WarmupPhase>(i)});
    }
    entities.configure(config).value();
    for (std::size_t i = 0; i < 5; ++i) {
        if (i != 0) entities.warm_up(static_cast<WarmupPhase>(i));
        run(2);
        for (std::size_t j = 0; j < 5; ++j) EXPECT_EQ(spawners[j].stats().idle, j <= i ? j + 1 : 0) << i << j;
        ASSERT_EQ(finished.size(), i + 1);
        EXPECT_EQ(finished[i].phase, static_cast<WarmupPhase>(i));
    }
}

TEST_F(WarmUp, SceneLoadAlsoFillsPoolsThatNoRuleWarmsToTheirMinimum) {
    configure("[[rules]]\nasset = 'fx/smoke.bin'\nprofile = 'effect'");
    const auto without_rule = pool({.min_retained = 2}, "fx/spark.bin");
    const auto without_prewarm = pool({}, "fx/smoke.bin");
    pool({.min_retained = 2}, "ships/red.bin");
    entities.warm_up(WarmupPhase::battle_prepare);
    run(5);
    EXPECT_EQ(times("on_create"), 0);
    entities.warm_up(WarmupPhase::scene_load);
    run(5);
    EXPECT_EQ((Counts{without_rule.stats().idle, without_prewarm.stats().idle}), (Counts{2, 4}));
    EXPECT_FALSE(loaded("ships/red.bin"));
}

TEST_F(WarmUp, AGroupWithATypeWarmsEveryAssetOfAPrefix) {
    entities.add_group<Probe>("effects").value();
    configure("[[rules]]\nprefix = 'fx/'\ngroup = 'effects'\nprewarm = 2\nphase = 'battle_prepare'");
    const WarmupTicket ticket = entities.warm_up(WarmupPhase::battle_prepare);
    run(5);
    EXPECT_EQ(ticket.progress().done, 6U);
    EXPECT_EQ(times("on_create"), 6);
    EXPECT_FALSE(loaded("ships/red.bin"));
}

TEST_F(WarmUp, PreloadOnInitializeNeedsNoCall) {
    const auto eager = pool({.min_retained = 2, .preload_on_initialize = true}, "fx/spark.bin");
    const auto lazy = pool({.min_retained = 2}, "fx/smoke.bin");
    run(5);
    EXPECT_EQ((Counts{eager.stats().idle, lazy.stats().idle}), (Counts{2, 0}));
    EXPECT_FALSE(loaded("fx/smoke.bin"));
}

TEST_F(WarmUp, APreloadedAssetIsResidentWithoutAnyInstance) {
    pool({.keep_asset_resident = true, .preload_on_initialize = true}, "fx/spark.bin");
    run(5);
    run(3, 1h);
    EXPECT_TRUE(loaded("fx/spark.bin"));
}

TEST_F(WarmUp, AScopeKeepsWhatItWarmedUntilItCloses) {
    const auto spawner = pool({.soft_capacity = 2}, "fx/spark.bin");
    Scope level = resources.open_scope();
    spawner.warm_up(6, level);
    EXPECT_FALSE(level.progress().finished());
    run(5);
    EXPECT_TRUE(level.progress().finished());
    EXPECT_EQ(sizes(spawner, 2, 1h), (Counts{6, 6}));
    level.close();
    EXPECT_EQ(spawner.stats().total, 0U);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

TEST_F(WarmUp, TheNextScopeInheritsWhatItClaims) {
    const auto spawner = pool({});
    Scope old_level = resources.open_scope();
    Scope new_level = resources.open_scope();
    spawner.warm_up(6, old_level);
    run(1);
    spawner.warm_up(4, new_level);
    run(1);
    old_level.close();
    EXPECT_EQ(sizes(spawner, 1, 1h), Counts{4});
    EXPECT_EQ(times("on_create"), 6);
    new_level.close();
    EXPECT_EQ(spawner.stats().total, 0U);
}

TEST_F(WarmUp, ClosingItsScopeCancelsIt) {
    const auto spawner = pool({}, "fx/spark.bin");
    Scope level = resources.open_scope();
    spawner.warm_up(6, level);
    level.close();
    EXPECT_EQ(sizes(spawner, 3), (Counts{0, 0, 0}));
    ASSERT_EQ(finished.size(), 1U);
    EXPECT_TRUE(finished[0].cancelled);
    EXPECT_EQ(log.text(), "");
    EXPECT_EQ(spawner.warm_up(6, level).id(), 0U);
}

TEST(WarmUpBudget, TenThousandStayWithinItInEveryTick) {
    Stage stage({.warmup_budget = {.count = 100}});
    std::vector<WarmupTicket> tickets(10);
    for (WarmupTicket& ticket : tickets) ticket = stage.pool<Plain>({}).warm_up(1000);
    for (int tick = 1; tick <= 101; ++tick) {
        stage.run(1);
        ASSERT_EQ(stage.engine.attempts, std::min(100 * tick, 10'000));
    }
    for (const WarmupTicket& ticket : tickets) EXPECT_EQ(ticket.progress().done, 1000U);
}

}  // namespace
}  // namespace ebb::test
