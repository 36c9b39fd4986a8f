#include "content/folder.hpp"
#include "content/shortages.hpp"
#include "support/diagnostics_log.hpp"

#include <ebb/entity_manager.hpp>
#include <ebb/profile_file.hpp>

namespace ebb::test {
namespace {

using namespace std::chrono_literals;

struct Mote final : Entity {};

class WatchedProfiles : public testing::Test {
protected:
    static std::string keeping(int count) {
        const std::string number = std::to_string(count);
        return "[[rules]]\ngroup = 'dust'\nprewarm = " + number + "\nhard_capacity = " + number + "\n";
    }

    WatchedProfiles() {
        entities.add_group<Mote>("dust").value();
        motes = entities.spawner<Mote>("dust");
        watcher.watch(folder / "p.toml").value();
        look(8);
    }

    void look(int times) {
        for (int i = 0; i < times; ++i) host.tick(250ms);
    }

    DiagnosticsLog log;
    Folder folder{{"p.toml", keeping(12)}};
    Host host;
    EntityManager& entities = host.add<EntityManager>();
    ProfileWatcher& watcher = host.add<ProfileWatcher>();
    Spawner<Mote> motes;
};

TEST_F(WatchedProfiles, LoseNothingWhereverASavePauses) {
    const std::string text = keeping(12);
    for (std::size_t size = 0; size < text.size(); ++size) {
        folder.write("p.toml", text.substr(0, size));
        look(3);
        ASSERT_EQ(motes.profile().hard_capacity, 12U) << size;
        folder.write("p.toml", text);
        look(1);
    }
    EXPECT_EQ(motes.stats().idle, 12U);
    EXPECT_EQ(motes.stats().destructions, 0U);
    EXPECT_EQ(watcher.version(), 1U);
    EXPECT_EQ(log.text(), "");
}

TEST_F(WatchedProfiles, TakeAWholeEditAtOnceAndARemovalAfterASecond) {
    folder.write("p.toml", keeping(5));
    look(1);
    EXPECT_EQ(motes.profile().hard_capacity, 5U);
    folder.write("p.toml", "[[rules]]\ngroup = 'dust'\n");
    look(5);
    EXPECT_EQ(motes.profile().hard_capacity, unlimited);
}

TEST_F(WatchedProfiles, TakeAnEditThatCouldNotBeReadAtFirst) {
    EBB_SKIP_IF_SANITIZED();
    folder.write("p.toml", keeping(34));
    {
        const NoDescriptors shortage;
        look(12);
    }
    EXPECT_EQ(log.count(ErrorCode::io), 1);
    look(1);
    EXPECT_EQ(motes.profile().hard_capacity, 34U);
    EXPECT_FALSE(watcher.error());
}

TEST_F(WatchedProfiles, TakeAnEditThatKeepsTheSizeAndTheDate) {
    const auto written = fs::last_write_time(folder / "p.toml");
    folder.write("p.toml", keeping(34));
    fs::last_write_time(folder / "p.toml", written);
    look(1);
    EXPECT_EQ(motes.profile().hard_capacity, 34U);
}

}  // namespace
}  // namespace ebb::test
