#include <filesystem>
#include <fstream>
#include <random>

#include "stage.hpp"

namespace ebb::test {
namespace {

namespace fs = std::filesystem;

PoolConfig parse(std::string_view text) { return parse_pool_config(text, "p.toml").value(); }
Profile profile_of(const std::string& settings) { return parse("[profiles.x]\n" + settings).profiles.at("x"); }

std::string problems(std::string_view text) {
    const Result<PoolConfig> config = parse_pool_config(text, "p.toml");
    return config ? "none" : std::string(config.error().message());
}

TEST(ProfileFile, VersionOneOpensWhole) {
    const PoolConfig config = load_pool_config(EBB_FIXTURES "/v1/profiles.toml").value();
    Profile spark = profiles::effect();
    spark.soft_capacity = 24;
    spark.auto_recycle_delay = 1500ms;
    const Profile boss{.kind = Kind::enemy,
                       .min_retained = 1,
                       .soft_capacity = 3,
                       .hard_capacity = unlimited,
                       .allow_runtime_expand = false,
                       .overflow = Overflow::recycle_oldest_active,
                       .trim = Trim::idle_only,
                       .idle_trim_delay = never,
                       .surplus_trim_delay = 250ms,
                       .trim_batch_per_tick = 5,
                       .asset_unload_delay = 2min,
                       .keep_asset_resident = true,
                       .activation = Activation::custom,
                       .reset = Reset::full,
                       .auto_recycle_delay = 90s,
                       .warmup_batch_per_frame = 2,
                       .warmup_frame_budget = 2ms,
                       .preload_on_initialize = true,
                       .aggressive_trim_on_low_memory = false,
                       .priority = -7};
    EXPECT_EQ(config.profiles, (decltype(config.profiles){{"boss", boss}, {"spark", spark}}));

    using enum WarmupPhase;
    const std::vector<Rule> rules{
        {.prefix = "fx/", .group = "effects", .profile = "spark", .prewarm = 8, .phase = battle_prepare},
        {"ships/boss.png", "", "enemies", "boss", 2, wave_prepare, 4, 2, 5, 6, "dlc"},
        {.asset = "", .profile = "pickup"},
        {.asset = "fx/big.png", .group = "effects", .profile = "spark", .prewarm = 12, .phase = battle_prepare},
        {.asset = "ships/red.png", .prewarm = 3}};
    const auto fields = [](const Rule& r) {
        return std::tie(r.asset, r.prefix, r.group, r.profile, r.prewarm, r.phase, r.priority, r.min_retained,
                        r.soft_capacity, r.hard_capacity, r.mount);
    };
    ASSERT_EQ(config.rules.size(), rules.size());
    for (std::size_t i = 0; i < rules.size(); ++i) EXPECT_TRUE(fields(config.rules[i]) == fields(rules[i])) << i;
    EXPECT_TRUE(config.rules[0].origin.ends_with("profiles.toml:31"));
}

TEST(ProfileFile, AProfileStartsFromItsKindOrItsNameOrNothing) {
    EXPECT_EQ(profile_of(""), Profile());
    EXPECT_EQ(profile_of("kind = 'WorldUI'"), profiles::world_ui());
    EXPECT_EQ(parse("[profiles.bullet]").profiles.at("bullet"), profiles::bullet());
    EXPECT_EQ(parse("[profiles.bullet]\nkind = 'npc'").profiles.at("bullet"), profiles::npc());
}

TEST(ProfileFile, APresetsCapacitiesMakeWayForThoseThatAreWritten) {
    EXPECT_EQ(profile_of("kind = 'effect'\nsoft_capacity = 64").hard_capacity, 64U);
    const Profile small = profile_of("kind = 'bullet'\nhard_capacity = 10");
    EXPECT_EQ((Counts{small.min_retained, small.soft_capacity, small.hard_capacity}), (Counts{10, 10, 10}));
}

TEST(ProfileFile, DurationsHaveSeveralSpellings) {
    for (const std::string text : {"1.5", "'1.5'", "'1.5s'", "'1500 ms'", "' 1.5 Seconds '", "'0.025min'",
                                   "'1500000us'", "'1500000000ns'", "'1500\u00A0ms'"}) {
        EXPECT_EQ(profile_of("idle_trim_delay = " + text).idle_trim_delay, 1500ms) << text;
    }
    EXPECT_EQ(profile_of("idle_trim_delay = 'Never'").idle_trim_delay, never);
    for (const std::string text : {"'1,5s'", "-1", "'-1s'", "nan", "'5 frames'", "''", "true", "1e30", "'1m30s'"}) {
        EXPECT_TRUE(has(problems("[profiles.x]\nidle_trim_delay = " + text), "p.toml:2: idle_trim_delay takes a dur"));
    }
}

TEST(ProfileFile, EnumerationsIgnoreCaseAndUnderscores) {
    for (const std::string text : {"'drop_newest'", "'DropNewest'", "'DROP_NEWEST'", "'drop-newest'"}) {
        EXPECT_EQ(profile_of("overflow = " + text).overflow, Overflow::drop_newest) << text;
    }
}

TEST(ProfileFile, EveryEnumeratorHasItsOwnName) {
    const auto check = [](const std::string& key, const std::vector<std::string>& names, auto Profile::*field) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            EXPECT_EQ(static_cast<std::size_t>(profile_of(key + "='" + names[i] + "'").*field), i) << names[i];
        }
    };
    check("kind", {"general", "bullet", "effect", "enemy", "npc", "pickup", "world_ui", "audio_proxy", "scene_prop"},
          &Profile::kind);
    check("overflow",
          {"fail_fast", "drop_newest", "one_shot", "expand", "recycle_oldest_idle", "recycle_oldest_active"},
          &Profile::overflow);
    check("trim", {"none", "idle_only", "idle_and_priority"}, &Profile::trim);
    check("activation", {"set_active", "sleep_wake", "custom"}, &Profile::activation);
    check("reset", {"transform_only", "callbacks", "full", "custom"}, &Profile::reset);
    int phase = 0;
    for (const std::string name : {"app_initialize", "scene_load", "battle_prepare", "wave_prepare", "on_demand"}) {
        EXPECT_EQ(static_cast<int>(parse("[[rules]]\nphase='" + name + "'").rules.at(0).phase), phase++);
    }
}

TEST(ProfileFile, CountsAreWholeAndNeverGuessed) {
    EXPECT_EQ(profile_of("soft_capacity = 8.0").soft_capacity, 8U);
    for (const std::string text : {"1.000", "2.5", "-1", "'8'", "[8]"}) {
        EXPECT_TRUE(has(problems("[profiles.x]\nsoft_capacity = " + text), "p.toml:2: soft_capacity takes a whole"));
    }
    EXPECT_TRUE(has(problems("[[rules]]\nprewarm = 'unlimited'"), "p.toml:2: prewarm takes a whole"));
    EXPECT_TRUE(has(problems("[[rules]]\npriority = 3000000000"), "p.toml:2: priority takes a whole"));
}

TEST(ProfileFile, EveryProblemIsReportedAtOnceInTheOrderOfTheLines) {
    EXPECT_EQ(problems(R"([profiles.spark]
soft_capasity = 3
keep_asset_resident = "yes"
[profiles.odd]
min_retained = 9
soft_capacity = 5
hard_capacity = 2
[[rules]]
prefix = "fx/"
profile = "sprak"
[[rules]]
prefix = 'FX\'
[[rules]]
asset = "../out.png"
phase = 2)"),
              R"(p.toml:2: unknown setting "soft_capasity"; did you mean "soft_capacity"?
p.toml:3: keep_asset_resident takes true or false, without quotes, not the text "yes"
p.toml:4: profile "odd": min_retained (9) is above soft_capacity (5)
p.toml:4: profile "odd": soft_capacity (5) is above hard_capacity (2)
p.toml:8: there is no profile "sprak"; did you mean "spark"?
p.toml:11: the rule for "FX\" ties with the one at p.toml:8; give one a higher priority
p.toml:13: "../out.png" is not a path inside the content folder
p.toml:15: phase takes "app_initialize", "scene_load", "battle_prepare", "wave_prepare" or "on_demand", not 2)");
}

TEST(ProfileFile, AMistakeInShapeSaysWhatToWrite) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"[rules]\nasset = 'a'", "p.toml:1: begin each rule with [[rules]]"},
        {"[[profiles]]", "p.toml:1: begin each profile with [profiles.NAME]"},
        {"[profiles]\nsoft_capacity = 3", "p.toml:2: \"soft_capacity\" is no profile"},
        {"[profile.x]", "did you mean \"profiles\"?"},
        {"[profiles.x]\nSoftCapacity = 3", "did you mean \"soft_capacity\"?"},
        {"[profiles.x]\noverflow = 'drop_newst'", "did you mean \"drop_newest\"?"},
        {"[profiles.x]\nprefill = ['a']", "p.toml:2: unknown setting \"prefill\"; write [prefill]"},
        {"[profiles.x]\ntrim_batch_per_tick = 0", "trim_batch_per_tick cannot be 0"},
        {"[profiles.x]\nmin_retained = 9\nhard_capacity = 2", "min_retained (9) is above hard_capacity (2)"},
        {"[[rules]]\nprewarm = 9\nhard_capacity = 2", "p.toml:1: prewarm (9) is above hard_capacity (2)"},
        {"[[rules]]\nasset = 'a'\nprefix = 'b'", "either an asset or a prefix"},
        {"[prefill]\nred.png = 3", "p.toml:2: put the asset name that begins with \"red\" in quotes"},
        {"[prefill]\n'a' = false", "p.toml:2: the amount of \"a\" takes a whole number"},
        {"prefill = [\n[3, 'a']]", "p.toml:2: each item of prefill is"},
        {"\n[=a]", "p.toml:2: "}};
    for (const auto& [text, message] : cases) EXPECT_TRUE(has(problems(text), message));
}

TEST(ProfileFile, RulesThatCannotBeReadAreNotBlamedForATieAsWell) {
    EXPECT_FALSE(has(problems("[[rules]]\naset = 'a'\n[[rules]]\nasset = 5"), "ties"));
}

TEST(ProfileFile, ANewerVersionIsRefusedAsSuch) {
    EXPECT_EQ(outcome(parse_pool_config("version = 2\nnovelty = 1", "p.toml")), "unsupported_version");
}

TEST(ProfileFile, WindowsEncodingsReadAlike) {
    const std::string text = "[profiles.x]\r\nsoft_capacity = 7\r\n";
    std::string wide = "\xFF\xFE";
    for (const char c : text) wide.append({c, '\0'});
    for (const std::string& bytes : {"\xEF\xBB\xBF" + text, wide, "# caf\xE9\r\n" + text}) {
        EXPECT_EQ(parse(bytes).profiles.at("x").soft_capacity, 7U);
    }
}

TEST(ProfileFile, AMissingFileIsNamed) {
    EXPECT_TRUE(has(load_pool_config("no/such.toml").error().message(), "no/such.toml: "));
}

using ShortForm = StageTest;

TEST_F(ShortForm, ANameAloneIsPrefilledWithThree) {
    entities.add_group<Probe>("all").value();
    configure("prefill = ['fx/spark.bin', ['ships/red.bin', 8]]");
    run(5);
    EXPECT_EQ(times("on_create"), 11);
    EXPECT_EQ(entities.spawner<Probe>("all", "fx/spark.bin").stats().idle, 3U);
}

TEST_F(ShortForm, ALineKeepsWhatAPrefixRuleGivesItsAsset) {
    configure("[[rules]]\nprefix = 'fx/'\nprofile = 'effect'\n[prefill]\n'fx/spark.bin' = 6");
    const auto sparks = pool({}, "fx/spark.bin");
    run(5);
    EXPECT_EQ(sparks.profile(), profiles::effect());
    EXPECT_EQ(sparks.stats().idle, 6U);
}

struct Watcher : StageTest {
    ~Watcher() override { fs::remove(path); }
    void write(std::string_view text) const { std::ofstream(path, std::ios::binary) << text; }

    fs::path path = fs::temp_directory_path() / ("ebb-profiles-" + std::to_string(std::random_device()()) + ".toml");
    ProfileWatcher& watcher = host.add<ProfileWatcher>();
    Spawner<Probe> spawner = pool({});
};

TEST_F(Watcher, LoadsNowAndAgainOnlyWhenTheFileChanges) {
    write("[[rules]]\nhard_capacity = 1");
    ASSERT_TRUE(watcher.watch(path, 1s));
    EXPECT_EQ(spawner.profile().hard_capacity, 1U);
    run(3, 1s);
    EXPECT_EQ(watcher.version(), 1U);
    write("[[rules]]\nhard_capacity = 2");
    host.tick(900ms);
    EXPECT_EQ(spawner.profile().hard_capacity, 1U);
    host.tick(100ms, 0s);
    EXPECT_EQ(spawner.profile().hard_capacity, 2U);
    watcher.stop();
    write("[[rules]]\nhard_capacity = 3");
    run(3, 1s);
    EXPECT_EQ(watcher.version(), 2U);
}

TEST_F(Watcher, ABadEditIsReportedOnceAndChangesNothing) {
    write("[[rules]]\nhard_capacity = 1");
    ASSERT_TRUE(watcher.watch(path));
    write("[[rules]]\nhard_capacity = 5\nprewarn = 1");
    run(5, 1s);
    EXPECT_EQ(log.size(), 1);
    EXPECT_TRUE(has(log.text(), ".toml:3: unknown setting"));
    EXPECT_TRUE(watcher.error());
    EXPECT_EQ(spawner.profile().hard_capacity, 1U);
    write("[[rules]]\nhard_capacity = 5");
    run(1, 1s);
    EXPECT_FALSE(watcher.error());
    EXPECT_EQ(spawner.profile().hard_capacity, 5U);
}

TEST_F(Watcher, AFileThatIsMissingAtFirstLoadsWhenItAppears) {
    EXPECT_FALSE(watcher.watch(path));
    write("[[rules]]\nhard_capacity = 4");
    run(1, 1s);
    EXPECT_EQ(spawner.profile().hard_capacity, 4U);
}

TEST_F(Watcher, AFileThatIsEmptyOrGoneCountsOnlyIfThatLasts) {
    write("[[rules]]\nhard_capacity = 4");
    ASSERT_TRUE(watcher.watch(path));
    fs::remove(path);
    run(1, 1s);
    EXPECT_EQ(log.size(), 0);
    run(3, 1s);
    EXPECT_EQ(log.size(), 1);
    write("");
    run(1, 1s);
    EXPECT_EQ(spawner.profile().hard_capacity, 4U);
    run(1, 1s);
    EXPECT_EQ(spawner.profile().hard_capacity, unlimited);
}

}  // namespace
}  // namespace ebb::test
