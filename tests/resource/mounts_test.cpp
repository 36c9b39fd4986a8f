#include <bit>
#include <cstring>

#include "resource/rig.hpp"

namespace ebb::test {
namespace {

MemoryMount mount_patch(Rig& rig, Name label, const Files& files) {
    MemoryMount patch;
    for (const auto& [name, text] : files) patch.add(name, to_bytes(text)).value();
    rig.resources.mount(std::make_unique<MemoryMount>(patch), label).value();
    return patch;
}

TEST(Mounts, LaterOnesWinAlsoForDependencies) {
    Rig rig;
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    mount_patch(rig, {}, {{"d.t", "patched"}, {"extra.t", ""}});
    EXPECT_EQ(rig.load("a.t")->joined(), "a.t+patched");
    EXPECT_EQ(rig.resources.list(), (Names{"a.t", "d.t", "extra.t"}));
}

TEST(Mounts, ALabelReachesAnOverriddenAsset) {
    Rig rig;
    rig.add("a.t");
    mount_patch(rig, "mod", {{"a.t", "modded"}});
    const Asset<Text> original = rig.load("a.t", {.mount = "base"});
    const Asset<Text> usual = rig.load("a.t");
    EXPECT_EQ(original->text, "a.t");
    EXPECT_EQ(original.name(), "a.t");
    EXPECT_EQ(usual->text, "modded");
    EXPECT_EQ(rig.load("a.t", {.mount = "mod"}).get(), usual.get());
    EXPECT_EQ(rig.resources.find_any("a.t", "base").id(), original.id());
}

TEST(Mounts, WhatIsLoadedStaysWhenAMountIsAddedAndLabelsStillTellThemApart) {
    Rig rig;
    rig.add("a.t");
    Asset<Text> old = rig.load("a.t");
    mount_patch(rig, "mod", {{"a.t", "modded"}});
    EXPECT_EQ(rig.load("a.t").get(), old.get());
    EXPECT_EQ(rig.load("a.t", {.mount = "base"}).get(), old.get());
    EXPECT_EQ(rig.load("a.t", {.mount = "mod"})->text, "modded");
    old.reset();
    rig.pools.collect();
    EXPECT_EQ(rig.load("a.t")->text, "modded");
}

TEST(Mounts, EverySpellingOfANameIsOneAssetLooseOrPacked) {
    const Folder loose{{"fx/spark.bin", "spark"}};
    const Folder packed;
    pack(loose.path(), packed.path()).value();
    for (const Folder* const folder : {&loose, &packed}) {
        Rig rig;
        rig.resources.mount(folder->path()).value();
        rig.resources.add_loader({".bin"}, TextLoader{&rig}).value();
        int reads = 0;
        rig.on_decode = [&](const std::string&) { ++reads; };
        rig.request("FX\\SPARK.bin");
        for (const char* name : {"fx/spark.bin", "fx\\spark.bin", "./fx/spark.bin", "FX/Spark.BIN"}) {
            EXPECT_EQ(rig.load(name).name(), "fx/spark.bin");
            EXPECT_EQ(rig.resources.resolve(name).value(), "fx/spark.bin");
            EXPECT_TRUE(rig.resources.find<Text>(name));
        }
        EXPECT_EQ(reads, 1);
        EXPECT_EQ(rig.loaded(), Names{"fx/spark.bin"});
    }
}

TEST(Mounts, AnInexactNameForTwoFilesNamesBoth) {
    Rig rig;
    rig.add("fx/spark.t");
    rig.add("fx/Spark.t");
    EXPECT_EQ(rig.load("fx/spark.t")->text, "fx/spark.t");
    EXPECT_EQ(rig.load("fx/Spark.t")->text, "fx/Spark.t");
    EXPECT_THAT(rig.try_load("FX/SPARK.t"),
                testing::AllOf(HasSubstr("ambiguous"), HasSubstr("fx/spark.t"), HasSubstr("fx/Spark.t")));
}

/// Two names to which libstdc++'s 64-bit string hash gives one value, whatever its seed. It mixes each word of eight
/// bytes in a way that can be undone, and the top bits of two mixed words in a row cancel out.
std::pair<std::string, std::string> colliding_names() {
    constexpr std::uint64_t factor = 0xc6a4a7935bd1e995;
    std::uint64_t inverse = factor;
    for (int i = 0; i < 5; ++i) inverse *= 2 - factor * inverse;
    const auto fold = [](std::uint64_t word) { return word ^ (word >> 47U); };
    for (std::uint64_t number = 10'000'000;; ++number) {
        const std::string text = std::to_string(number);
        std::uint64_t word = 0;
        std::memcpy(&word, text.data(), sizeof word);
        const std::uint64_t twin = fold(((fold(word * factor) * factor) ^ (1ULL << 63U)) * inverse) * inverse;
        const auto bytes = std::bit_cast<std::array<char, 8>>(twin);
        const std::string other(bytes.begin(), bytes.end());
        if (other.find_first_of("/\\") == std::string::npos) return {text + text + ".t", other + other + ".t"};
    }
}

TEST(Mounts, NamesWithOneHashAreTwoAssets) {
    const auto [first, second] = colliding_names();
    if (std::hash<std::string>()(first) != std::hash<std::string>()(second)) GTEST_SKIP() << "another string hash";
    Rig rig;
    rig.write(first, "first");
    rig.write(second, "second");
    const std::array assets{rig.load(first), rig.load(second)};
    EXPECT_EQ(assets[0]->text, "first");
    EXPECT_EQ(assets[1]->text, "second");
}

TEST(Mounts, ACorruptBundleLeavesOtherAssetsWorking) {
    const Folder loose{{"good/a.t", "good"}, {"bad/b.t", noise(4000)}};
    for (const bool truncated : {true, false}) {
        const Folder packed;
        pack(loose.path(), packed.path()).value();
        for (auto [name, bytes] : files_in(packed.path())) {
            if (!name.starts_with("bad")) continue;
            truncated ? bytes.resize(2000) : void(bytes[2000] ^= 1);
            packed.write(name, bytes);
        }
        Rig rig;
        rig.resources.mount(packed.path()).value();
        rig.request("bad/b.t");
        rig.request("good/a.t");
        rig.settle();
        EXPECT_THAT(rig.ended, testing::UnorderedElementsAre(HasSubstr("corrupt: bad/b.t"), "good"));
        rig.pools.collect();
        EXPECT_TRUE(rig.resources.bundles().empty());
    }
}

/// Has hot reload on, and notes its events.
struct ReloadRig : Rig {
    explicit ReloadRig(ResourceOptions options = {}) : Rig(std::move(options)) { resources.set_hot_reload(0s); }

    Names reloaded, changed;
    Subscription on_reloaded = events.subscribe<AssetReloaded>(
        [this](const AssetReloaded& event) { reloaded.push_back(event.name.string()); });
    Subscription on_changed = events.subscribe<AssetFileChanged>(
        [this](const AssetFileChanged& event) { changed.push_back(event.name.string()); });
};

TEST(HotReload, AMalformedFileIsTriedOnlyWhenItChangesAndTheLastGoodValueStays) {
    const Folder folder{{"a.t", "malformed"}};
    ReloadRig rig;
    rig.resources.mount(folder.path()).value();
    int decodes = 0;
    rig.on_decode = [&](const std::string&) { ++decodes; };
    const auto wait = [&] {
        for (int i = 0; i < 5; ++i) rig.tick(1s);
    };
    EXPECT_EQ(rig.try_load("a.t"), "corrupt: a.t: it is malformed");
    wait();
    EXPECT_EQ(decodes, 1);

    folder.write("a.t", "fixed");
    wait();
    EXPECT_EQ(rig.changed, Names{"a.t"});
    const Asset<Text> asset = rig.load("a.t");
    EXPECT_EQ(asset->text, "fixed");

    folder.write("a.t", "malformed");
    wait();
    EXPECT_EQ(decodes, 3);
    EXPECT_EQ(rig.log.text(), "a.t keeps its last good value: it is malformed\n");
    EXPECT_EQ(asset->text, "fixed");
    EXPECT_EQ(asset.version(), 1U);

    folder.write("a.t", "better");
    wait();
    EXPECT_EQ(asset->text, "better");
    EXPECT_EQ(asset.version(), 2U);
    EXPECT_EQ(rig.reloaded, Names{"a.t"});
}

TEST(HotReload, DependentsReloadOnceInTheSameTickAndOldValuesGoUsersFirst) {
    ReloadRig rig;
    rig.add("top.t", {"left.t", "right.t", "other.t"});
    rig.add("left.t", {"base.t"});
    rig.add("right.t", {"base.t"});
    rig.add("base.t");
    rig.add("other.t");
    const Asset<Text> top = rig.load("top.t");
    rig.write("base.t", "new");
    rig.tick();
    EXPECT_EQ(rig.reloaded, (Names{"base.t", "left.t", "right.t", "top.t"}));
    EXPECT_EQ(top.version(), 2U);
    EXPECT_EQ(top->uses[0]->joined(), "left.t+new");
    EXPECT_THAT(rig.unloaded, testing::ElementsAre("top.t", testing::_, testing::_, "base.t"));
}

TEST(HotReload, ItPollsOnlyWhenOnAndDue) {
    Rig rig;
    rig.add("a.t");
    const Asset<Text> asset = rig.load("a.t");
    rig.write("a.t", "new");
    rig.tick(1h);
    rig.resources.set_hot_reload(2s);
    rig.tick(1s);
    EXPECT_EQ(asset->text, "a.t");
    rig.tick(1s);
    EXPECT_EQ(asset->text, "new");
}

TEST(HotReload, ADependentThatFailsKeepsTheValuesItWasBuiltOn) {
    ReloadRig rig;
    rig.add("top.t", {"middle.t"});
    rig.add("middle.t", {"base.t"});
    rig.add("base.t");
    const Asset<Text> top = rig.load("top.t");
    rig.write("top.t", "malformed", {"middle.t"});
    rig.write("middle.t", "needs nothing now");
    rig.tick();
    rig.pools.collect();
    EXPECT_EQ(rig.loaded(), (Names{"middle.t", "top.t"}));
    EXPECT_EQ(top->uses[0]->joined(), "middle.t+base.t");
    EXPECT_EQ(rig.unloaded, Names{});
}

TEST(HotReload, ANewDependencyThatChangedTooIsSeenInItsNewForm) {
    for (const bool user_first : {true, false}) {
        ReloadRig rig;
        rig.add("a.t");
        rig.add("b.t");
        const std::array assets{rig.load(user_first ? "a.t" : "b.t"), rig.load(user_first ? "b.t" : "a.t")};
        rig.write("a.t", "new a", {"b.t"});
        rig.write("b.t", "new b");
        rig.tick();
        EXPECT_EQ(rig.load("a.t")->joined(), "new a+new b");
    }
}

TEST(HotReload, AnEditThatClosesACycleIsRefused) {
    ReloadRig rig;
    rig.add("a.t", {"b.t"});
    rig.add("b.t");
    rig.load("a.t");
    rig.write("b.t", "new", {"a.t"});
    rig.tick();
    EXPECT_EQ(rig.log.count(ErrorCode::cycle), 1);
    rig.pools.collect();
    EXPECT_EQ(rig.unloaded, (Names{"a.t", "b.t"}));
}

TEST(HotReload, FixingANewDependencyCompletesTheReload) {
    ReloadRig rig;
    rig.add("a.t");
    rig.write("d.t", "malformed");
    const Asset<Text> asset = rig.load("a.t");
    rig.write("a.t", "new", {"d.t"});
    rig.tick();
    EXPECT_EQ(asset->joined(), "a.t");
    rig.write("d.t", "fixed");
    rig.tick();
    EXPECT_EQ(asset->joined(), "new+fixed");
}

TEST(HotReload, LoadsInFlightNeitherDelayItNorMissAChange) {
    Jobs jobs;
    ReloadRig rig(jobs.options());
    rig.add("loaded.t");
    rig.add("slow.t");
    rig.add("flying.t", {"slow.t"});
    const Asset<Text> loaded = rig.load("loaded.t");
    const Scope scope = rig.resources.open_scope();
    rig.request("flying.t", {.scope = scope});
    rig.write("loaded.t", "new");
    rig.write("slow.t", "queued");
    rig.tick();
    EXPECT_EQ(loaded->text, "new");
    jobs.run();
    rig.write("slow.t", "after the read");
    rig.tick();
    EXPECT_EQ(rig.load("flying.t")->joined(), "flying.t+after the read");
    EXPECT_EQ(rig.changed, Names{});
}

TEST(HotReload, ALoaderMayShutDownInTheMiddle) {
    for (Hook Journal::*const hook :
         {&Journal::on_find, &Journal::on_decode, &Journal::on_finish, &Journal::on_unload}) {
        ReloadRig rig;
        rig.add("a.t", {"d.t"});
        rig.add("d.t");
        rig.load("a.t");
        rig.write("d.t", "new");
        rig.*hook = [&](const std::string&) { rig.host->shutdown(); };
        rig.tick();
        EXPECT_FALSE(rig.resources.asset_pool());
        EXPECT_EQ(rig.unloaded.size(), rig.finished.size());
    }
}

}  // namespace
}  // namespace ebb::test
