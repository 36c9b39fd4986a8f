#include "content/folder.hpp"
#include "support/diagnostics_log.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <stdexcept>
#include <thread>

namespace ebb::test {
namespace {

class Pack : public testing::Test {
protected:
    std::string run(const PackOptions& options = {}) { return outcome(pack(in.path(), out.path(), options)); }

    /// Options that do something once a bundle is being written.
    static PackOptions while_writing(const std::function<void()>& action) {
        return {.on_progress = [action](const PackProgress& progress) {
            if (progress.stage == PackProgress::Stage::writing) action();
        }};
    }

    std::string bundle_file(std::string_view stem) {
        for (const auto& [name, bytes] : files_in(out.path())) {
            if (name.starts_with(stem)) return name;
        }
        return {};
    }

    void edit_manifest(std::string_view from, std::string_view to) {
        std::string text = read_text(out / "manifest.json");
        out.write("manifest.json", text.replace(text.find(from), from.size(), to));
    }

    DiagnosticsLog log;
    Folder in{{"maps/a.tsx", referring_to({"../img/B.png"})}, {"img/b.png", noise(50'000)}, {"readme", "hello"}};
    Folder out;
};

TEST_F(Pack, GivesTheSameResultsAsItsFolder) {
    for (const char* name : {"img/empty", "img/é \"q\"\t.txt", "Twin", "twin", "manifest.json", ".hidden", "日本/語"}) {
        in.write(name, std::string_view(name) == "img/empty" ? "" : name);
    }
    ASSERT_EQ(run(), "ok");
    const auto loose = in.open();
    const auto packed = out.open();
    ASSERT_EQ(loose->list().size(), 10U);
    ASSERT_EQ(packed->list(), loose->list());
    for (const std::string& name : loose->list()) {
        const AssetInfo a = loose->find(name).value();
        const AssetInfo b = packed->find(name).value();
        EXPECT_EQ(std::tie(a.name, a.bundle, a.size, a.dependencies),
                  std::tie(b.name, b.bundle, b.size, b.dependencies));
        EXPECT_EQ(read_asset(*packed, name), read_text(in / name));
    }
    for (const char* name : {"TWIN", "README", "none", "img"})
        EXPECT_EQ(read_asset(*packed, name), read_asset(*loose, name));
}

TEST_F(Pack, StoresOrDeflatesAsConfigured) {
    in.write("ebb.toml", "compression = 'store'\n[[bundles]]\nname = 'small'\ncompression = 'Deflate'\n");
    for (const char* name : {"large/a", "small/a"}) in.write(name, std::string(10'000, 'a'));
    ASSERT_EQ(run(), "ok");
    EXPECT_GT(fs::file_size(out / bundle_file("large")), 10'000U);
    EXPECT_LT(fs::file_size(out / bundle_file("small")), 1'000U);
    EXPECT_EQ(read_asset(*out.open(), "large/a"), read_asset(*out.open(), "small/a"));
}

TEST_F(Pack, ListsAllProblemsAtOnceAndWritesNothing) {
    in.write("a.tsx", referring_to({"gone.png", "../out.png", "b.tsx"}));
    in.write("b.tsx", referring_to({"a.tsx"}));
    in.write("c.gltf", "{");
    in.write("bad\xFF.png", "");
    in.write("back\\slash", "");
    in.write("ebb.toml", "[dependencies]\nnobody = []");
    const std::string said = outcome(pack(in.path(), out / "new/pack"));
    for (const char* part :
         {R"(a.tsx: reference "gone.png" does not exist)", R"("../out.png" leaves the content folder)",
          "a.tsx -> b.tsx -> a.tsx", "c.gltf: malformed JSON", "bad\\xFF.png: the name is not UTF-8", "has a backslash",
          R"(ebb.toml:2: "nobody" does not exist)"}) {
        EXPECT_THAT(said, HasSubstr(part));
    }
    EXPECT_TRUE(fs::is_empty(out.path()));
}

TEST_F(Pack, KeepsExternalReferencesAndDropsMissingOnesOnRequest) {
    in.write("a.tsx", referring_to({"base/x.png", "gone.png", "/abs.png"}));
    in.write("ebb.toml", "external = ['base/']");
    ASSERT_EQ(run({.content = {.allow_missing = true}}), "ok");
    EXPECT_EQ(out.open()->find("a.tsx")->dependencies, Names{"base/x.png"});
    EXPECT_THAT(log.text(), testing::AllOf(HasSubstr("gone.png"), HasSubstr("/abs.png")));
    const ContentSurvey survey = survey_content(out.path()).value();
    EXPECT_EQ(survey.external, Names{"base/x.png"});
    EXPECT_TRUE(survey.problems.empty());
}

TEST_F(Pack, FindsACycleThroughAHundredThousandAssets) {
    std::string manifest = R"({"format":"ebb-pack","version":1,"bundles":[{"name":"b","file":"b.zip"}],"assets":[)";
    for (int i = 0; i < 100'000; ++i) {
        manifest += (i == 0 ? "{" : ",{") + (R"("bundle":"b","size":0,"crc32":0,"name":")" + std::to_string(i)) +
                    R"(","dependencies":[")" + std::to_string((i + 1) % 100'000) + "\"]}";
    }
    out.write("manifest.json", manifest + "]}");
    const ContentSurvey survey = survey_content(out.path()).value();
    ASSERT_EQ(survey.problems.size(), 1U);
    EXPECT_THAT(std::string(survey.problems[0].message()), HasSubstr("31 -> (99968 more) -> 0"));
}

TEST_F(Pack, FollowsOnlyLinksThatStayInside) {
    const Folder outside{{"secret", ""}};
    fs::create_symlink("readme", in / "alias");
    fs::create_directory_symlink("img", in / "pictures");
    fs::create_directory_symlink("..", in / "maps/up");
    fs::create_symlink(outside / "secret", in / "leak");
    fs::create_symlink("nothing", in / "dangling");
    ASSERT_EQ(mkfifo((in / "pipe").c_str(), 0600), 0);
    EXPECT_THAT(run(), testing::AllOf(HasSubstr("leak: it is a symbolic link that leaves"), HasSubstr("dangling: "),
                                      HasSubstr("maps/up: "), HasSubstr("pipe: ")));
    ASSERT_EQ(run({.content = {.allow_missing = true}}), "ok");
    EXPECT_EQ(out.open()->list(), (Names{"alias", "img/b.png", "maps/a.tsx", "pictures/b.png", "readme"}));
    EXPECT_EQ(in.open()->list(), out.open()->list());
    EXPECT_FALSE(in.open()->find("leak"));
}

TEST_F(Pack, ReplacesAPackButKeepsOtherFilesInItsFolder) {
    ASSERT_EQ(run(), "ok");
    const std::string old_bundle = bundle_file("img");
    out.write("notes.zip", "mine");
    in.write("img/b.png", "new");
    ASSERT_EQ(run(), "ok");
    EXPECT_EQ(read_asset(*out.open(), "img/b.png"), "new");
    EXPECT_FALSE(fs::exists(out / old_bundle));
    EXPECT_EQ(read_text(out / "notes.zip"), "mine");
}

TEST_F(Pack, RemovesOnlyBundlesThatAPackerWrote) {
    ASSERT_EQ(run(), "ok");
    const std::string old_bundle = bundle_file("img");
    out.write("backup-0123456789abcdef.zip", "mine");
    // As a packer leaves it that was killed while it moved its bundles into place.
    out.write("left-fedcba9876543210.zip", "");
    out.write(".ebb-staging/bundles", "left-fedcba9876543210.zip\n../outside\n");
    in.write("img/b.png", "new");
    ASSERT_EQ(run(), "ok");
    EXPECT_EQ(read_text(out / "backup-0123456789abcdef.zip"), "mine");
    EXPECT_FALSE(fs::exists(out / "left-fedcba9876543210.zip"));
    EXPECT_FALSE(fs::exists(out / old_bundle));
}

TEST_F(Pack, FailsIfAFileIsRewrittenWhileItIsRead) {
    fs::remove(in / "readme");
    fs::last_write_time(in / "img/b.png", fs::last_write_time(in / "img/b.png") - std::chrono::hours(1));
    EXPECT_EQ(run(while_writing([&] { in.write("img/b.png", noise(50'000, 2)); })),
              "io: img/b.png: it changed while it was being packed");
}

TEST_F(Pack, LeavesAFolderThatIsNoPackAlone) {
    for (const char* name : {"thesis.txt", "manifest.json", "backup-0123456789abcdef.zip"}) {
        const Folder other{{name, "{}"}};
        EXPECT_THAT(outcome(pack(in.path(), other.path())), HasSubstr("invalid_argument"));
        EXPECT_THAT(outcome(pack(in.path(), other / "new/..")), HasSubstr("invalid_argument"));
        EXPECT_EQ(files_in(other.path()), (Files{{name, "{}"}}));
    }
    EXPECT_THAT(outcome(pack(in.path(), in / ".")), HasSubstr("the content folder itself"));
    EXPECT_THAT(outcome(pack(in.path(), in / "readme")), HasSubstr("not a folder"));
}

TEST_F(Pack, DoesNotPackItsOwnOutput) {
    ASSERT_EQ(run(), "ok");
    for (int i = 0; i < 2; ++i) ASSERT_EQ(outcome(pack(in.path(), in / "build/pack/")), "ok");
    EXPECT_EQ(files_in(in / "build/pack"), files_in(out.path()));
    EXPECT_EQ(in.open()->list(), out.open()->list());
}

TEST_F(Pack, LeavesThePreviousPackUsableWhenKilled) {
    const auto killed = [&] {
        EXPECT_EXIT(run(while_writing([] { raise(SIGKILL); })), testing::KilledBySignal(SIGKILL), "");
    };
    killed();
    EXPECT_THAT(outcome(open_content(out.path())), HasSubstr("unfinished"));
    ASSERT_EQ(run(), "ok");
    in.write("readme", "changed");
    killed();
    EXPECT_EQ(read_asset(*out.open(), "readme"), "hello");
    ASSERT_EQ(run(), "ok");
    EXPECT_EQ(read_asset(*out.open(), "readme"), "changed");
    EXPECT_EQ(files_in(out.path()).size(), 4U);
}

TEST_F(Pack, LeavesThePreviousPackAsItWasWhenAWriteFails) {
    ASSERT_EQ(run(), "ok");
    const Files before = files_in(out.path());
    in.write("readme", "changed");
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{20'000, limit.rlim_max};
    const auto handler = signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const Names said = {run(), outcome(pack(in.path(), out / "new/pack"))};
    setrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, handler);
    EXPECT_THAT(said, testing::Each(testing::AllOf(HasSubstr("cannot write it"), HasSubstr("File too large"))));
    EXPECT_EQ(files_in(out.path()), before);
    EXPECT_FALSE(fs::exists(out / "new"));
}

TEST_F(Pack, FailsIfAFileChangesUnderIt) {
    EXPECT_EQ(run(while_writing([&] { in.write("maps/a.tsx", "<a/>"); })),
              "io: maps/a.tsx: it changed while it was being packed");
    EXPECT_TRUE(fs::is_empty(out.path()));
}

TEST_F(Pack, RefusesASecondPackerOnTheSameOutput) {
    std::string second;
    EXPECT_EQ(run(while_writing([&] { second = run(); })), "ok");
    EXPECT_THAT(second, HasSubstr("another packer"));
}

#if __cpp_exceptions
TEST_F(Pack, CleansUpAfterAThrowingCallback) {
    EXPECT_THROW(run(while_writing([] { throw std::runtime_error("stop"); })), std::runtime_error);
    EXPECT_TRUE(fs::is_empty(out.path()));
}
#endif

TEST_F(Pack, DamageToABundleFailsItsAssetsOnlyAndCanBeRepaired) {
    ASSERT_EQ(run(), "ok");
    const std::string file = bundle_file("img");
    const std::string whole = read_text(out / file);
    std::string flipped = whole;
    flipped[1000] ^= 1;
    const auto mount = out.open();
    const AssetInfo info = mount->find("img/b.png").value();
    fs::remove(out / file);
    const auto bundle = mount->open_bundle("img").value();
    EXPECT_THAT(outcome(bundle->read(info)), HasSubstr(file + ": img/b.png: cannot open the bundle"));
    out.write(file, whole.substr(0, whole.size() / 2));
    EXPECT_THAT(outcome(bundle->read(info)), HasSubstr(file + ": img/b.png: the bundle is truncated or corrupt"));
    out.write(file, flipped);
    EXPECT_THAT(outcome(bundle->read(info)), HasSubstr("CRC"));
    EXPECT_EQ(read_asset(*mount, "readme"), "hello");
    fs::remove(out / file);
    out.write(file, whole);
    EXPECT_EQ(outcome(bundle->read(info)), "ok");
}

TEST_F(Pack, RefusesASizeThatDisagreesWithTheManifest) {
    ASSERT_EQ(run(), "ok");
    edit_manifest("\"size\":5,", "\"size\":2000000000,");
    EXPECT_THAT(read_asset(*out.open(), "readme"), HasSubstr("5 bytes in the bundle, but 2000000000 in the manifest"));
    EXPECT_EQ(read_asset(*out.open(), "img/b.png"), noise(50'000));
}

TEST_F(Pack, RefusesADamagedOrNewerManifest) {
    const std::vector<Names> edits = {{"\"version\":1", R"("assets":7,"version":2)", "format version 2 is newer"},
                                      {"\"size\":5,", "\"size\":-5,", "lacks a valid"},
                                      {"\"file\":\"", "\"file\":\"../", "beside the manifest"},
                                      {"\"readme\"", "\"../readme\"", "not a plain path"},
                                      {"\"readme\"", "\"img/b.png\"", "listed twice"},
                                      {"\"bundle\":\"img\"", "\"bundle\":\"x\"", "not listed"},
                                      {"[\"img/b.png\"]", "[[]]", "wrong type"},
                                      {"[]}", "[", "malformed JSON"},
                                      {"{", "?", "the pack is damaged"}};
    for (const Names& edit : edits) {
        ASSERT_EQ(run(), "ok");
        edit_manifest(edit[0], edit[1]);
        EXPECT_THAT(outcome(open_content(out.path())),
                    testing::AllOf(HasSubstr("manifest.json: "), HasSubstr(edit[2])));
    }
}

TEST_F(Pack, ABundleServesSeveralThreadsAndOutlivesItsMount) {
    for (int i = 0; i < 50; ++i) in.write("many/" + std::to_string(i), noise(3000, i) + std::string(3000, 'a'));
    ASSERT_EQ(run(), "ok");
    const auto bundle = out.open()->open_bundle("many").value();
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            for (int i = 0; i < 50; ++i) {
                const Bytes bytes = bundle->read({.name = "many/" + std::to_string(i)}).value();
                EXPECT_EQ(as_text(bytes), noise(3000, i) + std::string(3000, 'a'));
            }
        });
    }
}

TEST(PackFixture, VersionOneOpensWhole) {
    const auto mount = open_content(EBB_FIXTURES "/v1/pack").value();
    const Files expected = {
        {"hello.txt", "Hello from version 1.\n"},
        {"maps/cave.tmx", "<map><tileset source=\"../tiles/rock.tsx\"/></map>\n"},
        {"tiles/empty", ""},
        {"tiles/rock.tsx", "<tileset><image source=\"roché.txt\"/><image source=\"../base/sky.png\"/></tileset>\n"},
        {"tiles/roché.txt", std::string(200, '#')}};
    Files found;
    for (const std::string& name : mount->list()) found[name] = read_asset(*mount, name);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(mount->find("tiles/rock.tsx")->dependencies, (Names{"base/sky.png", "tiles/roché.txt"}));
    EXPECT_EQ(mount->find("hello.txt")->bundle, "(root)");
    EXPECT_TRUE(survey_content(EBB_FIXTURES "/v1/pack")->problems.empty());
}

}  // namespace
}  // namespace ebb::test
