#include "observe/game.hpp"

namespace ebb::test {
namespace {

template <class Row>
Row named(const std::vector<Row>& rows, std::string_view name) {
    const auto found = std::ranges::find(rows, name, &Row::name);
    EXPECT_NE(found, rows.end()) << name;
    return found != rows.end() ? *found : Row();
}

Snapshot with_load(const std::string& name) { return {.loads = {{name, "queued", -3, 1}}}; }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

TEST(Snapshots, NeedNoHost) {
    ObjectPoolManager pools;
    const ObjectPool<Thing> pool = pools.create<Thing>("things", {.capacity = 4}).value();
    const Lease<Thing> lease = pool.add_spawned(Thing::wrap(1)).value();
    const Snapshot snapshot = take_snapshot(pools);
    ASSERT_EQ(snapshot.pools.size(), 1U);
    EXPECT_EQ(snapshot.pools[0].holds, "object");
    EXPECT_EQ(snapshot.pools[0].capacity, 4U);
    EXPECT_EQ(snapshot.pools[0].stats.active, 1U);
    EXPECT_EQ(named(snapshot.references, "ebb::test::Thing").in_use, 1U);
}

TEST(Snapshots, ShowAssetsBundlesLoadsAndEntities) {
    Game game;
    game.entities.add_group("enemies", profiles::enemy()).value();
    ASSERT_TRUE(game.entities.spawner<Ship>("enemies", "ship.gltf").show_now());
    game.run(2);
    ASSERT_TRUE(game.entities.spawner<Drone>("enemies", "map.tmx").show({.priority = 7}));

    const Snapshot snapshot = take_snapshot(game.host);
    EXPECT_EQ(snapshot.time, 32ms);
    EXPECT_EQ(snapshot.frame, 2U);
    EXPECT_EQ(named(snapshot.assets, "hull.png").bundle, "Textures");
    EXPECT_EQ(named(snapshot.assets, "hull.png").dependents, 1U);
    EXPECT_EQ(named(snapshot.assets, "ship.gltf").spawns, 1U);
    EXPECT_EQ(named(snapshot.bundles, "Textures").assets, 1U);
    EXPECT_EQ(named(snapshot.bundles, "Textures").bytes, 6U);
    EXPECT_EQ(named(snapshot.loads, "map.tmx").stage, "queued");
    EXPECT_EQ(named(snapshot.loads, "map.tmx").priority, profiles::enemy().priority + 7);
    ASSERT_EQ(snapshot.entities.size(), 2U);
    EXPECT_EQ(snapshot.entities[0].shown, 1U);
    EXPECT_EQ(snapshot.entities[0].profile.at("activation"), "set_active");
    EXPECT_EQ(snapshot.entities[1].loading, 1U);
    EXPECT_EQ(named(snapshot.pools, snapshot.entities[0].name).holds, "instance");
    EXPECT_THAT(to_text(snapshot), testing::ContainsRegex("\nhull.png +Textures +ebb::Bytes +6 B +1 +0 +1\n"));
    EXPECT_EQ(to_json(parse_snapshot(to_json(snapshot), "s.json").value()), to_json(snapshot));
}

TEST(Snapshots, OfABareOrClosedHostHaveNoPoolsAndAddNoModule) {
    Host bare;
    EXPECT_THAT(take_snapshot(bare).pools, IsEmpty());
    EXPECT_EQ(bare.find<ObjectPoolManager>(), nullptr);
    Game game;
    game.host.shutdown();
    EXPECT_THAT(take_snapshot(game.host).pools, IsEmpty());
}

TEST(SnapshotDiffs, ListWhatChangedWithTheLargestGrowthFirst) {
    const Snapshot before{.pools = {{"same", "", {}, {.total = 1, .hits = 1}},
                                    {"gone", "", {}, {.total = 9}},
                                    {"some", "", {}, {.total = 2}}}};
    const Snapshot after{.pools = {{"same", "", {}, {.total = 1, .hits = 50}},
                                   {"some", "", {}, {.total = 3}},
                                   {"twin", "", {}, {.total = 2}},
                                   {"twin", "", {}, {.total = 2}}},
                         .assets = {{.name = "empty.txt"}}};
    const SnapshotDiff changes = diff(before, after);
    EXPECT_EQ(changes, (SnapshotDiff{{"pools", "twin", "total", 0, 4},
                                     {"pools", "some", "total", 2, 3},
                                     {"pools", "gone", "total", 9, 0},
                                     {"assets", "empty.txt", "loaded", 0, 1}}));
    EXPECT_THAT(to_text(changes), testing::ContainsRegex("twin +total +0 +4 +\\+4\n"));
    EXPECT_THAT(to_csv(changes), HasSubstr("\"pools\",\"gone\",\"total\",9,0,-9\r\n"));
    EXPECT_EQ(to_text(diff(after, after)), "Nothing grew or shrank.\n");
}

TEST(SnapshotNames, SurviveJson) {
    for (const std::string& name : Names{"", "007", "null", "a\"b\\c", "two\r\nlines\t\x7F", "船/é🚀", {"a\0b", 3}}) {
        EXPECT_EQ(parse_snapshot(to_json(with_load(name)), "s.json").value().loads.at(0).name, name);
    }
}

TEST(SnapshotNames, ThatAreNotUtf8AreEscapedInEachFormat) {
    const Snapshot snapshot = with_load("caf\xE9 \xC0\x80 \xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82");
    const std::string escaped = R"(caf\xE9 \xC0\x80 \xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82)";
    const Snapshot read = parse_snapshot(to_json(snapshot), "s.json").value();
    EXPECT_EQ(read.loads.at(0).name, escaped);
    EXPECT_THAT(diff(read, snapshot), IsEmpty());
    EXPECT_THAT(to_csv(snapshot), HasSubstr(escaped));
    EXPECT_THAT(to_text(snapshot), HasSubstr(escaped));
}

TEST(SnapshotNames, StayTextInASpreadsheet) {
    for (const std::string name : {"=1+1", "+x", "-x", "@SUM(A:A)", " =x", "007", "1e5", "2024-01-02", "3/4", "12:30",
                                   "March 3", "SEPT2", "TRUE", "false", "#N/A", "'quoted", "＝x"}) {
        EXPECT_THAT(to_csv(with_load(name)), HasSubstr("\nloads,\"'" + name + "\","));
        EXPECT_THAT(to_csv(diff({}, with_load(name))), HasSubstr(",\"'" + name + "\","));
    }
    EXPECT_THAT(to_csv(with_load("ships/red.png")), HasSubstr("\nloads,\"ships/red.png\","));
    EXPECT_THAT(to_csv(with_load("a,\"b\";\nc")), HasSubstr("\nloads,\"a,\"\"b\"\";\nc\","));
    EXPECT_THAT(to_csv(with_load("\t=x")), HasSubstr("\nloads,\"'\\x09=x\","));
}

TEST(SnapshotNames, KeepTheTextTableInLine) {
    const std::string text = to_text(Snapshot{.bundles = {{"船é"}, {"a\n\x1B"}}});
    EXPECT_THAT(text, HasSubstr("BUNDLE     assets"));
    EXPECT_THAT(text, HasSubstr("\n船é             0"));
    EXPECT_THAT(text, HasSubstr("\na\\x0A\\x1B       0"));
}

TEST(SnapshotFiles, AsCsvAreOneRectangle) {
    std::istringstream lines(to_csv(load_snapshot(snapshot_fixture).value()));
    std::vector<std::ptrdiff_t> commas;
    for (std::string line; std::getline(lines, line);) commas.push_back(std::ranges::count(line, ','));
    EXPECT_GT(commas.size(), 6U);
    EXPECT_THAT(commas, testing::Each(commas[0]));
}

TEST(SnapshotFiles, OfVersionOneOpenWhole) {
    const Snapshot snapshot = load_snapshot(snapshot_fixture).value();
    EXPECT_EQ(to_json(snapshot), read_text(snapshot_fixture));
    EXPECT_EQ(snapshot.time, 90s);
    EXPECT_EQ(named(snapshot.references, "Damage").acquired, 912U);
    EXPECT_EQ(named(snapshot.pools, "effects/fx/spark.png:Spark").stats.exhaustions, 17U);
    EXPECT_EQ(named(snapshot.pools, "ebb/assets").capacity, std::nullopt);
    EXPECT_EQ(named(snapshot.assets, "fx/spark.png").version, 2U);
    EXPECT_EQ(named(snapshot.bundles, "fx").bytes, 4096U);
    EXPECT_EQ(named(snapshot.loads, "maps/é.tmx").priority, -2);
    EXPECT_EQ(snapshot.entities.at(0).profile.at("auto_recycle_delay"), "1500ms");
}

TEST(SnapshotFiles, OpenAsEditorsAndOtherToolsSaveThem) {
    const std::string whole = read_text(snapshot_fixture);
    std::string utf16 = "\xFF\xFE";
    for (const char c : replaced(whole, "é", "\\u00e9")) utf16 += {c, '\0'};
    for (const std::string& text : {"\xEF\xBB\xBF" + whole, utf16, replaced(whole, "912", "912.0"),
                                    replaced(whole, "\"frame\"", R"("notes": {"pools": [1, {}]}, "frame")"),
                                    replaced(whole, "\"stage\"", R"("name_2": [{"name": 1}], "stage")")}) {
        EXPECT_EQ(to_json(parse_snapshot(text, "s.json").value()), whole);
    }
}

TEST(SnapshotFiles, ThatAreMalformedNameTheFileAndTheCause) {
    const std::string whole = read_text(snapshot_fixture);
    const std::pair<std::string, std::string> cases[] = {
        {" \n", "the file is empty"},
        {whole.substr(0, whole.size() / 2), "malformed JSON"},
        {"[]", "it is not a snapshot"},
        {"7", "it is not a snapshot"},
        {to_csv(Snapshot()), "only JSON can be read back"},
        {std::string(1000, '['), "nested deeper"},
        {replaced(whole, "\"version\": 1", R"("version": "1")"), "\"version\" must be a whole number"},
        {replaced(whole, "\"frame\"", "\"frames\""), "\"frame\" is missing"},
        {replaced(whole, "\"loads\"", "\"load\""), "\"loads\" is missing"},
        {replaced(whole, "\"loads\": [", R"("loads": {}, "x": [)"), "\"loads\" must be an array"},
        {replaced(whole, "\"loads\": [", "\"loads\": [3, "), "loads[0] must be an object"},
        {replaced(whole, "\"hits\"", "\"hit\""), "pools[0]: \"hits\" is missing"},
        {replaced(whole, "\"misses\"", "\"hits\""), "pools[0]: \"hits\" is there twice"},
        {replaced(whole, "912", "-1"), "references[0]: \"acquired\" must be a whole number"},
        {replaced(whole, "912", "9.5"), "references[0]: \"acquired\" must be a whole number"},
        {replaced(whole, "912", "[912]"), "references[0]: \"acquired\" must be a whole number"},
        {replaced(whole, "\"Damage\"", "7"), "references[0]: \"name\" must be a string"},
        {replaced(whole, "\"1500ms\"", "1.5"), "entities[0].profile: \"auto_recycle_delay\" must be a string"}};
    for (const auto& [text, cause] : cases) {
        EXPECT_THAT(outcome(parse_snapshot(text, "s.json")), testing::AllOf(HasSubstr(": s.json: "), HasSubstr(cause)));
    }
    EXPECT_THAT(outcome(load_snapshot("no/such.json")), HasSubstr("io: no/such.json: cannot read it"));
}

TEST(SnapshotFiles, MayRepeatOnlyMembersThatAreSkipped) {
    const std::string whole = read_text(snapshot_fixture);
    const auto before = [&](const std::string& key, const std::string& members) {
        return outcome(parse_snapshot(replaced(whole, key, members + ", " + key), "s.json"));
    };
    EXPECT_EQ(before("\"frame\"", R"("": {"frame": 1, "frame": 2}, "x": 1, "x": 2)"), "ok");
    EXPECT_THAT(before("\"frame\"", R"("loads": [])"), HasSubstr("s.json: \"loads\" is there twice"));
    EXPECT_THAT(before("\"kind\"", R"("kind": "npc")"), HasSubstr("entities[0].profile: \"kind\" is there twice"));
}

TEST(SnapshotFiles, ThatAreNewerSaySoWhateverElseHasChanged) {
    EXPECT_EQ(outcome(parse_snapshot(R"({"pools": 3, "version": 2, "format": "ebb-snapshot"})", "s.json")),
              "unsupported_version: s.json: the snapshot has version 2, and this build reads up to 1; use a newer Ebb");
}

TEST(SnapshotFiles, AreSavedInTheFormatOfTheirEnding) {
    const Folder folder{{"s.json", "old"}};
    const Snapshot snapshot = with_load("a");
    for (const char* name : {"s.json", "s.CSV", "s.txt"}) save_snapshot(snapshot, folder / name).value();
    EXPECT_EQ(files_in(folder.path()),
              (Files{{"s.json", to_json(snapshot)}, {"s.CSV", to_csv(snapshot)}, {"s.txt", to_text(snapshot)}}));
    EXPECT_THAT(outcome(save_snapshot(snapshot, folder / "none/s.json")), HasSubstr("none/s.json: cannot write it"));
}

}  // namespace
}  // namespace ebb::test
