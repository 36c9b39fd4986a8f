#include "content/folder.hpp"
#include "support/diagnostics_log.hpp"

namespace ebb::test {
namespace {

TEST(LooseFolder, FindsANameInAnyLetterCaseUnlessTwoFilesFit) {
    const Folder folder{{"fx/spark.bin", "1"}, {"a/Twin", "2"}, {"A/twin", "3"}};
    const auto mount = folder.open();
    EXPECT_EQ(mount->find("FX/Spark.BIN")->name, "fx/spark.bin");
    EXPECT_EQ(read_asset(*mount, "a/Twin"), "2");
    EXPECT_THAT(outcome(mount->find("a/twin")), HasSubstr(R"(ambiguous: "a/twin" could be "A/twin" or "a/Twin")"));
    EXPECT_THAT(outcome(mount->find("fx")), HasSubstr("not_found"));
}

TEST(LooseFolder, WarnsOnceOfAReferenceInTheWrongCase) {
    const DiagnosticsLog log;
    const Folder folder{{"a.tsx", referring_to({"IMG/B.png"})}, {"img/b.png", ""}};
    const auto mount = folder.open();
    for (int i = 0; i < 2; ++i) EXPECT_EQ(mount->find("a.tsx")->dependencies, Names{"img/b.png"});
    EXPECT_EQ(log.size(), 1);
    EXPECT_THAT(log.text(), HasSubstr("letter case"));
}

TEST(LooseFolder, KeepsADanglingReferenceUnlessToldToDropIt) {
    const DiagnosticsLog log;
    const Folder folder{{"a.tsx", referring_to({"x/../gone.png"})}, {"b.tsx", referring_to({"../out.png"})}};
    EXPECT_EQ(folder.open()->find("a.tsx")->dependencies, Names{"gone.png"});
    EXPECT_EQ(log.size(), 0);
    const auto mount = folder.open({.allow_missing = true});
    EXPECT_EQ(mount->find("a.tsx")->dependencies, Names{});
    EXPECT_EQ(mount->find("b.tsx")->dependencies, Names{});
    EXPECT_EQ(log.size(), 2);
}

TEST(LooseFolder, ScansAFileWhenFirstNeededAndAgainAfterAChange) {
    const Folder folder{{"a.x", ""}, {"b.x", ""}};
    int scans = 0;
    ContentOptions options;
    options.scanners.add(".x", [&](ScanFile&) -> Result<References> { return ++scans, References(); });
    const auto mount = folder.open(options);
    EXPECT_EQ(mount->list(), (Names{"a.x", "b.x"}));
    EXPECT_EQ(scans, 0);
    EXPECT_TRUE(mount->find("a.x") && mount->find("a.x"));
    EXPECT_EQ(scans, 1);
    folder.write("a.x", "new");
    EXPECT_EQ(mount->find("a.x")->size, 3U);
    EXPECT_EQ(scans, 2);
}

TEST(LooseFolder, SeesFilesThatComeAndGo) {
    const Folder folder{{"a.world", R"({"patterns":[{"regexp":"png"}]})"}};
    const auto mount = folder.open();
    EXPECT_FALSE(mount->find("new/b.png"));
    EXPECT_EQ(mount->find("a.world")->dependencies, Names{});
    folder.write("new/b.png", "b");
    folder.write("c.png", "c");
    EXPECT_EQ(read_asset(*mount, "NEW/b.png"), "b");
    EXPECT_EQ(mount->find("a.world")->dependencies, Names{"c.png"});
    fs::remove_all(folder / "new");
    EXPECT_THAT(outcome(mount->find("new/b.png")), HasSubstr("not_found"));
}

TEST(LooseFolder, SeesALinksTargetArriveInAnotherFolder) {
    const Folder folder{{"real/other", ""}};
    fs::create_symlink("real/a", folder / "link");
    fs::last_write_time(folder.path(), fs::last_write_time(folder.path()) - std::chrono::hours(1));
    const auto mount = folder.open();
    EXPECT_THAT(read_asset(*mount, "link"), HasSubstr("leads nowhere"));
    folder.write("real/a", "here");
    EXPECT_EQ(read_asset(*mount, "link"), "here");
}

TEST(LooseFolder, ReportsEachChangeOnceAlsoOfAMalformedFile) {
    const Folder folder{{"a.tmx", "<map"}, {"b.txt", "b"}, {"unmet.txt", ""}};
    const auto mount = folder.open();
    EXPECT_FALSE(mount->find("a.tmx"));
    EXPECT_TRUE(mount->find("b.txt"));
    EXPECT_EQ(mount->poll_changes(9), Names{});
    folder.write("a.tmx", "<map/>");
    folder.write("unmet.txt", "x");
    EXPECT_TRUE(mount->find("a.tmx"));
    EXPECT_EQ(mount->poll_changes(9), Names{"a.tmx"});
    EXPECT_EQ(mount->poll_changes(9), Names{});
    folder.write("a.tmx", "<pam/>");
    fs::remove(folder / "b.txt");
    EXPECT_EQ(mount->poll_changes(1), Names{"a.tmx"});
    EXPECT_EQ(mount->poll_changes(1), Names{"b.txt"});
    EXPECT_EQ(mount->poll_changes(9), Names{});
    folder.write("b.txt", "");
    EXPECT_EQ(mount->poll_changes(9), Names{"b.txt"});
}

TEST(LooseFolder, StaysLooseWithAGamesOwnManifest) {
    for (const char* text : {R"({"version":7,"assets":[1]})", R"({"format":"mod"})", "{ not JSON", "", "[]"}) {
        const Folder folder{{"manifest.json", text}, {"data.zip", ""}};
        EXPECT_EQ(read_asset(*folder.open(), "manifest.json"), text);
    }
}

TEST(LooseFolder, NamesAFolderThatIsNotThere) {
    const Folder folder{{"file", ""}};
    EXPECT_THAT(outcome(open_content(folder / "none")), HasSubstr("none: there is no such folder"));
    EXPECT_THAT(outcome(open_content(folder / "file")), HasSubstr("file: it is not a folder"));
}

TEST(Config, ExcludesByPattern) {
    const Folder folder{{"ebb.toml", R"(exclude = ["*.psd", "ebb.toml", "/top", 'art\raw\', "a/**/t?.txt"])"}};
    for (const char* name :
         {"x.PSD", "d/y.psd", "top/f", "d/top", "art/raw/f", "art/rawer", "a/té.txt", "a/b/c/t1.txt", "a/t12.txt"}) {
        folder.write(name, "");
    }
    EXPECT_EQ(folder.open()->list(), (Names{"a/t12.txt", "art/rawer", "d/top"}));
    EXPECT_THAT(outcome(folder.open()->find("x.PSD")), HasSubstr("is excluded by ebb.toml"));
}

TEST(Config, AddsDependenciesAndBundles) {
    const Folder folder{{"Ebb.toml",
                         "\xEF\xBB\xBF"
                         "unscanned = 'ui/*.tsx'\r\n[dependencies]\r\n'D\\é.tsx' = ['s/a.ogg', 'd/b.png']\r\n"
                         "[[bundles]]\r\nname = 'sound'\r\npatterns = '*.ogg'\r\nfolders = ['voice']\r\n"},
                        {"d/é.tsx", referring_to({"b.png", "c.png"})},
                        {"s/a.ogg", ""},
                        {"voice/v", ""},
                        {"d/voice/v", ""},
                        {"ui/app.tsx", "export default 1"}};
    const auto mount = folder.open();
    EXPECT_EQ(mount->find("d/é.tsx")->dependencies, (Names{"d/b.png", "d/c.png", "s/a.ogg"}));
    EXPECT_EQ(mount->find("s/a.ogg")->bundle, "sound");
    EXPECT_EQ(mount->find("voice/v")->bundle, "sound");
    EXPECT_EQ(mount->find("d/voice/v")->bundle, "d");
    EXPECT_EQ(mount->find("ebb.toml")->bundle, "(root)");
    EXPECT_EQ(outcome(mount->find("ui/app.tsx")), "ok");
}

TEST(Config, GivesAFileToTheFirstBundleWhateverKindOfPatternTakesIt) {
    const Names rules = {"folders = 'a/b'", "patterns = '*.ogg'", "patterns = 'c'", "patterns = 'a/*/d'",
                         "folders = 'A'"};
    std::string text;
    for (const std::string& rule : rules)
        text.append("[[bundles]]\nname = \"").append(rule).append("\"\n").append(rule).append("\n");
    const Names files = {"a/b/c/x.ogg", "a/c/d/x.ogg", "a/c/d/x", "a/e/d/x", "a/bb"};
    const Folder folder{{"ebb.toml", text}};
    for (const std::string& file : files) folder.write(file, "");
    const auto mount = folder.open();
    for (std::size_t i = 0; i < files.size(); ++i) EXPECT_EQ(mount->find(files[i])->bundle, rules[i]);
}

TEST(Config, ReportsAllMistakesWithTheirLines) {
    const Folder folder{{"ebb.toml",
                         "exlude = []\ncompression = 'zstd'\nexternal = [1]\n[dependencies]\na.png = []\n"
                         "'b' = ['../c']\n[[bundles]]\nfolder = 'x'\n"}};
    const std::string said = outcome(open_content(folder.path()));
    for (const char* part :
         {R"(ebb.toml:1: unknown setting "exlude"; did you mean "exclude"?)", "ebb.toml:2: \"compression\"",
          "ebb.toml:3: \"external\"", "ebb.toml:5: put the file name", "ebb.toml:6: \"../c\" leaves",
          "ebb.toml:7: a bundle needs", R"(did you mean "folders"?)"}) {
        EXPECT_THAT(said, HasSubstr(part));
    }
}

TEST(Config, RefusesMalformedToml) {
    std::string dotted = "x = '''a''''\n";
    for (int i = 0; i < 100'000; ++i) dotted += "a.";
    for (const std::string& text :
         Names{"[=a]", "é = 1", "exclude = [", dotted + "a = 1", "a = " + std::string(100'000, '[')}) {
        const Folder folder{{"ebb.toml", text}};
        EXPECT_THAT(outcome(open_content(folder.path())), testing::ContainsRegex("ebb.toml:[12]: "));
    }
}

}  // namespace
}  // namespace ebb::test
