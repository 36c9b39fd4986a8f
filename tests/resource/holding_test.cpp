#include "resource/rig.hpp"

namespace ebb::test {
namespace {

TEST(Holding, ALockedAssetKeepsItsDependencyAndGoesBeforeIt) {
    Rig rig;
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    const ObjectId a = rig.load("a.t").id();
    rig.resources.asset_pool().set_locked(a, true).value();
    rig.tick(10min);
    EXPECT_EQ(rig.loaded(), (Names{"a.t", "d.t"}));
    rig.resources.asset_pool().set_locked(a, false).value();
    rig.pools.collect();
    EXPECT_EQ(rig.unloaded, (Names{"a.t", "d.t"}));
}

TEST(Holding, OneCollectClosesAChainOfBundlesDependentsFirst) {
    Rig rig;
    Names bundles;
    for (int i = 0; i < 50; ++i) {
        bundles.push_back(std::to_string(i));
        rig.add(numbered("", i), i < 49 ? Names{numbered("", i + 1)} : Names(), bundles.back());
    }
    rig.load("0.t");
    EXPECT_EQ(rig.resources.bundles().size(), 50U);
    rig.pools.collect();
    EXPECT_EQ(rig.closed, bundles);
}

TEST(Holding, BundlesThatNeedEachOtherAreFreed) {
    Rig rig;
    rig.add("r.t", {"x1.t"}, "R");
    rig.add("x1.t", {"y.t"}, "X");
    rig.add("y.t", {"x2.t"}, "Y");
    rig.add("x2.t", {}, "X");
    Asset<Text> r = rig.load("r.t");
    EXPECT_EQ(rig.pools.collect(), 0U);
    r.reset();
    rig.pools.collect();
    EXPECT_THAT(rig.closed, testing::UnorderedElementsAre("R", "X", "Y"));
}

TEST(Holding, AnAssetLoadedAgainFromAnOpenBundleHasItsDependency) {
    Rig rig;
    rig.add("s1.t", {"t.t"}, "S");
    rig.add("s2.t", {}, "S");
    rig.add("t.t", {}, "T");
    Asset<Text> s1 = rig.load("s1.t");
    const Asset<Text> s2 = rig.load("s2.t");
    s1.reset();
    rig.pools.collect();
    EXPECT_EQ(rig.loaded(), Names{"s2.t"});
    EXPECT_EQ(rig.load("s1.t")->joined(), "s1.t+t.t");
}

TEST(Holding, ARequestHoldsLoadedDependenciesFromItsStart) {
    Rig rig;
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    rig.load("d.t");
    rig.request("a.t");
    EXPECT_EQ(rig.pools.collect(), 0U);
    rig.settle();
    EXPECT_EQ(rig.read, (Names{"d.t", "a.t"}));
}

TEST(Holding, TicksUnloadWithinTheirBudget) {
    Rig rig({.asset_expiry = 1s});
    rig.pools.set_tick_budget({.count = 3});
    for (int i = 0; i < 10; ++i) {
        rig.add(numbered("", i));
        rig.load(numbered("", i));
    }
    for (const std::size_t expected : {3U, 6U, 9U, 10U}) {
        rig.tick(2s);
        EXPECT_EQ(rig.unloaded.size(), expected);
    }
}

TEST(Holding, TheByteBudgetEvictsTheLeastRecentlyUsedAndNothingHeld) {
    Rig rig({.byte_budget = 30});
    for (const char* name : {"held.t", "a.t", "b.t", "c.t"}) rig.write(name, "ten bytes.");
    const Asset<Text> held = rig.load("held.t");
    for (const char* name : {"a.t", "b.t", "a.t", "c.t"}) rig.load(name);
    rig.tick();
    EXPECT_EQ(rig.unloaded, Names{"b.t"});
    EXPECT_EQ(rig.resources.asset_pool().stats().bytes, 30U);
}

TEST(Holding, ALoaderMaySayWhatAnAssetWeighs) {
    struct Heavy {
        static std::size_t size_of(const Bytes& bytes) { return 100 * bytes.size(); }
    };
    Rig rig;
    rig.resources.add_loader({".h"}, Heavy()).value();
    rig.write("a.h", "123");
    EXPECT_TRUE(rig.resources.load<Bytes>("a.h"));
    EXPECT_EQ(rig.resources.assets().at(0).bytes, 300U);
}

TEST(Scale, AChainOfAHundredThousandLoadsAndUnloads) {
    constexpr int depth = 100'000;
    Rig rig;
    // Two assets to a bundle, so that each link between bundles is one that could close a cycle.
    for (int i = 0; i < depth; ++i) {
        rig.add(numbered("", i),
                i + 1 < depth ? Names{numbered("", i + 1), numbered("", std::min(i + 2, depth - 1))} : Names(),
                std::to_string(i / 2));
    }
    rig.request("0.t");
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"0.t"});
    EXPECT_EQ(rig.read.size(), std::size_t{depth});
    rig.pools.collect();
    std::ranges::reverse(rig.finished);
    EXPECT_TRUE(rig.unloaded == rig.finished);
    EXPECT_EQ(rig.closed.size(), std::size_t{depth / 2});
}

TEST(Scale, AShutdownUnderAChainOfAHundredThousandFreesItUsersFirst) {
    constexpr int depth = 100'000;
    Rig rig;
    for (int i = 0; i < depth; ++i) rig.add(numbered("", i), i + 1 < depth ? Names{numbered("", i + 1)} : Names());
    rig.on_finish = [&](const std::string& name) {
        if (name == "0.t") rig.host->shutdown();
    };
    EXPECT_THAT(rig.try_load("0.t"), HasSubstr("closed"));
    EXPECT_EQ(rig.finished.size(), std::size_t{depth});
    std::ranges::reverse(rig.finished);
    EXPECT_TRUE(rig.unloaded == rig.finished);
}

TEST(Scale, ALadderOfAThousandDiamondsReadsEachAssetOnce) {
    Rig rig;
    for (int i = 0; i < 1000; ++i) {
        rig.add(numbered("rung", i), {numbered("left", i), numbered("right", i)});
        rig.add(numbered("left", i), {numbered("rung", i + 1)});
        rig.add(numbered("right", i), {numbered("rung", i + 1)});
    }
    rig.add("rung1000.t");
    const LoadTicket ticket = rig.request("rung0.t");
    ticket.raise_priority(1);
    EXPECT_EQ(ticket.progress(), 0.0F);
    EXPECT_EQ(rig.try_load("rung0.t"), "ok");
    rig.settle();
    EXPECT_EQ(rig.read.size(), 3001U);
    rig.pools.collect();
    EXPECT_EQ(rig.unloaded.size(), 3001U);
}

TEST(Scopes, ClosingCancelsAndFreesOnlyWhatNothingElseHolds) {
    Rig rig;
    for (const char* name : {"part.t", "handled.t", "shared.t", "unscoped.t", "late.t"}) rig.add(name);
    rig.add("own.t", {"part.t"}, "level");
    Scope level = rig.resources.open_scope("level");
    const Scope other = rig.resources.open_scope("other");
    rig.load("own.t", {.scope = level});
    rig.load("shared.t", {.scope = level});
    rig.load("shared.t", {.scope = other});
    const Asset<Text> handled = rig.load("handled.t", {.scope = level});
    rig.tick(10min);
    EXPECT_EQ(rig.unloaded, Names{});
    rig.load("unscoped.t");
    rig.request("late.t", {.scope = level});
    level.close();
    EXPECT_FALSE(level);
    EXPECT_EQ(rig.ended, Names{"cancelled: late.t: cancelled"});
    EXPECT_EQ(rig.loaded(), (Names{"handled.t", "shared.t", "unscoped.t"}));
    EXPECT_EQ(rig.closed, Names{"level"});
    EXPECT_EQ(handled->text, "handled.t");
}

TEST(Scopes, ClosingFreesWhatItsUnfinishedCancelledAndFailedRequestsLeft) {
    Rig rig({.tick_budget = {.count = 1}});
    for (const std::string name : {"unfinished", "cancelled", "undelivered"}) {
        rig.add(name + ".t", {name + "-part.t"}, name);
        rig.add(name + "-part.t");
    }
    rig.write("failed.t", "malformed", {"failed-part.t"});
    rig.add("failed-part.t");
    Scope level = rig.resources.open_scope();
    EXPECT_NE(rig.try_load("failed.t", {.scope = level}), "ok");
    const LoadTicket cancelled = rig.request("cancelled.t", {.scope = level});
    rig.tick();
    cancelled.cancel();
    rig.request("unfinished.t", {.scope = level});
    rig.tick();
    rig.request("undelivered.t", {.scope = level});
    rig.load("undelivered.t");
    EXPECT_EQ(rig.loaded().size(), 5U);
    level.close();
    EXPECT_EQ(rig.loaded(), Names{});
    EXPECT_TRUE(rig.resources.bundles().empty());
}

TEST(Scopes, ClosingGraduallyLeavesTheFreeingToTicks) {
    Rig rig;
    rig.pools.set_tick_budget({.count = 2});
    Scope level = rig.resources.open_scope();
    for (int i = 0; i < 5; ++i) {
        rig.add(numbered("", i));
        rig.load(numbered("", i), {.scope = level});
    }
    level.close_gradually();
    for (const std::size_t expected : {0U, 2U, 4U, 5U}) {
        EXPECT_EQ(rig.unloaded.size(), expected);
        rig.tick();
    }
}

TEST(Scopes, ProgressDoesNotFallWhenARequestJoinsOthersLoads) {
    Rig rig({.tick_budget = {.count = 1}});
    for (const char* name : {"first", "second"}) {
        for (int i = 0; i < 4; ++i) rig.add(numbered(name, i), i < 3 ? Names{numbered(name, i + 1)} : Names());
    }
    const Scope level = rig.resources.open_scope();
    rig.request("first0.t", {.scope = level});
    EXPECT_EQ(level.progress().total, 5U);
    rig.settle();
    Progress last = level.progress();
    EXPECT_EQ(last.done, 5U);
    rig.request("second0.t");
    rig.request("second0.t", {.scope = level});
    rig.request("missing.t", {.scope = level});
    do {
        const Progress now = level.progress();
        EXPECT_GE(now.done, last.done);
        EXPECT_EQ(now.total, 11U);
        last = now;
        rig.tick();
    } while (!last.finished());
    EXPECT_EQ(last.failed, 1U);
}

TEST(Scopes, ASceneLastsAsLongAsItsScopeAndTheNextKeepsWhatTheyShare) {
    Rig rig;
    rig.add("one.t", {"hero.t"});
    rig.add("two.t", {"hero.t"});
    rig.add("hero.t");
    const auto expect_loaded = [](const Result<Asset<Text>>& scene) { EXPECT_TRUE(scene); };
    Scope scene = rig.resources.load_scene<Text>("one.t", expect_loaded);
    rig.settle();
    rig.tick(10min);
    EXPECT_EQ(rig.loaded(), (Names{"hero.t", "one.t"}));
    scene = rig.resources.load_scene<Text>("two.t", expect_loaded);
    rig.settle();
    EXPECT_EQ(rig.unloaded, Names{"one.t"});
    EXPECT_EQ(rig.read.size(), 3U);
    scene = {};
    EXPECT_EQ(rig.loaded(), Names{});
}

TEST(Misuse, AClosedOrForeignScopeRefusesWork) {
    Rig other;
    Rig rig;
    rig.add("a.t");
    const Scope foreign = other.resources.open_scope();
    const ScopeId closed = rig.resources.open_scope();
    for (const ScopeId scope : {foreign.id(), closed}) {
        EXPECT_THAT(rig.try_load("a.t", {.scope = scope}), HasSubstr("closed: a.t"));
        rig.request("a.t", {.scope = scope});
    }
    rig.settle();
    EXPECT_THAT(rig.ended, testing::AllOf(testing::SizeIs(2), testing::Each(HasSubstr("closed: a.t"))));
    EXPECT_EQ(rig.log.count(ErrorCode::closed), 4);
    EXPECT_EQ(rig.read, Names{});
}

TEST(Misuse, BadArgumentsAreRefusedAndChangeNothing) {
    Rig rig;
    ResourceManager& resources = rig.resources;
    EXPECT_THAT(outcome(resources.mount(std::unique_ptr<Mount>())), HasSubstr("invalid_argument"));
    EXPECT_THAT(outcome(resources.mount(std::make_unique<MemoryMount>(), "base")), HasSubstr("already_exists"));
    EXPECT_THAT(outcome(resources.add_loader({}, TextLoader{&rig})), HasSubstr("invalid_argument"));
    EXPECT_THAT(outcome(resources.add_loader({".u", "png"}, TextLoader{&rig})), HasSubstr("\"png\""));
    EXPECT_THAT(outcome(resources.add_loader({".u", ".T"}, TextLoader{&rig})), HasSubstr("already_exists"));
    resources.set_hot_reload(-1s);
    EXPECT_EQ(rig.log.size(), 6);
    rig.add("a.u");
    EXPECT_TRUE(resources.load<Bytes>("a.u"));
    for (const char* name : {"", "/a.t", "../a.t"}) EXPECT_THAT(rig.try_load(name), HasSubstr("invalid_argument"));
    EXPECT_THAT(rig.try_load("a.u", {.mount = "nowhere"}), HasSubstr("no mount \"nowhere\""));
    EXPECT_THAT(outcome(resources.mount(Folder() / "absent")), HasSubstr("no such folder"));
    EXPECT_FALSE(rig.files.add("../a.t", {}));
}

TEST(Misuse, BadOptionsFallBackToTheDefaults) {
    Rig rig({.tick_budget = {.count = 0}, .asset_expiry = -1s, .bundle_expiry = -1s});
    EXPECT_EQ(rig.log.count(ErrorCode::invalid_argument), 3);
    rig.add("a.t");
    rig.request("a.t");
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"a.t"});
}

TEST(Misuse, TheWrongTypeIsAnErrorWhetherUnloadedInFlightOrLoaded) {
    Rig rig;
    rig.add("a.t");
    const auto as_bytes = [&] { return outcome(rig.resources.load<Bytes>("a.t")); };
    EXPECT_THAT(as_bytes(), HasSubstr("wrong_type: a.t loads as"));
    rig.request("a.t");
    EXPECT_THAT(as_bytes(), HasSubstr("wrong_type"));
    rig.settle();
    EXPECT_THAT(as_bytes(), HasSubstr("wrong_type"));
    EXPECT_EQ(rig.ended, Names{"a.t"});
}

TEST(Holding, AnAssetIsFoundWhileThoseNamedNearAndFarComeAndGo) {
    Rig rig;
    std::vector<Name> names;
    for (int i = 0; i < 20'000; ++i) {
        const Name name = numbered("near and far ", i);
        if (i < 100 || i % 4500 < 2) rig.add(names.emplace_back(name).string());
    }
    std::vector<Asset<Text>> held(names.size());
    for (const std::size_t kept : {1U, 2U, 64U, 1000U, 3U}) {
        for (std::size_t i = 0; i < names.size(); ++i) held[i] = i % kept == 0 ? rig.load(names[i]) : Asset<Text>();
        rig.pools.collect();
        for (std::size_t i = 0; i < names.size(); ++i)
            EXPECT_EQ(rig.resources.find<Text>(names[i]).id(), held[i].id()) << names[i].view();
    }
}

TEST(Misuse, AfterShutdownWorkIsRefusedAndHandlesAreEmpty) {
    Rig rig;
    rig.add("a.t");
    Scope scope = rig.resources.open_scope();
    const Asset<Text> held = rig.load("a.t", {.scope = scope});
    EXPECT_FALSE(rig.pools.destroy(rig.resources.asset_pool()));
    rig.host->shutdown();
    EXPECT_THAT(outcome(rig.resources.load<Text>("a.t")), HasSubstr("closed"));
    EXPECT_FALSE(rig.request("a.t").pending());
    EXPECT_FALSE(rig.resources.open_scope());
    EXPECT_EQ(rig.log.count(ErrorCode::closed), 3);
    rig.host.reset();
    EXPECT_EQ(rig.ended, Names{});
    EXPECT_EQ(held.get(), nullptr);
    EXPECT_EQ(held.version(), 0U);
    EXPECT_FALSE(scope);
    EXPECT_FALSE(LoadTicket().cancel());
}

}  // namespace
}  // namespace ebb::test
