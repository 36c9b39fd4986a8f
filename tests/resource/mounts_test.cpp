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

}  // namespace
}  // namespace ebb::test
