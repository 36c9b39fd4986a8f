#include "stage.hpp"

namespace ebb::test {
namespace {

struct Prefab final : Entity {
    std::string design;
    void on_create() override { design = as_text(*asset<Bytes>()); }
};

struct Renewing : StageTest {
    /// What one use of an instance was built from.
    std::string design(const Spawner<Prefab>& spawner) {
        const EntityHandle entity = spawner.show_now().value();
        std::string found = entities.get<Prefab>(entity)->design;
        hide(entity);
        return found;
    }
    void edit(std::string_view text) {
        resources.set_hot_reload(1ms);
        content.add(asset.view(), to_bytes(text)).value();
        run(10, 250ms);
    }
    void patch(Name label = {}) {
        MemoryMount files;
        files.add(asset.view(), to_bytes("patch")).value();
        resources.mount(std::make_unique<MemoryMount>(files), label).value();
    }

    const Name asset = "fx/spark.bin";
};

TEST_F(Renewing, AfterAReloadNoInstanceOfTheOldVersionServesAgain) {
    const auto spawner = pool<Prefab>({}, asset);
    const auto sibling = pool<Prefab>({}, "FX/Spark.bin");
    const auto shown = show(spawner, 3);
    entities.set_locked(shown[0], true).value();
    hide(shown[0]);
    hide(shown[1]);
    fill(sibling, 1);
    edit("edited");
    EXPECT_EQ(entities.get<Prefab>(shown[2])->design, "base");
    hide(shown[2]);
    for (const EntityHandle each : show(spawner, 3)) EXPECT_EQ(entities.get<Prefab>(each)->design, "edited");
    EXPECT_EQ(design(sibling), "edited");
    EXPECT_EQ(sibling.stats().idle, 1U);
}

TEST_F(Renewing, OldInstancesGoUnderTheBudgetAndTakeNoPlaceMeanwhile) {
    const auto spawner = pool<Prefab>({.soft_capacity = 100, .hard_capacity = 100, .trim = Trim::none}, asset);
    fill(spawner, 100);
    pools.set_tick_budget({.count = 4});
    resources.set_hot_reload(1ms);
    content.add(asset.view(), to_bytes("edited")).value();
    for (int tick = 0; tick < 10 && spawner.stats().total == 100; ++tick) run(1, 250ms);
    EXPECT_EQ(spawner.stats().total, 96U);

    for (const EntityHandle each : show(spawner, 100)) EXPECT_EQ(entities.get<Prefab>(each)->design, "edited");
    entities.hide_all();
    for (std::size_t left = 96; left != 0; left -= 4, run(1)) EXPECT_EQ(spawner.stats().total, 100 + left);
    run(5);
    EXPECT_EQ(spawner.stats().total, 100U);
    for (const EntityHandle each : show(spawner, 100)) EXPECT_EQ(entities.get<Prefab>(each)->design, "edited");
}

TEST_F(Renewing, APatchAlsoTakesTheInstancesThatAReloadLeft) {
    const auto spawner = pool<Prefab>({}, asset);
    fill(spawner, 100);
    pools.set_tick_budget({.count = 1});
    edit("edited");
    resources.set_hot_reload(never);
    ASSERT_GT(spawner.stats().total, 80U);
    patch();
    EXPECT_EQ(design(spawner), "patch");
    run(100);
    EXPECT_EQ(spawner.stats().total, 1U);
}

TEST_F(Renewing, WhatAFloorKeptIsWarmedAgain) {
    const Scope level = resources.open_scope();
    const auto rigid = pool<Prefab>({.allow_runtime_expand = false}, asset);
    const auto scoped = pool<Prefab>({}, asset);
    rigid.warm_up(3);
    scoped.warm_up(2, level);
    run(5);
    edit("edited");
    EXPECT_EQ((Counts{rigid.stats().idle, scoped.stats().idle}), (Counts{3, 2}));
    EXPECT_EQ(design(rigid) + design(scoped), "editededited");
}

TEST_F(Renewing, APatchWinsOverIdleInstancesAndAResidentAsset) {
    const auto first = pool<Prefab>({.keep_asset_resident = true}, asset);
    const auto second = pool<Prefab>({}, asset);
    EXPECT_EQ(design(first) + design(second), "basebase");
    patch();
    EXPECT_EQ(design(second) + design(first), "patchpatch");
    pools.collect();
    EXPECT_TRUE(loaded(asset));
}

TEST_F(Renewing, APatchWaitsForTheLastUserAndPoolingGoesOnMeanwhile) {
    const auto spawner = pool<Prefab>({}, asset);
    const EntityHandle user = spawner.show_now().value();
    patch();
    for (int i = 0; i < 3; ++i, run(1)) EXPECT_EQ(design(spawner), "base");
    EXPECT_EQ(spawner.stats().creations, 2U);
    hide(user);
    EXPECT_EQ(as_text(*resources.load<Bytes>(asset).value()), "patch");
    EXPECT_EQ(design(spawner), "patch");
}

TEST_F(Renewing, APatchComesOnceTheGameLetsGoOfTheAsset) {
    const auto spawner = pool<Prefab>({}, asset);
    AnyAsset held = resources.load_any(asset).value();
    patch();
    EXPECT_EQ(design(spawner), "base");
    held.reset();
    run(1);
    EXPECT_EQ(spawner.stats().total, 0U);
    EXPECT_EQ(design(spawner), "patch");
}

TEST_F(Renewing, ARuleForAnotherMountOrAFullResetReachesEveryLaterUse) {
    MemoryMount skins;
    skins.add(asset.view(), to_bytes("skin")).value();
    resources.mount(std::make_unique<MemoryMount>(skins), "skins").value();
    patch();
    const auto spawner = pool<Prefab>({}, asset);
    EXPECT_EQ(design(spawner), "patch");
    configure("[[rules]]\nmount = 'skins'");
    EXPECT_EQ(design(spawner), "skin");

    configure("[profiles.p]\nreset = 'full'\n[[rules]]\nmount = 'skins'\nprofile = 'p'");
    Entity& entity = *entities.get(spawner.show_now().value());
    entity.define_socket("dent", {});
    entity.hide();
    EXPECT_FALSE(engine.has_socket(entities.get(spawner.show().value())->node(), "dent"));
}

TEST_F(Renewing, AWarmUpMakesAgainWhatAReloadTookFromIt) {
    const auto spawner = pool<Prefab>({.warmup_batch_per_frame = 1}, asset);
    spawner.warm_up(20);
    run(5);
    edit("edited");
    run(30);
    EXPECT_EQ(spawner.stats().idle, 20U);
    EXPECT_EQ(design(spawner), "edited");
}

TEST_F(Renewing, ARuleForAnotherMountReachesShowsAndWarmUpsThatHaveBegun) {
    patch("skins");
    resources.mount(std::make_unique<MemoryMount>(content)).value();
    const auto shown = pool<Prefab>({}, asset);
    const auto warmed = pool<Prefab>({.warmup_batch_per_frame = 1}, asset);
    const EntityHandle loading = shown.show().value();
    warmed.warm_up(3);
    configure("[[rules]]\nmount = 'skins'");
    run(9);
    EXPECT_EQ(entities.get<Prefab>(loading)->design, "patch");
    EXPECT_EQ((Counts{entities.loading_count(), warmed.stats().idle}), (Counts{0, 3}));
    EXPECT_EQ(design(shown) + design(warmed), "patchpatch");

    warmed.warm_up(6);
    run(1);
    configure("");
    run(9);
    EXPECT_EQ(warmed.stats().idle, 6U);
    for (const EntityHandle each : show(warmed, 7)) EXPECT_EQ(entities.get<Prefab>(each)->design, "base");
}

}  // namespace
}  // namespace ebb::test
