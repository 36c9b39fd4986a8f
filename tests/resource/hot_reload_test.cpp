#include "resource/rig.hpp"

namespace ebb::test {
namespace {

/// Has hot reload on, and notes its events.
struct ReloadRig : Rig {
    explicit ReloadRig(ResourceOptions options = {}) : Rig(std::move(options)) { resources.set_hot_reload(0s); }
    void wait() {
        for (int i = 0; i < 5; ++i) tick(1s);
    }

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
    EXPECT_EQ(rig.try_load("a.t"), "corrupt: a.t: it is malformed");
    rig.wait();
    EXPECT_EQ(decodes, 1);

    folder.write("a.t", "fixed");
    rig.wait();
    EXPECT_EQ(rig.changed, Names{"a.t"});
    const Asset<Text> asset = rig.load("a.t");
    EXPECT_EQ(asset->text, "fixed");

    folder.write("a.t", "malformed");
    rig.wait();
    EXPECT_EQ(decodes, 3);
    EXPECT_EQ(rig.log.text(), "a.t keeps its last good value: it is malformed\n");
    EXPECT_EQ(asset->text, "fixed");
    EXPECT_EQ(asset.version(), 1U);

    folder.write("a.t", "better");
    rig.wait();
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
    EXPECT_EQ(rig.loaded(), (Names{"base.t", "middle.t", "top.t"}));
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

TEST(HotReload, ALargeChangeObeysTheBudgetAndIsSeenInOneTick) {
    ReloadRig rig({.tick_budget = {.count = 10}});
    rig.add("base.t");
    rig.add("fresh.t", {"base.t"});
    std::vector<Asset<Text>> users;
    for (int i = 0; i < 100; ++i) {
        rig.add(numbered("", i), {"base.t"});
        users.push_back(rig.load(numbered("", i)));
    }
    const Asset<Text> base = rig.load("base.t");
    rig.write("base.t", "new");
    rig.finished.clear();
    while (rig.reloaded.empty()) {
        ASSERT_EQ(base->text, "base.t");
        for (const Asset<Text>& user : users) ASSERT_EQ(user->uses[0], base.get());
        ASSERT_EQ(users[0].version(), 1U);
        if (rig.finished.size() == 10) {
            EXPECT_EQ(rig.load("fresh.t")->joined(), "fresh.t+new");
        }
        rig.finished.clear();
        rig.tick();
        ASSERT_LE(rig.finished.size(), 10U);
    }
    EXPECT_EQ(rig.reloaded.size(), 101U);
    for (const Asset<Text>& user : users) EXPECT_EQ(user->uses[0], base.get());
    EXPECT_EQ(base->text, "new");
    EXPECT_TRUE(rig.resources.find_any("fresh.t"));
    rig.tick();
    EXPECT_EQ(rig.unloaded.size(), 101U);
}

TEST(HotReload, AShutdownBetweenTheTicksOfAChangeFreesEveryVersion) {
    ReloadRig rig({.tick_budget = {.count = 2}});
    for (int i = 0; i < 10; ++i) rig.add(numbered("", i), i == 0 ? Names() : Names{numbered("", i - 1)});
    rig.load("9.t");
    rig.write("0.t", "new");
    while (rig.finished.size() < 14) rig.tick();
    rig.host->shutdown();
    EXPECT_EQ(rig.unloaded.size(), rig.finished.size());
    EXPECT_EQ(rig.log.text(), "");
}

TEST(HotReload, LookingAtFilesObeysTheBudgetAndReachesThemAll) {
    const Folder folder;
    for (int i = 0; i < 200; ++i) folder.write(numbered("", i), "old");
    ReloadRig rig({.tick_budget = {.count = 32}});
    rig.resources.mount(folder.path()).value();
    rig.resources.mount(std::make_unique<WatchedMount>(MemoryMount(), rig)).value();
    std::vector<Asset<Text>> assets;
    assets.reserve(200);
    for (int i = 0; i < 200; ++i) assets.push_back(rig.load(numbered("", i)));
    folder.write("199.t", "changed");
    int finds = 0;
    rig.on_find = [&](const std::string&) { ++finds; };
    for (int i = 0; i < 100; ++i, finds = 0) {
        rig.tick();
        ASSERT_LE(finds, 33);
    }
    EXPECT_EQ(assets.back()->text, "changed");
}

TEST(HotReload, AFileThatAppearsInAHigherMountWinsAndIsFollowedUntilItGoes) {
    const Folder mod;
    ReloadRig rig;
    rig.resources.mount(mod.path()).value();
    rig.add("user.t", {"a.t"});
    rig.add("a.t");
    const Asset<Text> user = rig.load("user.t");
    for (const std::string text : {"modded", "modded again"}) {
        mod.write("a.t", text);
        rig.wait();
        EXPECT_EQ(user->joined(), "user.t+" + text);
    }
    const Asset<Text> original = rig.load("a.t", {.mount = "base"});
    rig.write("a.t", "base again");
    rig.wait();
    EXPECT_EQ(original->text, "base again");
    EXPECT_EQ(user->joined(), "user.t+modded again");
    fs::remove(mod / "a.t");
    rig.wait();
    EXPECT_EQ(user->joined(), "user.t+base again");
}

TEST(HotReload, ALaterMountReachesWhatIsInUse) {
    ReloadRig rig;
    rig.add("a.t");
    const Asset<Text> asset = rig.load("a.t");
    rig.wait();
    MemoryMount patch;
    patch.add("a.t", to_bytes("patched")).value();
    rig.resources.mount(std::make_unique<MemoryMount>(patch)).value();
    rig.wait();
    EXPECT_EQ(asset->text, "patched");
    EXPECT_EQ(rig.reloaded, Names{"a.t"});
}

TEST(HotReload, AMissingFileThatAppearsCompletesAReloadOrIsAnnounced) {
    ReloadRig rig;
    rig.add("a.t");
    rig.add("middle.t", {"deep.t"});
    const Asset<Text> asset = rig.load("a.t");
    rig.write("a.t", "new", {"middle.t"});
    EXPECT_NE(rig.try_load("wanted.t"), "ok");
    rig.wait();
    EXPECT_EQ(rig.log.size(), 1);
    rig.add("deep.t");
    rig.add("wanted.t");
    rig.wait();
    EXPECT_EQ(asset->joined(), "new+middle.t");
    EXPECT_THAT(rig.changed, testing::Contains("wanted.t").Times(1));
}

TEST(HotReload, APassingFailureIsReportedOnceAndTriedAgain) {
    ReloadRig rig;
    rig.add("a.t");
    const Asset<Text> asset = rig.load("a.t");
    rig.write("a.t", "new");
    rig.io_failures = 3;
    rig.wait();
    EXPECT_EQ(asset->text, "new");
    EXPECT_EQ(rig.log.size(), 1);
}

TEST(HotReload, WhatALoaderLoadedOrLookedForReloadsItsAsset) {
    struct Program {
        const Text* included;
        std::string source;
    };
    struct ProgramLoader {
        ResourceManager* resources;
        [[nodiscard]] Program finish(const Bytes& bytes, const LoadContext& /*context*/) const {
            const Result<Asset<Text>> included = resources->load<Text>(as_text(bytes));
            return included ? Program{included->get(), (*included)->text} : Program{nullptr, "default"};
        }
    };
    ReloadRig rig;
    rig.resources.add_loader({".p"}, ProgramLoader{&rig.resources}).value();
    rig.write("a.p", "include.t");
    rig.write("b.p", "include.t");
    const Asset<Program> first = rig.resources.load<Program>("a.p").value();
    rig.write("include.t", "one");
    rig.wait();
    EXPECT_EQ(first->source, "one");
    // This one finds the file loaded.
    const Asset<Program> second = rig.resources.load<Program>("b.p").value();
    rig.write("include.t", "two");
    rig.wait();
    EXPECT_EQ(second->included->text, "two");
    rig.pools.collect();
    rig.write("include.t", "three");
    rig.wait();
    EXPECT_EQ(first->source + second->source, "threethree");
}

TEST(HotReload, ADependentThatKeepsFailingHoldsOneEarlierVersion) {
    ReloadRig rig;
    rig.add("top.t", {"base.t"});
    rig.add("base.t");
    const Asset<Text> top = rig.load("top.t");
    rig.write("top.t", "malformed", {"base.t"});
    for (int i = 0; i < 10; ++i) {
        rig.write("base.t", std::to_string(i));
        rig.tick();
    }
    EXPECT_EQ(top->joined(), "top.t+base.t");
    EXPECT_EQ(rig.unloaded.size(), 9U);
}

TEST(HotReload, ADependentThatFailsIsTriedOnceForManyChanges) {
    ReloadRig rig;
    Names parts;
    for (int i = 0; i < 20; ++i) rig.add(parts.emplace_back(numbered("", i)));
    rig.add("level.t", parts);
    const Asset<Text> level = rig.load("level.t");
    rig.write("level.t", "malformed", parts);
    for (int save = 1; save <= 3; ++save) {
        for (const std::string& part : parts) rig.add(part);
        rig.wait();
        EXPECT_EQ(rig.log.size(), save);
    }
}

TEST(HotReload, NewDependenciesObeyTheBudgetAndOtherLoadsGoOn) {
    ReloadRig rig({.tick_budget = {.count = 8}});
    rig.add("level.t");
    rig.add("urgent.t");
    const Asset<Text> level = rig.load("level.t");
    Names parts;
    for (int i = 0; i < 200; ++i) rig.add(parts.emplace_back(numbered("", i)));
    rig.write("level.t", "new", parts);
    rig.wait();
    rig.request("urgent.t", {.priority = 1});
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"urgent.t"});
    while (rig.reloaded.empty()) {
        rig.finished.clear();
        rig.tick();
        ASSERT_LE(rig.finished.size(), 8U);
    }
    EXPECT_EQ(level->uses.size(), 200U);
}

TEST(HotReload, ALoaderSeesNewValuesThroughTheHandlesInItsDependencies) {
    struct Link {
        Asset<Link> next;
        std::string text;
    };
    struct LinkLoader {
        static Link finish(const Bytes& bytes, const LoadContext& context) {
            if (context.dependencies().empty()) return {{}, std::string(as_text(bytes))};
            Link link{context.dependency<Link>(context.dependencies()[0].view()).value()};
            const Link* last = link.next.get();
            while (last->next) last = last->next.get();
            link.text = last->text;
            return link;
        }
    };
    ReloadRig rig({.tick_budget = {.count = 1}});
    rig.resources.add_loader({".l"}, LinkLoader()).value();
    rig.add("a.l", {"b.l"});
    rig.add("b.l", {"c.l"});
    rig.add("c.l");
    const Asset<Link> first = rig.resources.load<Link>("a.l").value();
    rig.write("c.l", "new");
    for (; rig.reloaded.empty(); rig.tick()) ASSERT_EQ(first->next->next->text, "c.l");
    EXPECT_EQ(first->text, "new");
}

TEST(HotReload, AFileThatALabelAskedForIsAnnouncedWhenItAppears) {
    ReloadRig rig;
    EXPECT_NE(rig.try_load("a.t", {.mount = "base"}), "ok");
    rig.wait();
    rig.add("a.t");
    rig.wait();
    EXPECT_EQ(rig.changed, Names{"a.t"});
}

#if __cpp_exceptions
TEST(HotReload, AnExceptionDoesNotLoseTheChange) {
    for (Hook Journal::*const hook : {&Journal::on_find, &Journal::on_finish}) {
        ReloadRig rig;
        rig.add("a.t");
        rig.add("d.t");
        const Asset<Text> asset = rig.load("a.t");
        rig.write("a.t", "new", {"d.t"});
        rig.*hook = [](const std::string&) { throw std::runtime_error("boom"); };
        EXPECT_THROW(rig.tick(), std::runtime_error);
        rig.*hook = {};
        if (hook == &Journal::on_finish) rig.add("d.t");
        rig.wait();
        EXPECT_EQ(asset->joined(), "new+d.t");
    }
}
#endif

TEST(HotReload, AVersionThatOnlyWaitsForTheBudgetKeepsNothingOfAClosingScope) {
    for (const auto close : {&Scope::close_gradually, static_cast<void (Scope::*)()>(&Scope::close)}) {
        ReloadRig rig({.tick_budget = {.count = 1}});
        rig.add("a.t", {"d.t"});
        rig.add("d.t");
        Scope level = rig.resources.open_scope();
        rig.load("a.t", {.scope = level});
        rig.write("a.t", "new", {"d.t"});
        for (int tick = 0; tick < 100 && rig.reloaded.empty(); ++tick) rig.tick();
        ASSERT_EQ(rig.reloaded, Names{"a.t"});
        ASSERT_EQ(rig.unloaded, Names{});
        (level.*close)();
        rig.wait();
        EXPECT_EQ(rig.loaded(), Names{});
        EXPECT_EQ(rig.closed, Names{"all"});
    }
}

TEST(HotReload, EveryHostOfOneContentSeesAChange) {
    ReloadRig first;
    ReloadRig second;
    second.resources.mount(std::make_unique<MemoryMount>(first.files)).value();
    first.add("a.t");
    const std::array assets{first.load("a.t"), second.load("a.t")};
    first.write("a.t", "new");
    first.tick();
    second.tick();
    EXPECT_EQ(assets[0]->text + assets[1]->text, "newnew");
}

}  // namespace
}  // namespace ebb::test
