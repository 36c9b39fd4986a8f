#include "content/folder.hpp"
#include "content/shortages.hpp"

#include <ebb/detail/files.hpp>
#include <ebb/host_snapshot.hpp>

#include <csignal>
#include <thread>

namespace ebb::test {
namespace {

Snapshot with_rows(std::size_t count) { return {.loads = std::vector<Snapshot::LoadRow>(count)}; }

TEST(Saving, FromSeveralThreadsAlwaysLeavesOneWholeFile) {
    const Folder folder;
    {
        std::vector<std::jthread> threads;
        for (const std::size_t rows : {1, 40, 200}) {
            threads.emplace_back([&folder, rows] {
                for (int i = 0; i < 15; ++i) {
                    EXPECT_EQ(outcome(save_snapshot(with_rows(rows), folder / "s.json")), "ok");
                    EXPECT_EQ(outcome(load_snapshot(folder / "s.json")), "ok");
                }
            });
        }
    }
    EXPECT_EQ(files_in(folder.path()).size(), 1U);
}

TEST(Saving, ThatFailsLeavesTheEarlierFileAndNoDraft) {
    const Folder folder{{"s.json", "earlier"}};
    const auto handler = signal(SIGXFSZ, SIG_IGN);
    std::string said;
    {
        const Shortage<RLIMIT_FSIZE> full_disk(100);
        said = outcome(save_snapshot(with_rows(9), folder / "s.json"));
    }
    signal(SIGXFSZ, handler);
    EXPECT_THAT(said, HasSubstr("s.json: cannot write it"));
    EXPECT_EQ(files_in(folder.path()), (Files{{"s.json", "earlier"}}));
}

TEST(Saving, KeepsLinksAndPermissions) {
    const Folder folder{{"logs/old.json", ""}};
    const fs::perms shared = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
    fs::permissions(folder / "logs/old.json", shared);
    for (const std::string name : {"old.json", "new.json"}) {
        fs::create_symlink("logs/" + name, folder / name);
        save_snapshot({}, folder / name).value();
        EXPECT_TRUE(fs::is_symlink(folder / name));
        EXPECT_EQ(read_text(folder / ("logs/" + name)), to_json({}));
    }
    EXPECT_EQ(fs::status(folder / "old.json").permissions(), shared);
}

TEST(Saving, LeavesAReadOnlyFileAlone) {
    const Folder folder{{"s.json", "checked in"}};
    fs::permissions(folder / "s.json", fs::perms::owner_read);
    EXPECT_THAT(outcome(save_snapshot({}, folder / "s.json")), HasSubstr("Permission denied"));
    EXPECT_EQ(read_text(folder / "s.json"), "checked in");
}

TEST(Saving, UnderANewNameNeverTakesOneThatIsInUse) {
    const Folder folder;
    EXPECT_EQ(outcome(detail::create_file(folder / "a", "first")), "ok");
    EXPECT_THAT(outcome(detail::create_file(folder / "a", "second")), testing::StartsWith("already_exists"));
    EXPECT_EQ(files_in(folder.path()), (Files{{"a", "first"}}));
}

}  // namespace
}  // namespace ebb::test
