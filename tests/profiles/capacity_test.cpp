#include "stage.hpp"

namespace ebb::test {
namespace {

using Overflowing = StageTest;

TEST_F(Overflowing, FailFastRefusesAndReports) {
    const auto spawner = pool({.hard_capacity = 2});
    const auto shown = show(spawner, 2);
    EXPECT_EQ(outcome(spawner.show()), "exhausted");
    EXPECT_TRUE(has(log.text(), "hard_capacity is 2"));
    hide(shown[0]);
    EXPECT_EQ(outcome(spawner.show()), "ok");
}

TEST_F(Overflowing, DropNewestRefusesQuietlyAndCounts) {
    const auto spawner = pool({.hard_capacity = 2, .overflow = Overflow::drop_newest});
    show(spawner, 2);
    EXPECT_EQ(outcome(spawner.show()), "dropped");
    EXPECT_EQ(spawner.stats().exhaustions, 1U);
    EXPECT_EQ(log.text(), "");
}

TEST_F(Overflowing, AOneShotIsDestroyedWhenHidden) {
    const auto spawner = pool({.hard_capacity = 1, .overflow = Overflow::one_shot});
    const auto shown = show(spawner, 2);
    take_calls();
    hide(shown[1]);
    EXPECT_EQ(take_calls(), "on_hide on_destroy");
    hide(shown[0]);
    EXPECT_EQ(take_calls(), "on_hide");
}

TEST_F(Overflowing, ExpandGrowsReportsOnceAndTrimsLater) {
    const auto spawner = pool({.hard_capacity = 2, .overflow = Overflow::expand});
    fill(spawner, 5);
    EXPECT_EQ(log.size(), 1);
    EXPECT_EQ(spawner.stats().exhaustions, 3U);
    EXPECT_EQ(sizes(spawner, 3, 900ms), (Counts{5, 5, 2}));
}

TEST_F(Overflowing, RecycleOldestIdleTakesThePlaceOfTheGroupsLongestIdle) {
    entities.add_group("fx", {.hard_capacity = 2, .overflow = Overflow::recycle_oldest_idle}, 4).value();
    const auto newer = entities.spawner<Probe>("fx", "fx/spark.bin");
    const auto older = entities.spawner<Probe>("fx", "fx/smoke.bin");
    const auto wanted = entities.spawner<Probe>("fx");
    fill(older, 2);
    fill(newer, 2);
    show(wanted, 2);
    EXPECT_EQ((Counts{older.stats().total, newer.stats().total}), (Counts{0, 2}));
    EXPECT_EQ(outcome(wanted.show()), "exhausted");
    show(newer, 2);
    EXPECT_EQ(outcome(older.show()), "exhausted");
    EXPECT_TRUE(has(log.text(), "group's limit is 4"));
}

TEST_F(Overflowing, RecycleOldestIdleWorksInAGroupThatHasExpanded) {
    entities.add_group("fx", {.overflow = Overflow::recycle_oldest_idle}, 2).value();
    configure("[[rules]]\nprefix = 'fx/'\nprofile = 'bullet'");
    const auto expanding = entities.spawner<Probe>("fx", "fx/spark.bin");
    fill(expanding, 4);
    EXPECT_EQ(outcome(entities.spawner<Probe>("fx").show()), "ok");
    EXPECT_EQ(expanding.stats().total, 3U);
}

TEST_F(Overflowing, RecycleOldestActiveReusesTheOldestEntitysInstance) {
    const auto spawner = pool({.hard_capacity = 2, .overflow = Overflow::recycle_oldest_active});
    const auto shown = show(spawner, 2);
    const Entity* const oldest = entities.get(shown[0]);
    take_calls();
    const EntityHandle third = spawner.show().value();
    EXPECT_EQ(take_calls(), "on_hide on_show");
    EXPECT_EQ(entities.get(third), oldest);
    EXPECT_FALSE(entities.alive(shown[0]));
    ASSERT_TRUE(spawner.show());
    EXPECT_FALSE(entities.alive(shown[1]));
    EXPECT_TRUE(entities.alive(third));
}

TEST_F(Overflowing, WithoutRuntimeExpansionOnlyWarmUpCreates) {
    using enum Overflow;
    for (const Overflow overflow : {fail_fast, one_shot, expand, recycle_oldest_idle}) {
        const auto spawner = pool({.allow_runtime_expand = false, .overflow = overflow});
        EXPECT_EQ(outcome(spawner.show()), "exhausted");
        spawner.warm_up(1);
        run(1);
        EXPECT_EQ(outcome(spawner.show()), "ok");
        EXPECT_EQ(outcome(spawner.show()), "exhausted");
    }
    EXPECT_EQ(times("on_create"), 4);
}

TEST_F(Overflowing, ALoadingEntityCountsAgainstTheCapacity) {
    const auto spawner = pool({.hard_capacity = 1}, "fx/spark.bin");
    ASSERT_TRUE(entities.loading(spawner.show().value()));
    EXPECT_EQ(outcome(spawner.show()), "exhausted");
}

TEST_F(Overflowing, FailedInstantiationsUseNoCapacity) {
    const auto spawner = pool({.hard_capacity = 2});
    engine.failures_left = 2;
    std::string outcomes;
    for (int i = 0; i < 5; ++i) outcomes += outcome(spawner.show()) + " ";
    EXPECT_EQ(outcomes, "failed failed ok ok exhausted ");
}

TEST_F(Overflowing, InstancesThatTheEngineDestroyedUseNoCapacity) {
    const auto spawner = pool({.hard_capacity = 3});
    const auto shown = show(spawner, 3);
    std::vector<NodeId> nodes(shown.size());
    std::ranges::transform(shown, nodes.begin(), [&](EntityHandle each) { return entities.get(each)->node(); });
    hide(shown[0]);
    hide(shown[1]);
    for (const NodeId node : nodes) engine.kill(node);
    EXPECT_FALSE(entities.alive(shown[2]));
    EXPECT_EQ(times("on_destroy"), 3);
    for (const EntityHandle each : show(spawner, 3)) EXPECT_TRUE(engine.contains(entities.get(each)->node()));
    EXPECT_EQ(spawner.stats().total, 3U);
    EXPECT_EQ(engine.destroyed, 3);
}

TEST_F(Overflowing, APoolThatGrewPastItsPrefillTakesAllBack) {
    const auto spawner = pool({});
    EXPECT_EQ(outcome(spawner.show({.pooled_only = true})), "exhausted");
    spawner.warm_up(2);
    run(1);
    fill(spawner, 5);
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(spawner.show({.pooled_only = true}));
    EXPECT_EQ(outcome(spawner.show({.pooled_only = true})), "exhausted");
    EXPECT_EQ(times("on_create"), 5);
    EXPECT_EQ(log.text(), "");
}

struct Trimming : StageTest {
    /// Of two idle instances, the older has the higher priority. Says which one a capacity of 1 keeps.
    std::string survivor(Trim trim) {
        const auto spawner = pool({.soft_capacity = 1, .trim = trim});
        const auto shown = show(spawner, 2);
        const ObjectId older = entities.instance(shown[0]);
        entities.set_priority(shown[0], 5).value();
        for (const EntityHandle entity : shown) hide(entity);
        host.tick(3s);
        const auto left = spawner.pool().objects();
        return left.size() != 1 ? "both" : left[0] == older ? "older" : "newer";
    }
};

TEST_F(Trimming, WithNoProfileInstancesAndAssetsEachLastSixtyIdleSeconds) {
    const auto spawner = pool({}, "fx/spark.bin");
    fill(spawner, 3);
    EXPECT_EQ(sizes(spawner, 2, 31s), (Counts{3, 0}));
    host.tick(59s);
    EXPECT_TRUE(loaded("fx/spark.bin"));
    host.tick(2s);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

TEST_F(Trimming, IdleInstancesGoInBatchesDownToTheMinimum) {
    const auto spawner = pool({.min_retained = 2, .idle_trim_delay = 1500ms, .trim_batch_per_tick = 3});
    fill(spawner, 10);
    EXPECT_EQ(sizes(spawner, 5, 1s), (Counts{10, 7, 4, 2, 2}));
}

TEST_F(Trimming, IdleTimeIsRealTime) {
    const auto spawner = pool({.idle_trim_delay = 5s});
    fill(spawner, 1);
    host.tick(1s, 100s);
    EXPECT_EQ(spawner.stats().total, 1U);
    host.tick(5s, 0s);
    EXPECT_EQ(spawner.stats().total, 0U);
}

TEST_F(Trimming, TheSurplusGoesFirstAfterItsOwnDelay) {
    const auto spawner = pool({.soft_capacity = 4, .idle_trim_delay = 25s, .surplus_trim_delay = 15s});
    fill(spawner, 10);
    EXPECT_EQ(sizes(spawner, 3, 10s), (Counts{10, 4, 0}));
}

TEST_F(Trimming, TheModeDecidesWhoStays) {
    EXPECT_EQ(survivor(Trim::idle_and_priority), "older");
    EXPECT_EQ(survivor(Trim::idle_only), "newer");
    EXPECT_EQ(survivor(Trim::none), "both");
}

TEST_F(Trimming, NoneAlsoIgnoresIdleTime) {
    const auto spawner = pool({.trim = Trim::none});
    fill(spawner, 2);
    EXPECT_EQ(sizes(spawner, 2, 1h), (Counts{2, 2}));
}

TEST_F(Trimming, ABusyGameKeepsTheSoftCapacity) {
    const auto spawner = pool({.min_retained = 1, .soft_capacity = 4});
    fill(spawner, 8);
    entities.set_busy(true);
    EXPECT_EQ(sizes(spawner, 2, 100s), (Counts{4, 4}));
    entities.set_busy(false);
    EXPECT_EQ(sizes(spawner, 1), Counts{1});
}

TEST_F(Trimming, PoolsOfLowerPriorityGoFirst) {
    const auto high = pool({.priority = 5});
    const auto low = pool({.priority = -5});
    fill(high, 2);
    fill(low, 2);
    pools.set_tick_budget({.count = 2});
    host.tick(100s);
    EXPECT_EQ((Counts{high.stats().total, low.stats().total}), (Counts{2, 0}));
}

TEST_F(Trimming, LowMemoryGoesBelowTheMinimumByPriorityAndThenEnds) {
    const auto high = pool({.min_retained = 4, .trim_batch_per_tick = 1, .priority = 5});
    const auto low = pool({.min_retained = 4, .trim_batch_per_tick = 1, .priority = -5});
    const auto spared = pool({.aggressive_trim_on_low_memory = false, .priority = -9});
    for (const auto* each : {&high, &low, &spared}) fill(*each, 4);
    pools.set_tick_budget({.count = 4});
    entities.set_busy(true);
    pools.signal_low_memory();
    EXPECT_EQ(sizes(high, 1), Counts{4});
    EXPECT_EQ(low.stats().total, 0U);
    EXPECT_EQ(sizes(high, 2), (Counts{0, 0}));
    EXPECT_EQ(spared.stats().total, 4U);
    fill(high, 4);
    EXPECT_EQ(sizes(high, 1), Counts{4});
}

TEST_F(Trimming, LowMemoryUnloadsTheLeastRecentlyUsedAssetFirst) {
    for (const char* name : {"fx/spark.bin", "fx/smoke.bin", "fx/spark.bin"}) resources.load_any(name).value();
    pools.set_tick_budget({.count = 1});
    pools.signal_low_memory();
    run(1);
    EXPECT_FALSE(loaded("fx/smoke.bin"));
    EXPECT_TRUE(loaded("fx/spark.bin"));
}

TEST_F(Trimming, AnAssetOutlivesItsLastInstanceByTheLongestDelayOfItsPools) {
    const auto brief = pool({.asset_unload_delay = 1s}, "fx/spark.bin");
    const auto longer = pool({.asset_unload_delay = 5s}, "fx/spark.bin");
    hide(longer.show_now().value(), HideMode::discard);
    const EntityHandle last = brief.show_now().value();
    host.tick(100s);
    hide(last, HideMode::discard);
    host.tick(4s);
    EXPECT_TRUE(loaded("fx/spark.bin"));
    host.tick(2s);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

TEST_F(Trimming, AResidentAssetSurvivesEvenLowMemory) {
    hide(pool({.keep_asset_resident = true}, "fx/spark.bin").show_now().value(), HideMode::discard_with_asset);
    pools.signal_low_memory();
    run(3, 1h);
    EXPECT_TRUE(loaded("fx/spark.bin"));
}

TEST_F(Trimming, AHundredThousandExpireWithinTheBudgetOfEachTick) {
    const auto spawner = pool<Plain>({});
    fill(spawner, 100'000);
    std::size_t ticks = 0;
    for (std::size_t before = 100'000; before != 0; ++ticks) {
        const std::size_t now = sizes(spawner, 1, 61s).front();
        ASSERT_EQ(before - now, std::min<std::size_t>(before, 256));
        before = now;
    }
    EXPECT_EQ(ticks, 391U);
    EXPECT_EQ(engine.destroyed, 100'000);
}

}  // namespace
}  // namespace ebb::test
