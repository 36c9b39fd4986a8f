#include "resource/rig.hpp"

namespace ebb::test {
namespace {

void patch(Rig& rig, const Files& files) {
    MemoryMount mount;
    for (const auto& [name, text] : files) mount.add(name, to_bytes(text)).value();
    rig.resources.mount(std::make_unique<MemoryMount>(mount)).value();
}

struct LengthLoader {
    static std::size_t decode(const AssetFile& file) { return file.bytes.size(); }
};

TEST(Patches, TheyWinOverWhatIsOnlyCachedAndOverWhatWasMadeFromIt) {
    Rig rig;
    rig.add("model.t", {"skin.t", "bones.t"});
    for (const char* name : {"skin.t", "bones.t", "other.t"}) rig.add(name);
    rig.load("model.t");
    rig.load("other.t");
    patch(rig, {{"SKIN.t", "patched"}});
    EXPECT_EQ(rig.unloaded, (Names{"model.t", "skin.t"}));
    EXPECT_EQ(rig.load("model.t")->joined(), "model.t+patched+bones.t");
    EXPECT_EQ(std::ranges::count(rig.read, "bones.t"), 1);
    EXPECT_TRUE(rig.resources.find_any("other.t"));
}

TEST(Patches, TheyWinAsSoonAsTheLastUseEnds) {
    for (const char* asked : {"model.t", "skin.t"}) {
        Rig rig;
        rig.add("model.t", {"skin.t"});
        rig.add("skin.t");
        Asset<Text> model = rig.load("model.t");
        patch(rig, {{"skin.t", "patched"}});
        EXPECT_EQ(rig.load("skin.t").get(), model->uses[0]);
        EXPECT_EQ(rig.load("model.t").get(), model.get());
        model.reset();
        EXPECT_THAT(rig.load(asked)->joined(), testing::EndsWith("patched"));
        EXPECT_EQ(rig.load("model.t")->joined(), "model.t+patched");
        rig.tick(1ns);
        EXPECT_EQ(rig.loaded(), (Names{"model.t", "skin.t"}));
        EXPECT_EQ(rig.unloaded, (Names{"model.t", "skin.t"}));
    }
}

TEST(Patches, TheyWinThoughACachedValueHasAHandleToWhatItNeedsOrLoaded) {
    struct Keeper {
        ResourceManager* resources;
        [[nodiscard]] Asset<Text> finish(const Bytes& /*bytes*/, const LoadContext& context) const {
            return (context.dependencies().empty() ? resources->load<Text>("skin.t")
                                                   : context.dependency<Text>("skin.t"))
                .value();
        }
    };
    for (const Names& dependencies : {Names{"skin.t"}, Names()}) {
        for (const bool in_use : {false, true}) {
            Rig rig;
            rig.resources.add_loader({".k"}, Keeper{&rig.resources}).value();
            rig.add("model.k", dependencies);
            rig.add("skin.t");
            const auto load = [&] { return rig.resources.load<Asset<Text>>("model.k").value(); };
            Asset<Asset<Text>> model = load();
            if (!in_use) model.reset();
            patch(rig, {{"skin.t", "patched"}});
            EXPECT_EQ((*load())->text, in_use ? "skin.t" : "patched");
            model.reset();
            EXPECT_EQ((*load())->text, "patched");
        }
    }
}

TEST(Patches, AUserIsNotLoadedAgainWhileThatWouldChangeNothing) {
    Rig rig;
    rig.add("model.t", {"skin.t"});
    rig.add("skin.t");
    const Asset<Text> skin = rig.load("skin.t");
    patch(rig, {{"skin.t", "patched"}});
    for (int i = 0; i < 3; ++i) EXPECT_EQ(rig.load("model.t")->joined(), "model.t+skin.t");
    EXPECT_EQ(rig.read, (Names{"skin.t", "model.t"}));
}

TEST(Patches, WhatWasInFlightGivesWayOnceItIsOnlyCached) {
    Rig rig;
    rig.add("a.t");
    rig.request("a.t");
    patch(rig, {{"a.t", "patched"}});
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"a.t"});
    EXPECT_FALSE(rig.resources.find_any("a.t"));
    EXPECT_EQ(rig.load("a.t")->text, "patched");
}

TEST(LateLoaders, TypedLoadsWorkAndHeldBytesStay) {
    Rig rig;
    rig.write("held.n", "12");
    rig.write("cached.n", "123");
    const Asset<Bytes> held = rig.resources.load<Bytes>("held.n").value();
    rig.resources.load<Bytes>("cached.n").value();
    rig.resources.add_loader({".n"}, LengthLoader()).value();
    EXPECT_EQ(*rig.resources.load<std::size_t>("held.n").value(), 2U);
    EXPECT_EQ(*rig.resources.load<std::size_t>("cached.n").value(), 3U);
    EXPECT_EQ(as_text(*held), "12");
}

TEST(LateLoaders, WhatIsInFlightChangesItsLoaderUnlessItsTypeWasAskedFor) {
    Jobs jobs;
    Rig rig(jobs.options());
    for (const char* name : {"read.n", "queued.n", "typed.n"}) rig.write(name, "1234");
    rig.resources.preload("read.n");
    jobs.run();
    rig.resources.preload("queued.n");
    std::string bytes;
    rig.resources.load_async<Bytes>("typed.n", {}, [&](auto asset) { bytes = as_text(*asset.value()); });
    rig.resources.add_loader({".n"}, LengthLoader()).value();
    EXPECT_EQ(*rig.resources.load<std::size_t>("typed.n").value(), 4U);
    for (; rig.resources.pending_requests() != 0; rig.tick()) jobs.run();
    EXPECT_EQ(bytes, "1234");
    for (const char* name : {"read.n", "queued.n"}) EXPECT_TRUE(rig.resources.find<std::size_t>(name)) << name;
    rig.tick(1ns);
    EXPECT_EQ(rig.loaded(), (Names{"queued.n", "read.n", "typed.n"}));
}

}  // namespace
}  // namespace ebb::test
