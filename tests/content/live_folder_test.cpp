#include "content/folder.hpp"
#include "content/shortages.hpp"
#include "support/diagnostics_log.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <future>
#include <thread>

namespace ebb::test {
namespace {

using namespace std::chrono_literals;
using testing::StartsWith;

/// Counts how often a folder or a file is opened.
class Openings {
public:
    explicit Openings(const fs::path& path) {
        // Closings keep the system from merging one opening with the next.
        EXPECT_GE(inotify_add_watch(descriptor_, path.c_str(), IN_OPEN | IN_CLOSE), 0);
    }
    Openings(const Openings&) = delete;
    ~Openings() { close(descriptor_); }

    int count() {
        std::array<char, 4096> buffer{};
        for (ssize_t size = 0; (size = read(descriptor_, buffer.data(), buffer.size())) > 0;) {
            inotify_event event{};
            for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += sizeof event + event.len) {
                std::memcpy(&event, &buffer[at], sizeof event);
                if (event.len == 0 && (event.mask & IN_OPEN) != 0) ++count_;
            }
        }
        return count_;
    }

private:
    int descriptor_ = inotify_init1(IN_NONBLOCK);
    int count_ = 0;
};

/// Edits a file and leaves its size and times as they are, as a coarse clock would: the system stamps only the first
/// write to a mapped page. The file is dated ahead, so that it counts as just written however slowly the test runs.
class UnstampedWriter {
public:
    explicit UnstampedWriter(const fs::path& path) : size_(fs::file_size(path)) {
        const int descriptor = open(path.c_str(), O_RDWR);
        bytes_ = static_cast<char*>(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
        close(descriptor);
        write(0, read_text(path));
        fs::last_write_time(path, std::chrono::floor<std::chrono::seconds>(fs::last_write_time(path)) + 1h + 1ms);
    }
    UnstampedWriter(const UnstampedWriter&) = delete;
    ~UnstampedWriter() { munmap(bytes_, size_); }

    void write(std::size_t offset, std::string_view text) { std::ranges::copy(text, bytes_ + offset); }

private:
    std::size_t size_;
    char* bytes_;
};

Names one_round(Mount& mount) { return mount.poll_changes(mount.watched()); }

TEST(GrowingFolder, IsNeverListedForAnExactName) {
    const Folder folder{{"in/first.bin", ""}};
    const auto mount = folder.open();
    Openings listings(folder / "in");
    for (int i = 0; i < 100; ++i) {
        const std::string name = "in/Part" + std::to_string(i);
        folder.write(name, name);
        ASSERT_EQ(read_asset(*mount, name), name);
    }
    EXPECT_EQ(listings.count(), 0);
}

TEST(GrowingFolder, IsNotListedAgainForEachMissOrInexactName) {
    const Folder folder;
    for (int i = 0; i < 100; ++i) folder.write("in/old" + std::to_string(i), "");
    const auto mount = folder.open();
    Openings listings(folder / "in");
    for (int i = 0; i < 100; ++i) {
        const std::string number = std::to_string(i);
        ASSERT_THAT(outcome(mount->find("in/NEW" + number)), StartsWith("not_found"));
        folder.write("in/New" + number, number);
        ASSERT_EQ(read_asset(*mount, "in/NEW" + number), number);
    }
    EXPECT_LE(listings.count(), 2);

    folder.write("in/nEW7", "twin");
    EXPECT_THAT(outcome(mount->find("in/NEW7")), StartsWith("ambiguous"));
    fs::rename(folder / "in/New7", folder / "in/Moved");
    EXPECT_EQ(read_asset(*mount, "in/NEW7"), "twin");
    EXPECT_EQ(read_asset(*mount, "in/moved"), "7");
    fs::rename(folder / "in", folder / "out");
    folder.write("in/Other", "other");
    EXPECT_THAT(outcome(mount->find("in/moved")), StartsWith("not_found"));
    EXPECT_EQ(read_asset(*mount, "in/OTHER"), "other");
    EXPECT_EQ(read_asset(*mount, "out/moved"), "7");
}

TEST(GrowingFolder, WatchesNothingForAMiss) {
    const Folder folder{{"a", ""}};
    const auto mount = folder.open();
    for (int i = 0; i < 100; ++i) EXPECT_FALSE(mount->find(std::to_string(i) + "/none"));
    EXPECT_EQ(mount->watched(), 0U);
    EXPECT_TRUE(mount->find("a"));
    EXPECT_EQ(mount->watched(), 1U);
}

TEST(GrowingFolder, LosesASubfolderThatBecomesAPack) {
    const Folder source{{"a", ""}};
    const Folder folder{{"out/.keep", ""}};
    const auto mount = folder.open();
    EXPECT_TRUE(mount->find("out/.keep"));
    fs::remove(folder / "out/.keep");
    pack(source.path(), folder / "out").value();
    EXPECT_THAT(outcome(mount->find("out/manifest.json")), StartsWith("not_found"));
}

TEST(NoDescriptors, MakeNoFileMissingAndLeaveNoTrace) {
    EBB_SKIP_IF_SANITIZED();
    const Folder folder{{"Art/rock.png", "rock"}, {"set.tsx", referring_to({"Art/rock.png"})}};
    const auto mount = folder.open();
    const DiagnosticsLog log;
    {
        const NoDescriptors shortage;
        for (const char* name : {"Art/rock.png", "art/ROCK.png", "set.tsx", "none"}) {
            EXPECT_THAT(read_asset(*mount, name), StartsWith("io: ")) << name;
        }
        EXPECT_EQ(mount->list(), Names{});
    }
    EXPECT_EQ(log.count(ErrorCode::io), 1);
    EXPECT_EQ(read_asset(*mount, "art/ROCK.png"), "rock");
    EXPECT_EQ(mount->find("set.tsx")->dependencies, Names{"Art/rock.png"});
}

TEST(NoDescriptors, DropNoReferenceAndFoolNoScanner) {
    EBB_SKIP_IF_SANITIZED();
    const Folder folder{
        {"ebb.toml", "[dependencies]\n'a.bin' = 'art/ROCK.png'"}, {"a.bin", ""}, {"b.x", ""}, {"art/rock.png", ""}};
    ContentOptions options{.allow_missing = true};
    options.scanners.add(".x", [](ScanFile& file) -> Result<References> {
        const NoDescriptors shortage;
        return file.has_file("ART/rock.png") ? References{"art/rock.png"} : References();
    });
    const auto mount = folder.open(options);
    EXPECT_THAT(outcome(mount->find("b.x")), StartsWith("io: "));
    const NoDescriptors shortage;
    EXPECT_THAT(outcome(mount->find("a.bin")), StartsWith("io: "));
}

TEST(NoDescriptors, NeitherHideEbbTomlNorMakeAPackLoose) {
    EBB_SKIP_IF_SANITIZED();
    const Folder folder{{"EBB.toml", "exclude = 'secret'"}, {"secret", ""}};
    const Folder packed;
    pack(folder.path(), packed.path()).value();
    const auto mount = packed.open();
    {
        const NoDescriptors shortage;
        EXPECT_THAT(outcome(open_content(folder.path())), StartsWith("io: "));
        EXPECT_THAT(outcome(open_content(packed.path())), StartsWith("io: "));
        EXPECT_THAT(outcome(pack(folder.path(), packed.path())), StartsWith("io: "));
        EXPECT_THAT(read_asset(*mount, "EBB.toml"), StartsWith("io: "));
    }
    EXPECT_EQ(read_asset(*mount, "EBB.toml"), "exclude = 'secret'");
}

TEST(NoDescriptors, OnlyPostponeAReload) {
    EBB_SKIP_IF_SANITIZED();
    const Folder folder{{"a", "old"}};
    const auto mount = folder.open();
    EXPECT_EQ(read_asset(*mount, "a"), "old");
    folder.write("a", "newer");
    {
        const NoDescriptors shortage;
        EXPECT_EQ(one_round(*mount), Names{"a"});
        EXPECT_THAT(read_asset(*mount, "a"), StartsWith("io: "));
        for (int i = 0; i < 9; ++i) EXPECT_EQ(one_round(*mount), Names{});
    }
    EXPECT_EQ(one_round(*mount), Names{"a"});
    EXPECT_EQ(read_asset(*mount, "a"), "newer");
    EXPECT_EQ(one_round(*mount), Names{});
}

TEST(SavedFile, IsReadAsOneVersionWhileAnotherThreadReplacesIt) {
    const Names versions = {"short", std::string(30'000, 'x')};
    const Folder folder{{"a", versions[0]}};
    const auto mount = folder.open();
    const std::jthread editor([&](const std::stop_token& stop) {
        for (std::size_t i = 0; !stop.stop_requested(); ++i) {
            folder.write("draft", versions[i % 2]);
            fs::rename(folder / "draft", folder / "a");
        }
    });
    for (int i = 0; i < 1000; ++i) ASSERT_THAT(read_asset(*mount, "a"), testing::AnyOfArray(versions));
}

TEST(SavedFile, IsScannedAgainIfItChangedUnderItsScanner) {
    const Folder folder{{"a.x", "first"}};
    ContentOptions options;
    bool saved = false;
    options.scanners.add(".x", [&](ScanFile& file) -> Result<References> {
        if (!std::exchange(saved, true)) folder.write("a.x", "second.png");
        return References{file.text().value()};
    });
    EXPECT_EQ(folder.open(options)->find("a.x")->dependencies, Names{"second.png"});
}

TEST(SavedFile, IsNotGivenWithTheDependenciesOfAnEarlierVersion) {
    const Folder folder{{"a.tsx", referring_to({"b"})}, {"b", ""}, {"c", ""}};
    const auto mount = folder.open();
    const AssetInfo info = mount->find("a.tsx").value();
    const auto bundle = mount->open_bundle(info.bundle).value();
    folder.write("a.tsx", referring_to({"b", "b"}));
    EXPECT_EQ(outcome(bundle->read(info)), "ok");
    folder.write("a.tsx", referring_to({"b", "c"}));
    EXPECT_EQ(outcome(bundle->read(info)), "io: a.tsx: it changed while it was being read");
    EXPECT_EQ(read_asset(*mount, "a.tsx"), referring_to({"b", "c"}));
}

TEST(Polling, SeesASaveThatKeepsTheSizeAndTheDateOrSetsItBack) {
    const Folder folder{{"a", "one"}};
    const auto written = fs::last_write_time(folder / "a");
    const auto mount = folder.open();
    for (const auto& [text, age] : {std::pair("two", 0h), {"six", 99h}}) {
        EXPECT_NE(read_asset(*mount, "a"), text);
        folder.write("a", text);
        fs::last_write_time(folder / "a", written - age);
        EXPECT_EQ(one_round(*mount), Names{"a"});
    }
}

TEST(Polling, SeesAWriteThatLeftNoStampAndScansItAgain) {
    const Folder folder{{"a.tsx", referring_to({"b"})}};
    UnstampedWriter writer(folder / "a.tsx");
    const auto mount = folder.open();
    EXPECT_EQ(mount->find("a.tsx")->dependencies, Names{"b"});
    writer.write(0, referring_to({"c"}));
    EXPECT_EQ(one_round(*mount), Names{"a.tsx"});
    EXPECT_EQ(mount->find("a.tsx")->dependencies, Names{"c"});
    EXPECT_EQ(one_round(*mount), Names{});
}

TEST(Polling, ComparesALargeFileInManySmallLooksAndOnlyOnce) {
    constexpr std::size_t size = 1 << 20;
    for (const bool edited : {true, false}) {
        const Folder folder{{"big", std::string(size, 'a')}};
        UnstampedWriter writer(folder / "big");
        const auto mount = folder.open();
        ASSERT_TRUE(mount->open_bundle("(root)").value()->read({.name = "big"}));
        if (edited) writer.write(size - 1, "z");
        // Past the time in which a stamp proves nothing.
        std::this_thread::sleep_for(100ms);
        Names changed = mount->poll_changes(1);
        EXPECT_TRUE(edited || mount->watched() >= 64);
        if (changed.empty()) changed = one_round(*mount);
        EXPECT_EQ(changed, edited ? Names{"big"} : Names{});
        Openings reads(folder / "big");
        EXPECT_EQ(one_round(*mount), Names{});
        EXPECT_EQ(reads.count(), 0);
    }
}

TEST(Polling, TakesAnEmptiedFileOnlyAtTheSecondLook) {
    const Folder folder{{"a", "text"}};
    const auto mount = folder.open();
    EXPECT_TRUE(mount->find("a"));
    for (const char* text : {"saved", ""}) {
        folder.write("a", "");
        EXPECT_EQ(one_round(*mount), Names{});
        if (*text != '\0') folder.write("a", text);
        EXPECT_EQ(one_round(*mount), Names{"a"});
        EXPECT_EQ(one_round(*mount), Names{});
    }
}

TEST(Polling, ReportsAFileWhoseDependenciesChangeWithItsFolder) {
    const DiagnosticsLog log;
    const Folder folder{{"maps/all.world", R"({"patterns":[{"regexp":"tmx"}]})"},
                        {"a.tsx", referring_to({"late.png"})}};
    fs::last_write_time(folder / "maps", fs::last_write_time(folder / "maps") - 1h);
    const auto mount = folder.open({.allow_missing = true});
    EXPECT_TRUE(mount->find("maps/all.world") && mount->find("a.tsx"));
    EXPECT_EQ(one_round(*mount), Names{});
    folder.write("maps/new.tmx", "<map/>");
    EXPECT_EQ(one_round(*mount), Names{"maps/all.world"});
    folder.write("late.png", "");
    EXPECT_EQ(one_round(*mount), Names{"a.tsx"});
}

TEST(MountThreads, LookUpLooseFilesUnlessTheGameHasAScanner) {
    const Folder folder{{"a", ""}};
    const Folder packed;
    pack(folder.path(), packed.path()).value();
    ContentOptions options;
    options.scanners.remove(".obj");
    EXPECT_TRUE(folder.open(options)->finds_on_workers());
    options.scanners.add(".tmx", [](ScanFile&) -> Result<References> { return References(); });
    EXPECT_FALSE(folder.open(options)->finds_on_workers());
    EXPECT_FALSE(packed.open()->finds_on_workers()) << "its look-ups cost less than the way to a worker";
}

TEST(MountThreads, FindBesideEachOtherAndBesidePollsAndSaves) {
    const Folder folder;
    for (int i = 0; i < 80; ++i) folder.write("d/" + std::to_string(i) + ".tsx", referring_to({"Shared"}));
    folder.write("d/Shared", "");
    const Folder packed;
    pack(folder.path(), packed.path()).value();
    for (const auto& mount : {folder.open(), packed.open()}) {
        const auto bundle = mount->open_bundle("d").value();
        std::vector<std::jthread> workers(3);
        for (std::jthread& worker : workers) {
            worker = std::jthread([&mount, &bundle] {
                for (int i = 0; i < 80; ++i) {
                    const AssetInfo info = mount->find("D/" + std::to_string(i) + ".TSX").value();
                    EXPECT_EQ(as_text(bundle->read(info).value()), referring_to({"Shared"}));
                    EXPECT_THAT(outcome(mount->find("d/none")), StartsWith("not_found"));
                }
            });
        }
        for (int i = 0; i < 80; ++i) {
            folder.write("d/extra" + std::to_string(i), "");
            EXPECT_EQ(mount->poll_changes(16), Names{});
        }
    }
}

TEST(MountThreads, WaitForNoScanButTheirOwn) {
    const Folder folder{{"slow.x", ""}, {"a.tsx", referring_to({})}};
    std::unique_ptr<Mount> mount;
    ContentOptions options;
    options.scanners.add(".x", [&](ScanFile&) -> Result<References> {
        const auto others = [&] { return mount->find("a.tsx") && mount->poll_changes(9).empty(); };
        EXPECT_TRUE(std::async(std::launch::async, others).get());
        return References();
    });
    mount = folder.open(options);
    EXPECT_TRUE(mount->find("slow.x"));
}

TEST(OpenBundle, IsReadAnewAfterItWasRewrittenButNotAfterEachDamagedAsset) {
    const Folder folder{{"ebb.toml", "compression = 'store'"}, {"d/a", "alpha"}, {"d/b", "bravo"}};
    const Folder packed;
    pack(folder.path(), packed.path()).value();
    const Files files = files_in(packed.path());
    const auto& [file, whole] = *files.lower_bound("d-");
    packed.write(file, std::string(whole).replace(whole.find("alpha"), 1, "A"));
    std::this_thread::sleep_for(100ms);
    const auto bundle = packed.open()->open_bundle("d").value();
    Openings openings(packed / file);
    EXPECT_THAT(outcome(bundle->read({.name = "d/a"})), HasSubstr("CRC"));
    const int at_first = openings.count();
    EXPECT_THAT(outcome(bundle->read({.name = "d/a"})), HasSubstr("CRC"));
    EXPECT_EQ(openings.count(), at_first);

    packed.write("draft", whole);
    fs::rename(packed / "draft", packed / file);
    EXPECT_EQ(outcome(bundle->read({.name = "d/a"})), "ok");
}

}  // namespace
}  // namespace ebb::test
