#include <ebb/profile_file.hpp>

#include "observe/game.hpp"

#ifdef EBB_COMMAND
#include <sys/wait.h>
#endif

namespace ebb::test {
namespace {

/// By way of JSON, as `ebb tune` gets it.
std::string tuned_text(Game& game) {
    return to_toml(advise(parse_snapshot(to_json(take_snapshot(game.host)), "s.json").value()).value());
}

PoolConfig tuned(Game& game) { return parse_pool_config(tuned_text(game), "tuned.toml").value(); }

Profile without_sizes(Profile profile) {
    profile.min_retained = profile.soft_capacity = profile.hard_capacity = 0;
    return profile;
}

TEST(Advice, LetsASomewhatBusierSessionCreateNothingDuringPlay) {
    const auto play = [](Game& game, int peak) {
        game.entities.add_group("enemies").value();
        const Spawner<Ship> ships = game.entities.spawner<Ship>("enemies", "ship.gltf");
        game.run(10);
        for (int wave = 0; wave < 3; ++wave) {
            game.burst(ships, peak);
            game.run(10, 10s);
        }
        return ships.stats();
    };
    Game first;
    EXPECT_EQ(play(first, 100).expansions, 300U);
    Game second;
    second.entities.configure(tuned(first)).value();
    const PoolStats stats = play(second, 115);
    EXPECT_EQ(stats.expansions, 0U);
    EXPECT_EQ(stats.peak_total, 120U);
    EXPECT_EQ(second.log.text(), "");
    EXPECT_THAT(tuned_text(first), HasSubstr("# Its peak was 100 active"));
}

TEST(Advice, GivesHeadroomOfAtMostHalfThePeak) {
    for (const auto& [peak, prewarm] : {std::pair(1, 1U), {2, 3U}, {9, 12U}, {25, 30U}, {1000, 1200U}}) {
        Game game;
        game.entities.add_group("enemies").value();
        game.burst(game.entities.spawner<Ship>("enemies"), peak);
        const Rule rule = tuned(game).rules.at(0);
        EXPECT_EQ(rule.asset, "");
        EXPECT_EQ(rule.prewarm, prewarm);
        EXPECT_EQ(rule.min_retained, prewarm);
        EXPECT_GT(rule.soft_capacity, prewarm);
    }
}

TEST(Advice, KeepsEverySettingButTheSizes) {
    const Profile odd{.allow_runtime_expand = false,
                      .overflow = Overflow::recycle_oldest_idle,
                      .trim = Trim::idle_only,
                      .idle_trim_delay = never,
                      .surplus_trim_delay = 1234567ns,
                      .trim_batch_per_tick = 3,
                      .keep_asset_resident = true,
                      .activation = Activation::custom,
                      .reset = Reset::full,
                      .auto_recycle_delay = 1500ms,
                      .warmup_batch_per_frame = 9,
                      .warmup_frame_budget = 250us,
                      .preload_on_initialize = true,
                      .aggressive_trim_on_low_memory = false,
                      .priority = -4};
    Profile loose = profiles::effect();
    loose.soft_capacity = loose.hard_capacity = loose.trim_batch_per_tick = unlimited;
    loose.asset_unload_delay = 0s;
    for (const Profile& profile : {Profile(), odd, loose, profiles::general(), profiles::enemy(), profiles::world_ui(),
                                   profiles::scene_prop()}) {
        Game game;
        game.entities.add_group("enemies", profiles::bullet()).value();
        game.entities.configure({.profiles = {{"bullet", profile}}, .rules = {{.profile = "bullet", .mount = "base"}}})
            .value();
        const Spawner<Ship> ships = game.entities.spawner<Ship>("enemies", "ship.gltf");
        game.burst(ships, 3);
        for (int round = 0; round < 2; ++round) {
            game.entities.configure(tuned(game)).value();
            EXPECT_EQ(without_sizes(ships.profile()), without_sizes(profile)) << tuned_text(game);
            EXPECT_EQ(ships.profile().hard_capacity, profile.hard_capacity);
            EXPECT_EQ(game.entities.pools().at(0).rule_mount, "base");
            EXPECT_EQ(game.entities.pools().at(0).rule_profile, "tuned_bullet");
        }
    }
}

TEST(Advice, LeavesAGroupsProfileToTheGame) {
    Game game;
    game.entities.add_group("enemies", profiles::enemy()).value();
    game.burst(game.entities.spawner<Ship>("enemies"), 2);
    EXPECT_THAT(tuned(game).profiles, IsEmpty());
    EXPECT_EQ(tuned(game).rules.at(0).profile, "");
}

TEST(Advice, MergesThePoolsThatOneRuleReaches) {
    Game game;
    game.entities.add_group("enemies").value();
    game.entities.add_group("friends").value();
    game.burst(game.entities.spawner<Ship>("enemies", "ship.gltf"), 2);
    game.burst(game.entities.spawner<Drone>("enemies", "ship.gltf"), 25);
    game.burst(game.entities.spawner<Ship>("friends", "ship.gltf"), 1);
    EXPECT_TRUE(game.entities.spawner<Ship>("friends", "later.png"));
    EXPECT_TRUE(game.entities.spawner<Ship>("friends", "LATER.png"));
    const PoolConfig config = tuned(game);
    ASSERT_EQ(config.rules.size(), 3U);
    EXPECT_EQ(config.rules[0].prewarm, 30U);
    EXPECT_THAT(tuned_text(game), HasSubstr("2 entity types share this rule"));
}

TEST(Advice, WarmsScopedPoolsWithTheirSceneSoThatTheyGoWithIt) {
    Game game;
    game.entities.add_group("enemies").value();
    const Spawner<Ship> ships = game.entities.spawner<Ship>("enemies", "ship.gltf");
    game.burst(ships, 9, game.resources.open_scope());
    game.entities.configure(tuned(game)).value();
    game.run(5);
    EXPECT_EQ(ships.stats().total, 0U);
    Scope level = game.resources.open_scope();
    game.entities.warm_up(WarmupPhase::scene_load, level);
    game.run(5);
    EXPECT_EQ(ships.stats().total, 12U);
    level.close();
    EXPECT_EQ(ships.stats().total, 0U);
}

TEST(Advice, KeepsAPhaseThatTheGameWarmsIn) {
    Game game;
    game.entities.add_group("enemies").value();
    game.entities.configure({.rules = {{.prewarm = 1, .phase = WarmupPhase::battle_prepare}}}).value();
    game.burst(game.entities.spawner<Ship>("enemies"), 2, game.resources.open_scope());
    EXPECT_EQ(tuned(game).rules.at(0).phase, WarmupPhase::battle_prepare);
}

TEST(Advice, StarvesNoPoolUnderItsGroupsLimit) {
    for (const auto& [limit, prewarm] : {std::pair(24U, 12U), {20U, 9U}, {10U, 0U}}) {
        const auto play = [group_limit = limit](Game& game) {
            game.entities.add_group("enemies", {}, group_limit).value();
            const std::array both{game.entities.spawner<Ship>("enemies"),
                                  game.entities.spawner<Ship>("enemies", "ship.gltf")};
            for (const Spawner<Ship>& ships : both) {
                game.run(10, 10s);
                game.burst(ships, 9);
                EXPECT_EQ(ships.stats().exhaustions, 0U);
            }
        };
        Game first;
        play(first);
        EXPECT_EQ(tuned(first).rules.at(0).prewarm, prewarm);
        Game second;
        second.entities.configure(tuned(first)).value();
        play(second);
    }
}

TEST(Advice, KeepsALimitThatDropsRequestsAndSaysSo) {
    Game game;
    game.entities.add_group("effects", profiles::effect()).value();
    game.burst(game.entities.spawner<Ship>("effects"), 40);
    const Rule rule = tuned(game).rules.at(0);
    EXPECT_EQ(rule.prewarm, 32U);
    EXPECT_EQ(rule.hard_capacity, 32U);
    EXPECT_THAT(tuned_text(game), HasSubstr("found it full 8 times (drop_newest)"));
    EXPECT_THAT(tuned_text(game), HasSubstr("raise hard_capacity"));
}

TEST(Advice, RaisesALimitThatThePoolOutgrewAnyway) {
    Game game;
    game.entities.add_group("enemies", profiles::enemy()).value();
    game.burst(game.entities.spawner<Ship>("enemies"), 25);
    EXPECT_EQ(tuned(game).rules.at(0).hard_capacity, 35U);
}

TEST(Advice, MakesNothingForAnUnusedPoolUnlessOnlyWarmUpCan) {
    Game game;
    game.entities.add_group("bullets", profiles::bullet()).value();
    game.entities.add_group("fixed", {.allow_runtime_expand = false}).value();
    game.entities.spawner<Ship>("bullets").warm_up(5);
    game.entities.spawner<Ship>("fixed").warm_up(5);
    game.run(2);
    const PoolConfig config = tuned(game);
    EXPECT_EQ(config.rules.at(0).prewarm, 0U);
    EXPECT_EQ(config.rules.at(0).min_retained, 0U);
    EXPECT_EQ(config.rules.at(0).soft_capacity, 64U);
    EXPECT_EQ(config.rules.at(1).prewarm, 5U);
}

TEST(Advice, KeepsNamesAsText) {
    for (const std::string name : {"7", "true", "a\"b\\c", "x\n[[rules]]\x7F", "é.船 #"}) {
        Game game;
        game.entities.add_group(name).value();
        game.entities.configure({.profiles = {{name, {}}}, .rules = {{.profile = name}}}).value();
        game.burst(game.entities.spawner<Ship>(name), 1);
        const PoolConfig config = tuned(game);
        ASSERT_EQ(config.rules.size(), 1U);
        EXPECT_EQ(config.rules[0].group, name);
        EXPECT_TRUE(config.profiles.contains("tuned_" + name));
    }
}

TEST(Advice, NamesEachDifferentCopyOfAProfileOnce) {
    Snapshot snapshot = load_snapshot(snapshot_fixture).value();
    const Snapshot::EntityRow model = std::exchange(snapshot.entities, {}).at(0);
    for (const auto& [profile, priority] : {std::pair("a", "1"), {"a_2", "2"}, {"a", "3"}, {"a", "1"}}) {
        Snapshot::EntityRow& row = snapshot.entities.emplace_back(model);
        row.asset = std::to_string(snapshot.entities.size());
        row.rule_profile = profile;
        row.profile["priority"] = priority;
    }
    Names names;
    for (const PoolAdvice& advice : advise(snapshot).value()) names.push_back(advice.rule.profile);
    EXPECT_EQ(names, (Names{"tuned_a", "tuned_a_2", "tuned_a_3", "tuned_a"}));
}

TEST(Advice, RefusesASnapshotThatContradictsItself) {
    Snapshot snapshot = load_snapshot(snapshot_fixture).value();
    snapshot.entities[0].profile["hard_capacity"] = "many";
    EXPECT_THAT(outcome(advise(snapshot)), HasSubstr("without a valid hard_capacity"));
    snapshot.pools.back().stats.peak_active = ~std::uint64_t{0};
    EXPECT_THAT(outcome(advise(snapshot)), HasSubstr("have a peak above"));
    snapshot.pools.clear();
    EXPECT_THAT(outcome(advise(snapshot)), HasSubstr("\"effects/fx/spark.png:Spark\" have no pool"));
}

#ifdef EBB_COMMAND

class SnapshotCommand : public testing::Test {
protected:
    int run(const std::string& arguments) {
        const int status = std::system(
            ("cd '" + folder.path().string() + "' && '" EBB_COMMAND "' >stdout 2>stderr " + arguments).c_str());
        printed = read_text(folder / "stdout");
        said = read_text(folder / "stderr");
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    Snapshot snapshot = load_snapshot(snapshot_fixture).value();
    Folder folder{{"s.json", to_json(snapshot)}, {"bare.json", to_json({})}, {"kept.toml", "# mine"}};
    std::string printed;
    std::string said;
};

TEST_F(SnapshotCommand, TuneWritesAFileThatLoads) {
    ASSERT_EQ(run("tune s.json -o out.toml"), 0) << said;
    EXPECT_EQ(load_pool_config(folder / "out.toml").value().profiles.at("tuned_spark").auto_recycle_delay, 1500ms);
    EXPECT_EQ(run("tune s.json"), 0);
    EXPECT_EQ(printed, read_text(folder / "out.toml"));
}

TEST_F(SnapshotCommand, TuneLosesNoFileWhenItFails) {
    EXPECT_EQ(run("tune s.json -o ./s.json"), 2);
    EXPECT_EQ(read_text(folder / "s.json"), to_json(snapshot));
    EXPECT_EQ(run("tune s.json -o none/out.toml"), 1);
    EXPECT_THAT(said, HasSubstr("none/out.toml: cannot write it"));
    EXPECT_EQ(run("tune bare.json -o kept.toml"), 1);
    EXPECT_THAT(said, HasSubstr("bare.json: it has no entity pools"));
    snapshot.entities[0].profile["reset"] = "never";
    folder.write("edited.json", to_json(snapshot));
    EXPECT_EQ(run("tune edited.json -o kept.toml"), 1);
    EXPECT_THAT(said, HasSubstr("edited.json: its settings make no valid profile file"));
    EXPECT_EQ(read_text(folder / "kept.toml"), "# mine");
}

TEST_F(SnapshotCommand, TuneReplacesOnlyItsOwnUneditedOutput) {
    ASSERT_EQ(run("tune s.json -o out.toml"), 0) << said;
    const std::string own = read_text(folder / "out.toml");
    std::string checked_out;
    for (const char c : own) checked_out.append(c == '\n' ? 1 : 0, '\r') += c;
    for (const std::string& text : {own, checked_out, std::string()}) {
        folder.write("out.toml", text);
        EXPECT_EQ(run("tune s.json -o out.toml"), 0) << said;
        EXPECT_EQ(read_text(folder / "out.toml"), own);
    }
    fs::create_symlink("out.toml", folder / "link.toml");
    for (const std::string& text : {own + "# and mine\n", "# mine\n" + own, std::string("[prefill]")}) {
        folder.write("out.toml", text);
        EXPECT_EQ(run("tune s.json -o out.toml"), 2);
        EXPECT_EQ(run("tune s.json -o link.toml"), 2);
        EXPECT_THAT(said, HasSubstr("link.toml: this file has work that"));
        EXPECT_EQ(read_text(folder / "out.toml"), text);
    }
}

TEST_F(SnapshotCommand, ReportPrintsTablesCsvAndChanges) {
    const SnapshotDiff changes = diff({}, snapshot);
    for (const auto& [options, expected] : {std::pair("", to_text(snapshot)),
                                            {"--csv", to_csv(snapshot)},
                                            {"--since bare.json", to_text(changes)},
                                            {"--since bare.json --csv", to_csv(changes)}}) {
        EXPECT_EQ(run(std::string("report s.json ") + options), 0) << said;
        EXPECT_EQ(printed, expected);
    }
}

TEST_F(SnapshotCommand, BothRefuseAMalformedOrNewerSnapshot) {
    folder.write("cut.json", to_json(snapshot).substr(0, 300));
    folder.write("new.json", R"({"format": "ebb-snapshot", "version": 2})");
    for (const std::string command : {"tune ", "report ", "report s.json --since "}) {
        EXPECT_EQ(run(command + "cut.json"), 1);
        EXPECT_THAT(said, HasSubstr("error: cut.json: malformed JSON"));
        EXPECT_EQ(run(command + "new.json"), 1);
        EXPECT_THAT(said, HasSubstr("error: new.json: the snapshot has version 2"));
        EXPECT_EQ(printed, "");
        EXPECT_EQ(run(command), 2);
    }
}

#endif

}  // namespace
}  // namespace ebb::test
