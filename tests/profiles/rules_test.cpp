#include "stage.hpp"

namespace ebb::test {
namespace {

TEST(Presets, HaveTheDocumentedValues) {
    using enum Overflow;
    const auto check = [](const Profile& actual, Kind kind, const Counts& sizes, Overflow overflow, Duration idle,
                          Duration asset, const Counts& batches, int priority) {
        const Profile expected{.kind = kind,
                               .min_retained = sizes[0],
                               .soft_capacity = sizes[1],
                               .hard_capacity = sizes[2],
                               .overflow = overflow,
                               .idle_trim_delay = idle,
                               .trim_batch_per_tick = batches[0],
                               .asset_unload_delay = asset,
                               .warmup_batch_per_frame = batches[1],
                               .priority = priority};
        EXPECT_EQ(actual, expected) << static_cast<int>(kind);
    };
    check(profiles::general(), Kind::general, {2, 16, 32}, expand, 30s, 120s, {2, 8}, 0);
    check(profiles::bullet(), Kind::bullet, {16, 64, 128}, expand, 30s, 300s, {4, 16}, 20);
    check(profiles::effect(), Kind::effect, {4, 16, 32}, drop_newest, 20s, 120s, {2, 8}, -10);
    check(profiles::enemy(), Kind::enemy, {2, 8, 16}, expand, 60s, 180s, {1, 4}, 10);
    check(profiles::npc(), Kind::npc, {2, 8, 12}, expand, 60s, 180s, {1, 4}, 5);
    check(profiles::pickup(), Kind::pickup, {4, 16, 32}, expand, 30s, 120s, {2, 8}, 0);
    check(profiles::world_ui(), Kind::world_ui, {8, 32, 48}, recycle_oldest_active, 15s, 60s, {4, 16}, -5);
    check(profiles::audio_proxy(), Kind::audio_proxy, {4, 16, 32}, recycle_oldest_active, 15s, 60s, {4, 16}, -5);
    check(profiles::scene_prop(), Kind::scene_prop, {2, 16, 24}, one_shot, 45s, 240s, {1, 4}, -20);
}

TEST(Presets, EachPoolSettlesAtItsSoftCapacityAndThenAtItsMinimum) {
    for (int kind = 0; kind <= static_cast<int>(Kind::scene_prop); ++kind) {
        Stage stage;
        const Profile profile = profiles::preset(static_cast<Kind>(kind));
        const auto spawner = stage.pool<Plain>(profile);
        stage.fill(spawner, profile.hard_capacity);
        EXPECT_EQ(stage.sizes(spawner, 50, 200ms).back(), profile.soft_capacity) << kind;
        EXPECT_EQ(stage.sizes(spawner, 100, 1s).back(), profile.min_retained) << kind;
        EXPECT_EQ(stage.log.text(), "");
    }
}

struct Rules : StageTest {
    Rules() {
        entities.add_group("a", {.hard_capacity = 99}).value();
        entities.add_group("b", {.hard_capacity = 99}).value();
    }
    void use(std::vector<Rule> rules) { entities.configure({.rules = std::move(rules)}).value(); }
    Profile profile(Name asset, Name group = "a") { return entities.spawner<Probe>(group, asset).profile(); }
    std::size_t hard(Name asset, Name group = "a") { return profile(asset, group).hard_capacity; }
    Counts capacities(Name asset) {
        const Profile found = profile(asset);
        return {found.min_retained, found.soft_capacity, found.hard_capacity};
    }
};

TEST_F(Rules, ExactBeatsLongerPrefixBeatsPriorityInAnyOrder) {
    std::vector<Rule> rules{{.prefix = "fx/", .priority = 9, .hard_capacity = 1},
                            {.prefix = "fx/", .priority = 8, .hard_capacity = 2},
                            {.prefix = "fx/big/", .hard_capacity = 3},
                            {.prefix = "fx/spark.bin", .priority = 9, .hard_capacity = 4},
                            {.asset = "fx/spark.bin", .priority = -1, .hard_capacity = 5}};
    for (int order = 0; order < 2; ++order, std::ranges::reverse(rules)) {
        use(rules);
        EXPECT_EQ((Counts{hard("fx/smoke.bin"), hard("fx/big/boom.bin"), hard("fx/spark.bin"), hard("ships/red.bin")}),
                  (Counts{1, 3, 5, 99}));
    }
}

TEST_F(Rules, AGroupNarrowsARule) {
    use({{.prefix = "fx/", .group = "b", .hard_capacity = 1}});
    EXPECT_EQ((Counts{hard("fx/spark.bin", "a"), hard("fx/spark.bin", "b")}), (Counts{99, 1}));
}

TEST_F(Rules, AnEmptyAssetMeansEntitiesWithoutOne) {
    configure("[[rules]]\nasset = ''\nhard_capacity = 1");
    EXPECT_EQ((Counts{hard({}), hard("fx/spark.bin")}), (Counts{1, 99}));
    EXPECT_EQ(log.text(), "");
}

TEST_F(Rules, NamesMatchHoweverTheyAreSpelled) {
    for (const char* name : {"FX/Spark.BIN", "fx\\spark.bin", "./fx/spark.bin", "fx//spark.bin", "a/../fx/spark.bin"}) {
        use({{.asset = name, .hard_capacity = 1}});
        EXPECT_EQ((Counts{hard("fx/spark.bin"), hard("fx/smoke.bin")}), (Counts{1, 99})) << name;
    }
    use({{.prefix = ".\\FX\\", .hard_capacity = 2}});
    EXPECT_EQ((Counts{hard("fx/spark.bin"), hard("ships/red.bin")}), (Counts{2, 99}));
}

TEST_F(Rules, AProfileOfOnesOwnHidesThePresetOfItsName) {
    use({{.profile = "WorldUi"}});
    EXPECT_EQ(profile({}), profiles::world_ui());
    entities.configure({.profiles = {{"npc", {.priority = 77}}}, .rules = {{.profile = "npc"}}}).value();
    EXPECT_EQ(profile({}).priority, 77);
}

TEST_F(Rules, CapacitiesThatARuleDoesNotSetStayInOrder) {
    use({{.profile = "effect", .hard_capacity = 3}});
    EXPECT_EQ(capacities({}), (Counts{3, 3, 3}));
    use({{.profile = "effect", .min_retained = 40}});
    EXPECT_EQ(capacities({}), (Counts{40, 40, 40}));
    use({{.profile = "effect", .soft_capacity = 20}});
    EXPECT_EQ(capacities({}), (Counts{4, 20, 32}));
    use({{.profile = "effect", .prewarm = 50}});
    EXPECT_EQ(capacities({}), (Counts{4, 50, 50}));
}

TEST_F(Rules, ARuleNamesTheMountToLoadFrom) {
    MemoryMount extra;
    extra.add("fx/spark.bin", to_bytes("extra")).value();
    resources.mount(std::make_unique<MemoryMount>(extra), "extra").value();
    resources.mount(std::make_unique<MemoryMount>(content)).value();
    use({{.prefix = "fx/", .mount = "extra"}});
    const EntityHandle spark = entities.spawner<Probe>("a", "fx/spark.bin").show_now().value();
    EXPECT_EQ(as_text(*entities.get(spark)->asset<Bytes>()), "extra");
}

TEST_F(Rules, OneThatMatchesNoAssetIsAWarning) {
    configure("[[rules]]\nprefix = 'fx/'\n[[rules]]\nprefix = 'sfx/'");
    EXPECT_EQ(log.text(), "p.toml:3: the rule for \"sfx/\" matches no asset\n");
}

TEST_F(Rules, AMisspelledGroupIsAWarningButOneYetToComeIsNot) {
    configure("[[rules]]\ngroup = 'efects'\n[[rules]]\ngroup = 'level_two'");
    entities.add_group("effects").value();
    run(3);
    EXPECT_EQ(log.text(), "p.toml:1: there is no group \"efects\"; did you mean \"effects\"?\n");
}

TEST_F(Rules, ABadConfigurationLeavesTheRunningOne) {
    use({{.hard_capacity = 1}});
    const Result<> refused = entities.configure({.profiles = {{"odd", {.min_retained = 2, .soft_capacity = 1}}},
                                                 .rules = {{.profile = "missing_one"}, {.group = "a"}}});
    ASSERT_FALSE(refused);
    EXPECT_EQ(refused.error().message(), R"(profile "odd": min_retained (2) is above soft_capacity (1)
rule 1: there is no profile "missing_one"
rule 2: the rule for "" ties with the one at rule 1; give one a higher priority)");
    EXPECT_EQ(hard({}), 1U);
    EXPECT_FALSE(entities.add_group("c", {.idle_trim_delay = -1s}));
}

using Reload = StageTest;

TEST_F(Reload, ALowerCapacityTrimsIdleInstancesAndHidesNothing) {
    const auto spawner = pool({});
    const auto shown = show(spawner, 3);
    fill(spawner, 5);
    configure("[[rules]]\nhard_capacity = 2");
    host.tick(3s);
    EXPECT_EQ(entities.count(), 3U);
    EXPECT_EQ(spawner.stats().total, 3U);
    EXPECT_EQ(outcome(spawner.show()), "exhausted");
    configure("");
    EXPECT_EQ(outcome(spawner.show()), "ok");
}

TEST_F(Reload, RecyclingKnowsTheAgesOfEntitiesShownBeforeIt) {
    const auto spawner = pool({});
    const auto first = show(spawner, 2);
    hide(first[0]);
    const EntityHandle newest = spawner.show().value();
    configure("[profiles.x]\nhard_capacity = 2\noverflow = 'recycle_oldest_active'\n[[rules]]\nprofile = 'x'");
    ASSERT_TRUE(spawner.show());
    EXPECT_FALSE(entities.alive(first[1]));
    EXPECT_TRUE(entities.alive(newest));
}

TEST_F(Reload, AnInstanceThatSleptIsWokenUnderAnyProfile) {
    const auto spawner = pool<FullProbe>({.activation = Activation::sleep_wake});
    fill(spawner, 1);
    configure("[profiles.x]\n[[rules]]\nprofile = 'x'");
    take_calls();
    fill(spawner, 1);
    EXPECT_TRUE(take_calls().ends_with("on_wake on_show on_hide on_sleep"));
}

TEST_F(Reload, AnAssetOfManyGroupsIsKeptAsLongAsTheLastThatAsksWants) {
    for (int i = 1; i <= 5; ++i) hide(pool({}, "fx/spark.bin").show_now().value(), HideMode::discard);
    const auto ask = [&](int groups_that_ask) {
        PoolConfig config;
        for (int i = 1; i <= groups_that_ask; ++i) {
            config.profiles[std::to_string(i)] = {.asset_unload_delay = i * 100s};
            config.rules.push_back({.group = "group " + std::to_string(i), .profile = std::to_string(i)});
        }
        entities.configure(config).value();
    };
    ask(5);
    run(4, 101s);
    ask(4);
    EXPECT_TRUE(loaded("fx/spark.bin"));
    run(1);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

TEST_F(Reload, AnAssetStopsBeingResident) {
    configure("[profiles.x]\nkeep_asset_resident = true\n[[rules]]\nprofile = 'x'");
    hide(pool({}, "fx/spark.bin").show_now().value(), HideMode::discard);
    run(3, 100s);
    EXPECT_TRUE(loaded("fx/spark.bin"));
    configure("");
    run(3, 100s);
    EXPECT_FALSE(loaded("fx/spark.bin"));
}

TEST_F(Reload, AHigherPrewarmReachesAPoolThatHasNoSpawner) {
    entities.add_group<Probe>("all").value();
    configure("prefill = [['fx/spark.bin', 2]]");
    run(5);
    configure("prefill = [['fx/spark.bin', 6]]");
    run(5);
    EXPECT_EQ(times("on_create"), 6);
}

}  // namespace
}  // namespace ebb::test
