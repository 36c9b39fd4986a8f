#include "stage.hpp"

namespace ebb::test {
namespace {

struct Hooks : StageTest {
    /// The calls of a use of an instance that has been used before.
    template <class T = FullProbe>
    std::string reuse(const Profile& profile) {
        engine.recording = true;
        const auto spawner = pool<T>(profile);
        fill(spawner, 1);
        take_calls();
        fill(spawner, 1);
        return take_calls();
    }

    const std::string resets = "on_reset_physics on_reset_visuals on_reset_animation ";
};

TEST_F(Hooks, AWholeLifeRunsInOrder) {
    engine.recording = true;
    const auto spawner = pool<FullProbe>({.reset = Reset::full});
    fill(spawner, 1);
    pools.collect();
    EXPECT_EQ(take_calls(), "instantiate on_create snapshot restore " + resets +
                                "place on_reset activate on_wake on_show on_hide on_sleep deactivate park "
                                "on_destroy destroy_node");
}

TEST_F(Hooks, EachResetModeHasItsOwnSteps) {
    const std::string use = "on_reset activate on_wake on_show on_hide on_sleep deactivate park";
    EXPECT_EQ(reuse({.reset = Reset::transform_only}), resets + "place " + use);
    EXPECT_EQ(reuse({.reset = Reset::callbacks}), resets + "place " + use);
    EXPECT_EQ(reuse({.reset = Reset::full}), "restore " + resets + "place " + use);
    EXPECT_EQ(reuse({.reset = Reset::custom}), resets + use);
}

TEST_F(Hooks, EachActivationModeHasItsOwnSteps) {
    const std::string reset = resets + "place on_reset ";
    const std::string use = "on_wake on_show on_hide on_sleep ";
    EXPECT_EQ(reuse({.activation = Activation::set_active}), reset + "activate " + use + "deactivate park");
    EXPECT_EQ(reuse({.activation = Activation::sleep_wake}), reset + use + "park");
    EXPECT_EQ(reuse({.activation = Activation::custom}), reset + use + "park");
}

TEST_F(Hooks, EbbDoesTheWorkThatAProfileLeavesToAHookWhichTheTypeLacks) {
    const std::string usual = "place activate on_show on_hide deactivate park";
    EXPECT_EQ(reuse<Probe>({}), usual);
    EXPECT_EQ(reuse<Probe>({.activation = Activation::sleep_wake}), usual);
    EXPECT_EQ(reuse<Probe>({.reset = Reset::custom}), usual);
}

TEST_F(Hooks, OneOverrideIsEnoughEvenIfItIsPrivateOrInherited) {
    class Tinted : public Entity {
        void on_reset_visuals() override { note("tint"); }
    };
    struct Heir final : Tinted {};
    struct Riser final : Entity {
        void on_wake() override { note("rise"); }
    };
    fill(pool<Heir>({}), 1);
    fill(pool<Riser>(profiles::bullet()), 1);
    EXPECT_EQ(take_calls(), "tint rise");
}

TEST_F(Hooks, UnderEveryPresetOnlyAShownEntityIsActive) {
    for (int kind = 0; kind <= static_cast<int>(Kind::scene_prop); ++kind) {
        const auto spawner = pool<FullProbe>(profiles::preset(static_cast<Kind>(kind)));
        spawner.warm_up(1);
        run(1);
        const NodeId node = engine.children(engine.children({}).back()).at(0);
        EXPECT_FALSE(engine.active(node)) << kind;
        const EntityHandle entity = spawner.show().value();
        EXPECT_TRUE(engine.active(node)) << kind;
        hide(entity);
        EXPECT_FALSE(engine.active(node)) << kind;
    }
}

TEST_F(Hooks, ACustomResetGetsTheScaleOfItsShowAndNotTheLastOnes) {
    const auto spawner = pool<FullProbe>({.reset = Reset::custom});
    for (const Vec3 scale : {Vec3{3, 3, 3}, Vec3{1, 1, 1}}) {
        const EntityHandle entity = spawner.show({.scale = scale}).value();
        EXPECT_EQ(entities.world_transform(entity)->scale, scale);
        hide(entity);
    }
}

TEST_F(Hooks, AShowThatGivesNoScaleHasThatOfOnCreate) {
    struct Miniature final : Entity {
        void on_create() override { set_scale({0.5F, 0.5F, 0.5F}); }
    };
    for (const bool engine_keeps_transform : {false, true}) {
        engine.recording = engine_keeps_transform;
        const auto spawner = pool<Miniature>({});
        for (const float given : {1.0F, 3.0F, 1.0F}) {
            Entity& entity = *entities.get(spawner.show({.scale = {given, given, given}}).value());
            EXPECT_EQ(entity.transform().scale.y, given == 1 ? 0.5F : given);
            entity.set_scale({9, 9, 9});
            entity.hide();
        }
    }
}

TEST_F(Hooks, AWarmedInstanceIsPutAwayWithoutAUse) {
    engine.recording = true;
    pool({}).warm_up(1);
    pool<FullProbe>({.activation = Activation::sleep_wake}).warm_up(1);
    run(1);
    EXPECT_EQ(take_calls(), "instantiate on_create park instantiate on_create activate on_sleep park");
}

TEST_F(Hooks, ATimerInOnCreateIsRefusedAloud) {
    struct Hasty final : Entity {
        void on_create() override { hide_after(1s); }
    };
    ASSERT_TRUE(pool<Hasty>({}).show());
    EXPECT_TRUE(has(log.text(), "hide_after in on_create"));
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

TEST_F(AutoRecycle, AnyOfSeveralPredicatesAndRangesHides) {
    const auto spawner = pool({});
    for (int met = 0; met < 5; ++met) {
        const EntityHandle entity = spawner.show().value();
        bool armed = false;
        entities.hide_beyond(entity, 10, Vec3{5, 0, 0}).value();
        for (int i = 0; i < 3; ++i) entities.hide_when(entity, [&, i](Entity&) { return armed && i == met; }).value();
        entities.hide_beyond(entity, 10, Vec3{-5, 0, 0}).value();
        entities.hide_beyond(entity, 99, Vec3{-5, 0, 0}).value();
        run(2);
        ASSERT_TRUE(entities.alive(entity));
        armed = true;
        if (met >= 3) entities.get(entity)->set_position({met == 3 ? -6.0F : 6.0F, 0, 0});
        run(1);
        EXPECT_FALSE(entities.alive(entity)) << met;
    }
    EXPECT_EQ(outcome(entities.hide_when(spawner.show().value(), {})), "invalid_argument");
}

TEST_F(AutoRecycle, WhatAPredicateAddsIsAskedFromTheNextTick) {
    const EntityHandle entity = pool({}).show().value();
    entities.hide_when(entity, [&](Entity&) { return !entities.hide_when(entity, [](Entity&) { return true; }); })
        .value();
    run(1);
    EXPECT_TRUE(entities.alive(entity));
    run(1);
    EXPECT_FALSE(entities.alive(entity));
}

TEST_F(AutoRecycle, NoRangeHoldsWhatIsNowhere) {
    const auto spawner = pool({});
    for (const float x : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
        const EntityHandle parent = spawner.show().value();
        const EntityHandle child = spawner.show({.parent = parent}).value();
        const EntityHandle born_lost = spawner.show({.position = {x, 0, 0}}).value();
        for (const EntityHandle each : {child, born_lost}) entities.hide_beyond(each, 1e30F).value();
        entities.get(parent)->set_position({x, 0, 0});
        run(1);
        EXPECT_FALSE(entities.alive(child) || entities.alive(born_lost)) << x;
    }
}

TEST(AutoRecycleBudget, ConditionsShareItWithTimersAndNeitherStarves) {
    Stage stage({.auto_recycle_budget = {.count = 10}});
    const auto timed = stage.pool<Plain>({.auto_recycle_delay = 0s});
    const auto watched = stage.pool<Plain>({});
    stage.show(timed, 100);
    for (const EntityHandle each : stage.show(watched, 20))
        stage.entities.hide_when(each, [](Entity&) { return true; }).value();
    for (std::size_t tick = 1; tick <= 4; ++tick) {
        stage.run(1);
        EXPECT_EQ(stage.entities.count(), 120 - 10 * tick);
    }
    EXPECT_EQ(watched.stats().active, 0U);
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
