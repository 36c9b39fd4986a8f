#ifdef EBB_COMMAND

#include "content/folder.hpp"

#include <sys/wait.h>

namespace ebb::test {
namespace {

class Command : public testing::Test {
protected:
    /// Runs `ebb` in the folder and returns its exit status.
    int run(const std::string& arguments, const std::string& environment = "") {
        const std::string line = "cd '" + folder.path().string() + "' && " + environment +
                                 " '" EBB_COMMAND "' >stdout 2>stderr " + arguments;
        const int status = std::system(line.c_str());
        printed = read_text(folder / "stdout");
        said = read_text(folder / "stderr");
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    Folder folder{{"in/maps/a.tsx", referring_to({"../b.png"})}, {"in/b.png", "pixels"}};
    std::string printed;
    std::string said;
};

TEST_F(Command, HasHelpAndAVersion) {
    EXPECT_EQ(run("--help"), 0);
    EXPECT_THAT(printed, HasSubstr("deps"));
    EXPECT_EQ(run("pack --help"), 0);
    EXPECT_THAT(printed, HasSubstr("--allow-missing"));
    EXPECT_EQ(run("--version"), 0);
    EXPECT_THAT(printed, testing::MatchesRegex("ebb [0-9.]+\n"));
}

TEST_F(Command, ExitsWithTwoForBadUsage) {
    for (const char* arguments :
         {"", "pak", "pack in", "pack none -o out", "pack in -o in", "pack in -o .", "deps", "deps in --what"}) {
        EXPECT_EQ(run(arguments), 2) << arguments;
        EXPECT_NE(said, "") << arguments;
    }
}

TEST_F(Command, PacksTheSameBytesWhateverTheTimeZoneAndPermissions) {
    ASSERT_EQ(run("pack in -o one", "TZ=AAA+11"), 0);
    EXPECT_THAT(printed, HasSubstr("2 assets in 2 bundles"));
    EXPECT_EQ(said, "");
    fs::last_write_time(folder / "in/b.png", fs::last_write_time(folder / "in/b.png") - std::chrono::hours(999));
    fs::permissions(folder / "in/b.png", fs::perms::owner_all);
    ASSERT_EQ(run("pack in/ -o two", "TZ=BBB-13CCC,M10.1.0,M4.1.0"), 0);
    EXPECT_EQ(files_in(folder / "one"), files_in(folder / "two"));
}

TEST_F(Command, ExitsWithOneForBadContentUnlessItIsAllowed) {
    folder.write("in/c.tsx", referring_to({"x.png", "y.png"}));
    EXPECT_EQ(run("pack in -o out"), 1);
    EXPECT_THAT(said, testing::AllOf(HasSubstr("error: c.tsx: reference \"y.png\""), HasSubstr("2 problems")));
    EXPECT_FALSE(fs::exists(folder / "out"));
    EXPECT_EQ(run("deps in"), 1);
    EXPECT_THAT(printed, HasSubstr("c.tsx\tx.png\n"));
    EXPECT_EQ(run("pack in -o out --allow-missing"), 0);
    EXPECT_THAT(said, HasSubstr("warning: c.tsx: reference \"x.png\""));
}

TEST_F(Command, ListsDependenciesLooseAndPacked) {
    ASSERT_EQ(run("pack in -o out"), 0);
    for (const char* arguments : {"deps in", "deps out"}) {
        EXPECT_EQ(run(arguments), 0);
        EXPECT_EQ(printed, "maps/a.tsx\tb.png\n");
    }
    EXPECT_EQ(run("deps in >&-"), 1);
}

TEST_F(Command, VerifiesLooseAndPackedContent) {
    folder.write("in/patch.tsx", referring_to({"base/x.png"}));
    EXPECT_EQ(run("verify in"), 1);
    EXPECT_THAT(said, HasSubstr("base/x.png"));
    EXPECT_EQ(run("verify in --allow-missing"), 0);
    folder.write("in/ebb.toml", "external = 'base/'");
    ASSERT_EQ(run("pack in -o out"), 0);
    for (const char* arguments : {"verify in", "verify out"}) {
        EXPECT_EQ(run(arguments), 0) << said;
        EXPECT_THAT(printed, HasSubstr("4 assets"));
    }
}

TEST_F(Command, VerifiesAChainOfMoreBundlesThanItMayOpen) {
    for (int i = 0; i < 150; ++i) {
        const std::string next = i == 149 ? "b.png" : std::to_string(i + 1) + "/link.tsx";
        folder.write("in/" + std::to_string(i) + "/link.tsx", referring_to({"../" + next}));
    }
    ASSERT_EQ(run("pack in -o out"), 0) << said;
    EXPECT_EQ(run("verify out", "ulimit -n 100 &&"), 0) << said;
    EXPECT_THAT(printed, HasSubstr("152 assets"));
}

TEST_F(Command, VerifyNamesACorruptAssetAndItsBundle) {
    folder.write("in/ebb.toml", "compression = 'store'");
    ASSERT_EQ(run("pack in -o out"), 0);
    for (auto [name, bytes] : files_in(folder / "out")) {
        if (name.starts_with("root")) folder.write("out/" + name, bytes.replace(bytes.find("pixels"), 1, "P"));
    }
    EXPECT_EQ(run("verify out"), 1);
    EXPECT_THAT(said, testing::ContainsRegex("root-.*zip: b.png: .*CRC"));
    EXPECT_THAT(said, testing::Not(HasSubstr("left over")));
}

TEST_F(Command, KeepsOddNamesTextInListsAndGraphs) {
    folder.write("in/\"q\"\t&.tsx", referring_to({"b.png"}));
    EXPECT_EQ(run("deps in"), 0);
    EXPECT_THAT(printed, HasSubstr("\"q\"\\t&.tsx\tb.png\n"));
    EXPECT_EQ(run("deps in --dot"), 0);
    EXPECT_THAT(printed,
                testing::AllOf(testing::StartsWith("digraph"), HasSubstr(R"("\"q\"\\t&amp;.tsx" -> "b.png";)")));
}

}  // namespace
}  // namespace ebb::test

#endif
