#include "stage.hpp"

namespace ebb::test {
namespace {

struct Hooks : StageTest {
    /// The calls of a use of an instance that has been used before.
    std::string reuse(const Profile& profile) {
        engine.recording = true;
        const auto spawner = pool(profile);
        fill(spawner, 1);
        take_calls();
        fill(spawner, 1);
        return take_calls();
    }
};

TEST_F(Hooks, AWholeLifeRunsInOrder) {
    engine.recording = true;
    const auto spawner = pool({.reset = Reset::full});
    fill(spawner, 1);
    pools.collect();
    EXPECT_EQ(take_calls(),
              "instantiate on_create snapshot restore on_reset_physics on_reset_visuals on_reset_animation place "
              "activate on_show on_hide deactivate park on_destroy destroy_node");
}

TEST_F(Hooks, EachResetModeHasItsOwnSteps) {
    const std::string use = "activate on_show on_hide deactivate park";
    const std::string callbacks = "on_reset_physics on_reset_visuals on_reset_animation place ";
    EXPECT_EQ(reuse({.reset = Reset::transform_only}), "place " + use);
    EXPECT_EQ(reuse({.reset = Reset::callbacks}), callbacks + use);
    EXPECT_EQ(reuse({.reset = Reset::full}), "restore " + callbacks + use);
    EXPECT_EQ(reuse({.reset = Reset::custom}), "on_reset " + use);
}

TEST_F(Hooks, EachActivationModeHasItsOwnSteps) {
    EXPECT_EQ(reuse({.activation = Activation::set_active}), "place activate on_show on_hide deactivate park");
    EXPECT_EQ(reuse({.activation = Activation::sleep_wake}), "place on_wake on_show on_hide on_sleep park");
    EXPECT_EQ(reuse({.activation = Activation::custom}), "place on_show on_hide park");
}

TEST_F(Hooks, AWarmedInstanceIsPutAwayWithoutAUse) {
    engine.recording = true;
    pool({}).warm_up(1);
    pool({.activation = Activation::sleep_wake}).warm_up(1);
    run(1);
    EXPECT_EQ(take_calls(), "instantiate on_create park instantiate on_create activate on_sleep park");
}

TEST_F(Hooks, OnlyAFullResetUndoesWhatAUseDidToTheNode) {
    for (const Reset reset : {Reset::callbacks, Reset::full}) {
        const auto spawner = pool({.reset = reset});
        Entity& entity = *entities.get(spawner.show().value());
        entity.define_socket("dent", {});
        entity.hide();
        show(spawner, 1);
        EXPECT_EQ(engine.has_socket(entity.node(), "dent"), reset != Reset::full);
    }
}

TEST_F(Hooks, IdleInstancesAreParkedUnderTheirPoolsNode) {
    for (const auto& spawner : {pool({}), pool({})}) {
        Entity& entity = *entities.get(spawner.show().value());
        entity.hide();
        EXPECT_EQ(engine.name(engine.parent(entity.node())), spawner.pool().name());
        show(spawner, 1);
        EXPECT_FALSE(engine.parent(entity.node()));
    }
}

TEST_F(Hooks, AHideMayDiscardTheInstanceAndItsAsset) {
    const auto spawner = pool({.min_retained = 4}, "fx/spark.bin");
    hide(spawner.show_now().value(), HideMode::discard);
    EXPECT_EQ(take_calls(), "on_create on_show on_hide on_destroy");
    EXPECT_TRUE(loaded("fx/spark.bin"));
    hide(spawner.show_now().value(), HideMode::discard_with_asset);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

using AutoRecycle = StageTest;

TEST_F(AutoRecycle, StaleTimerDoesNotHideNextUser) {
    const auto spawner = pool({.hard_capacity = 1, .auto_recycle_delay = 5s});
    const EntityHandle first = spawner.show().value();
    host.tick(1s);
    hide(first);
    host.tick(1s);
    const EntityHandle second = spawner.show().value();
    host.tick(3500ms);
    EXPECT_TRUE(entities.alive(second));
    host.tick(2s);
    EXPECT_FALSE(entities.alive(second));
    EXPECT_EQ(times("on_hide"), 2);
    EXPECT_EQ(spawner.stats().auto_recycles, 1U);
}

TEST_F(AutoRecycle, LifetimesRunOnGameTime) {
    const EntityHandle entity = pool({.auto_recycle_delay = 5s}).show().value();
    host.tick(1h, 0s);
    EXPECT_TRUE(entities.alive(entity));
    host.tick(0s, 5s);
    EXPECT_FALSE(entities.alive(entity));
}

TEST_F(AutoRecycle, AnEntityOverridesItsProfilesDelay) {
    const auto shown = show(pool({.auto_recycle_delay = 5s}), 3);
    entities.hide_after(shown[0], 1s).value();
    entities.hide_after(shown[1], never).value();
    host.tick(1s);
    EXPECT_FALSE(entities.alive(shown[0]));
    EXPECT_EQ(entities.count(), 2U);
    host.tick(1h);
    EXPECT_TRUE(entities.alive(shown[1]));
    EXPECT_EQ(entities.count(), 1U);
}

TEST_F(AutoRecycle, ADelaySetWhileLoadingCountsFromTheShow) {
    const EntityHandle entity = pool({}, "fx/spark.bin").show().value();
    entities.hide_after(entity, 5s).value();
    for (int i = 0; i < 5 && entities.loading(entity); ++i) host.tick(10s);
    host.tick(4s);
    EXPECT_NE(entities.get(entity), nullptr);
    host.tick(1s);
    EXPECT_FALSE(entities.alive(entity));
}

TEST_F(AutoRecycle, DistanceCountsFromWhereItWasOrFromAGivenOrigin) {
    const auto spawner = pool({});
    const EntityHandle own = spawner.show({.position = {100, 0, 0}}).value();
    const EntityHandle given = spawner.show({.position = {100, 0, 0}}).value();
    entities.hide_beyond(own, 10).value();
    entities.hide_beyond(given, 10, Vec3()).value();
    entities.get(own)->translate({6, 8, 0});
    run(1);
    EXPECT_FALSE(entities.alive(given));
    ASSERT_TRUE(entities.alive(own));
    entities.get(own)->translate({0, 0, 1});
    run(1);
    EXPECT_FALSE(entities.alive(own));
}

TEST_F(AutoRecycle, DistanceOfALoadingChildCountsFromItsPlaceInTheWorld) {
    const EntityHandle parent = pool({}).show({.position = {100, 0, 0}}).value();
    const EntityHandle child = pool({}, "fx/spark.bin").show({.parent = parent}).value();
    entities.hide_beyond(child, 10).value();
    run(5);
    EXPECT_NE(entities.get(child), nullptr);
    entities.get(parent)->translate({11, 0, 0});
    run(1);
    EXPECT_FALSE(entities.alive(child));
}

TEST_F(AutoRecycle, APredicateIsAskedEachTickUntilItAgrees) {
    const EntityHandle entity = pool({}).show().value();
    int asked = 0;
    entities.hide_when(entity, [&](Entity&) { return ++asked == 3; }).value();
    run(5);
    EXPECT_EQ(asked, 3);
    EXPECT_FALSE(entities.alive(entity));
}

TEST_F(AutoRecycle, APredicateMayHideEverything) {
    for (const EntityHandle entity : show(pool({}), 3)) {
        const auto hide_all = [&](Entity&) {
            entities.hide_all();
            return true;
        };
        entities.hide_when(entity, hide_all).value();
    }
    run(2);
    EXPECT_EQ(times("on_hide"), 3);
    EXPECT_EQ(log.text(), "");
}

TEST_F(AutoRecycle, OnlyTheAwaitedSignalHides) {
    const auto spawner = pool({});
    const auto all = {Signal::particles_stopped, Signal::animation_ended, Signal::sound_finished, Signal::collision};
    for (const Signal awaited : all) {
        const EntityHandle entity = spawner.show().value();
        entities.hide_on(entity, awaited).value();
        for (const Signal other : all) EXPECT_TRUE(other == awaited || !entities.signal(entity, other));
        EXPECT_TRUE(entities.signal(entity, awaited));
        EXPECT_FALSE(entities.alive(entity));
    }
}

TEST_F(AutoRecycle, TheEngineSignalsByNode) {
    const EntityHandle entity = pool({}).show().value();
    entities.hide_on(entity, Signal::sound_finished).value();
    engine.finish_sound(entities.get(entity)->node());
    EXPECT_FALSE(entities.alive(entity));
}

TEST_F(AutoRecycle, NoConditionReachesTheNextUse) {
    const auto spawner = pool({.hard_capacity = 1});
    const EntityHandle first = spawner.show().value();
    entities.hide_after(first, 1s).value();
    entities.hide_beyond(first, 1).value();
    entities.hide_when(first, [](Entity&) { return true; }).value();
    entities.hide_on(first, Signal::collision).value();
    hide(first);
    const EntityHandle second = spawner.show({.position = {50, 0, 0}}).value();
    entities.hide_on(second, Signal::sound_finished).value();
    EXPECT_FALSE(entities.signal(first, Signal::sound_finished));
    EXPECT_FALSE(entities.signal(second, Signal::collision));
    run(2, 1s);
    entities.hide_beyond(second, 5).value();
    run(2, 1s);
    EXPECT_TRUE(entities.alive(second));
    EXPECT_EQ(log.text(), "");
}

TEST(AutoRecycleBudget, AHundredThousandTimersWaitAndThenFireWithinIt) {
    Stage stage({.auto_recycle_budget = {.count = 1000}});
    const auto spawner = stage.pool<Plain>({.auto_recycle_delay = 10s});
    const auto shown = stage.show(spawner, 100'000);
    stage.run(1000);
    EXPECT_EQ(stage.entities.count(), 100'000U);
    // Those that wait use none of the budget, so the last to be set is found at once when it is due.
    stage.entities.hide_after(shown.back(), 1ms).value();
    stage.run(1);
    EXPECT_EQ(spawner.stats().auto_recycles, 1U);
    stage.host.tick(0s, 10s);
    for (std::size_t tick = 1; tick < 100; ++tick, stage.run(1)) {
        ASSERT_EQ(stage.entities.count(), 99'999 - 1000 * tick);
    }
    EXPECT_EQ(stage.entities.count(), 0U);
}

}  // namespace
}  // namespace ebb::test
