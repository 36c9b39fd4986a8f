#include <set>
#include <thread>

#include "resource/rig.hpp"

namespace ebb::test {
namespace {

void add_level(Rig& rig, int parts) {
    Names names;
    for (int i = 0; i < parts; ++i) rig.add(names.emplace_back(numbered("part", i)));
    rig.add("level.t", names);
}

/// Its `find` may run on workers.
class SlowMount final : public Mount {
public:
    SlowMount(MemoryMount files, Hook on_find) : files_(std::move(files)), on_find_(std::move(on_find)) {}

    Result<AssetInfo> find(std::string_view name) override {
        on_find_(std::string(name));
        return files_.find(name);
    }
    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view name) override { return files_.open_bundle(name); }
    Names list() override { return files_.list(); }
    [[nodiscard]] bool finds_on_workers() const override { return true; }

private:
    MemoryMount files_;
    Hook on_find_;
};

void mount_slowly(
    Rig& rig, Hook on_find = [](const std::string&) {}) {
    rig.resources.mount(std::make_unique<SlowMount>(rig.files, std::move(on_find))).value();
}

/// A file's text is the names of the files that its `decode` adds as dependencies.
struct ListLoader {
    [[nodiscard]] static Result<int> decode(const AssetFile& file) {
        std::istringstream words{std::string(as_text(file.bytes))};
        for (std::string word; words >> word;) {
            if (Result<> added = file.add_dependency(word); !added) return added.error();
        }
        return 0;
    }
    static Names finish(int /*decoded*/, const LoadContext& context) {
        Names names;
        for (const Name name : context.dependencies()) names.push_back(name.string());
        return names;
    }
};

TEST(LookUps, NeitherARequestNorATickDoesMoreThanItsShare) {
    Rig rig({.tick_budget = {.count = 10}});
    add_level(rig, 2000);
    int finds = 0;
    rig.on_find = [&](const std::string&) { ++finds; };
    const LoadTicket ticket = rig.request("level.t");
    EXPECT_LE(finds, 40);
    int in_all = finds;
    for (; ticket.pending(); in_all += finds) {
        finds = 0;
        rig.tick();
        ASSERT_LE(finds, 40);
    }
    EXPECT_EQ(in_all, 2001);
    EXPECT_EQ(rig.ended, Names{"level.t"});
}

TEST(LookUps, JoiningOrFindingWhatIsInFlightAsksNoMount) {
    Rig rig;
    add_level(rig, 3);
    rig.request("level.t", {.mount = "base"});
    rig.on_find = [](const std::string& name) { ADD_FAILURE() << name; };
    rig.request("level.t");
    rig.request("level.t", {.mount = "base"});
    EXPECT_FALSE(rig.resources.find_any("level.t"));
    EXPECT_FALSE(rig.resources.find_any("level.t", "base"));
    EXPECT_FALSE(rig.resources.find_any("other.t"));
    rig.settle();
    EXPECT_EQ(rig.ended, Names(3, "level.t"));
}

TEST(LookUps, AnUrgentRequestPassesALongPlan) {
    Rig rig({.tick_budget = {.count = 4}});
    add_level(rig, 1000);
    rig.add("hero.t");
    rig.request("level.t");
    rig.request("hero.t", {.priority = 1});
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"hero.t"});
}

TEST(LookUps, AMountThatAllowsItIsAskedOnWorkersAndNoOtherIs) {
    Rig rig({.workers = 2});
    const std::thread::id host = std::this_thread::get_id();
    rig.add("below.t");
    MemoryMount upper;
    upper.add("top.t", to_bytes("top"), {"below.t"}).value();
    std::atomic<int> asked = 0;
    const Hook on_worker = [&](const std::string&) {
        EXPECT_NE(std::this_thread::get_id(), host);
        ++asked;
    };
    rig.resources.mount(std::make_unique<SlowMount>(upper, on_worker)).value();
    rig.on_find = [host](const std::string&) { EXPECT_EQ(std::this_thread::get_id(), host); };
    rig.request("top.t");
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"top"});
    EXPECT_EQ(asked, 2);
}

TEST(LookUps, SpellingsThatAreAllOnTheirWayBecomeOneLoad) {
    Jobs jobs;
    Rig rig(jobs.options());
    rig.add("a.t");
    rig.add("user.t", {"A.T"});
    mount_slowly(rig);
    for (const char* name : {"A.t", "user.t", "a.T", "a.t"}) rig.request(name);
    std::string as_bytes;
    rig.resources.load_async<Bytes>("A.t", {}, [&](const auto& asset) { as_bytes = outcome(asset); });
    for (; rig.resources.pending_requests() != 0; rig.tick()) jobs.run();
    EXPECT_THAT(rig.ended, testing::UnorderedElementsAre("a.t", "a.t", "a.t", "user.t"));
    EXPECT_THAT(as_bytes, HasSubstr("wrong_type"));
    EXPECT_EQ(rig.finished, (Names{"a.t", "user.t"}));
}

TEST(LookUps, ALabelHoldsThoughAMountComesDuringItsLookUp) {
    Jobs jobs;
    Rig rig(jobs.options());
    rig.add("a.t");
    rig.resources.mount(std::make_unique<SlowMount>(rig.files, [](const std::string&) {}), "slow").value();
    rig.request("a.t", {.mount = "slow"});
    jobs.run();
    MemoryMount patch;
    patch.add("a.t", to_bytes("patched")).value();
    rig.resources.mount(std::make_unique<SlowMount>(patch, [](const std::string&) {})).value();
    rig.request("a.t");
    for (rig.tick(); rig.resources.pending_requests() != 0; rig.tick()) jobs.run();
    EXPECT_THAT(rig.ended, testing::UnorderedElementsAre("a.t", "patched"));
}

TEST(LookUps, ABlockingLoadTakesOverWhatIsHalfPlanned) {
    Jobs jobs;
    Rig rig(jobs.options());
    add_level(rig, 100);
    mount_slowly(rig);
    rig.request("level.t");
    jobs.run();
    rig.tick();
    jobs.run(10);
    EXPECT_EQ(rig.load("level.t")->uses.size(), 100U);
    EXPECT_EQ(rig.finished.size(), 101U);
}

TEST(LookUps, ACycleEndsItsRequestsHoweverLongAndThoughOthersKeepComing) {
    for (const int length : {1, 2, 500}) {
        Rig rig({.tick_budget = {.count = 16}});
        for (int i = 0; i < length; ++i) rig.add(numbered("", i), {numbered("", (i + 1) % length)});
        mount_slowly(rig);
        const std::array tickets{rig.request("0.t"), rig.request(numbered("", length / 2))};
        for (int i = 0; i < 1000 && (tickets[0].pending() || tickets[1].pending()); ++i) {
            rig.add(numbered("other", i));
            rig.resources.preload(numbered("other", i));
            rig.tick();
        }
        EXPECT_THAT(rig.ended, testing::ElementsAre(HasSubstr("depend on each"), HasSubstr("depend on each")));
    }
}

TEST(LookUps, ACancelledCycleLeavesNothingBehind) {
    for (const bool shut_down : {false, true}) {
        Jobs jobs;
        Rig rig(jobs.options());
        rig.add("a.t", {"b.t"});
        rig.add("b.t", {"a.t"});
        mount_slowly(rig);
        const LoadTicket ticket = rig.request("a.t");
        for (int i = 0; i < 2; ++i) {
            jobs.run();
            rig.tick();
        }
        EXPECT_TRUE(ticket.cancel());
        shut_down ? rig.host->shutdown() : rig.tick();
        EXPECT_TRUE(rig.resources.loads().empty());
    }
}

TEST(LookUps, TheNextSceneKeepsWhatItSharesThoughItIsNotPlannedYet) {
    Rig rig;
    rig.add("one.t", {"hero.t"});
    rig.add("two.t", {"hero.t"});
    rig.add("hero.t");
    mount_slowly(rig);
    const auto ignore = [](const Result<Asset<Text>>& /*scene*/) {};
    Scope scene = rig.resources.load_scene<Text>("one.t", ignore);
    rig.settle();
    scene = rig.resources.load_scene<Text>("two.t", ignore);
    rig.settle();
    rig.tick();
    EXPECT_EQ(rig.unloaded, Names{"one.t"});
    EXPECT_EQ(rig.finished, (Names{"hero.t", "one.t", "two.t"}));
}

TEST(Progress, ItRisesThroughALoadThatIsPlannedOverManyTicks) {
    Rig rig({.tick_budget = {.count = 8}});
    add_level(rig, 400);
    rig.add("small.t");
    const Scope level = rig.resources.open_scope();
    rig.request("small.t", {.scope = level});
    const LoadTicket ticket = rig.request("level.t", {.scope = level});
    std::vector<float> of_ticket, of_scope;
    for (; ticket.pending(); rig.tick()) {
        of_ticket.push_back(ticket.progress());
        of_scope.push_back(level.progress().fraction());
    }
    for (const std::vector<float>& bar : {of_ticket, of_scope}) {
        EXPECT_TRUE(std::ranges::is_sorted(bar));
        EXPECT_GE(std::set(bar.begin(), bar.end()).size(), 40U);
    }
    EXPECT_EQ(level.progress().done, 404U);
    EXPECT_TRUE(level.progress().finished());
}

TEST(Progress, AFirstQuestionThatComesLateCountsWhatHasArrived) {
    Rig rig({.tick_budget = {.count = 1}});
    add_level(rig, 3);
    const Scope level = rig.resources.open_scope();
    const LoadTicket ticket = rig.request("level.t", {.scope = level});
    rig.tick();
    rig.tick();
    EXPECT_EQ(ticket.progress(), 0.5F);
    EXPECT_EQ(level.progress().done, 2U);
    EXPECT_EQ(level.progress().total, 5U);
}

TEST(Decode, ItMayAddDependencies) {
    for (const bool blocking : {false, true}) {
        Rig rig;
        rig.resources.add_loader({".list"}, ListLoader()).value();
        rig.write("in/a.list", "b.list ../scanned.t", {"scanned.t"});
        rig.write("in/b.list", "../c.t");
        rig.add("scanned.t");
        rig.add("c.t");
        if (!blocking) rig.resources.preload("in/a.list");
        rig.settle();
        EXPECT_EQ(rig.loaded().size(), blocking ? 0U : 4U);
        const Asset<Names> a = rig.resources.load<Names>("in/a.list").value();
        EXPECT_EQ(*a, (Names{"scanned.t", "in/b.list"}));
        rig.pools.collect();
        EXPECT_EQ(rig.loaded(), (Names{"c.t", "in/a.list", "in/b.list", "scanned.t"}));
    }
}

TEST(Decode, WhatItAddsMayBeMissingOrCircular) {
    Rig rig;
    rig.resources.add_loader({".list"}, ListLoader()).value();
    rig.write("lacks.list", "gone.t");
    rig.write("a.list", "b.t");
    rig.add("b.t", {"a.list"});
    EXPECT_EQ(outcome(rig.resources.load_any("lacks.list")),
              "not_found: lacks.list -> gone.t: no such asset in any mount");
    EXPECT_EQ(rig.try_load("b.t"), "cycle: b.t -> a.list -> b.t: these assets depend on each other");
    rig.request("b.t");
    rig.settle();
    EXPECT_THAT(rig.ended, testing::ElementsAre(HasSubstr("cycle")));
    EXPECT_THAT(outcome(AssetFile{"a.list"}.add_dependency("b.t")), HasSubstr("invalid_state"));
}

TEST(Decode, WhatItAddsIsReadThoughItsUsersTakeAllTheRoom) {
    Rig rig({.workers = 2, .tick_budget = {.count = 8}});
    rig.resources.add_loader({".list"}, ListLoader()).value();
    const auto name = [](int chain, int link) { return std::to_string(chain) + "-" + std::to_string(link) + ".list"; };
    for (int chain = 0; chain < 100; ++chain) {
        for (int link = 0; link < 5; ++link) rig.write(name(chain, link), link < 4 ? name(chain, link + 1) : "");
        rig.resources.preload(name(chain, 0));
    }
    rig.settle();
    EXPECT_EQ(rig.loaded().size(), 500U);
}

TEST(Decode, AWideTreeOfWhatItAddsIsNeitherSlowNorFarAhead) {
    Rig rig({.executor = [](const std::function<void()>& job) { job(); }, .tick_budget = {.count = 16}});
    rig.resources.add_loader({".list"}, ListLoader()).value();
    std::string materials;
    for (int i = 0; i < 400; ++i) {
        materials += std::to_string(i) + ".list ";
        rig.write(std::to_string(i) + ".list", numbered("", i));
        rig.add(numbered("", i));
    }
    rig.write("level.list", materials);
    rig.resources.preload("level.list");
    int ticks = 0;
    for (; rig.resources.pending_requests() != 0; ++ticks) {
        rig.tick();
        ASSERT_LE(rig.read.size() - rig.loaded().size(), 3 * 32U);
    }
    EXPECT_LE(ticks, 100);
}

TEST(Decode, OneThatIsNotConstRunsOnTheHostsThreadJustBeforeItsFinish) {
    struct Stateful {
        std::thread::id host = std::this_thread::get_id();
        std::string scratch;

        int decode(const AssetFile& file) {
            EXPECT_EQ(std::this_thread::get_id(), host);
            scratch = as_text(file.bytes);
            return 0;
        }
        [[nodiscard]] std::string finish(int /*decoded*/, const LoadContext& /*context*/) const { return scratch; }
    };
    Rig rig({.workers = 3});
    rig.resources.add_loader({".s.t"}, Stateful()).value();
    for (int i = 0; i < 100; ++i) {
        const std::string name = std::to_string(i) + ".s.t";
        rig.add(name);
        rig.resources.load_async<std::string>(name, {}, [name](auto asset) { EXPECT_EQ(*asset.value(), name); });
    }
    rig.settle();
    EXPECT_EQ(rig.loaded().size(), 100U);
}

TEST(Jobs, ReadsStayABoundedWayAheadOfTheTicks) {
    Rig rig({.executor = [](const std::function<void()>& job) { job(); }, .tick_budget = {.count = 20}});
    for (int i = 0; i < 1000; ++i) {
        rig.add(numbered("", i));
        rig.request(numbered("", i));
    }
    for (; rig.resources.pending_requests() != 0; rig.tick()) ASSERT_LE(rig.read.size() - rig.finished.size(), 40U);
    EXPECT_EQ(rig.finished.size(), 1000U);
}

TEST(Jobs, ThoseThatAnExecutorDropsAreDoneByTheTick) {
    Rig rig({.executor = [](const std::function<void()>& /*job*/) {}});
    add_level(rig, 3);
    rig.request("level.t");
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"level.t"});
}

TEST(Jobs, OptionsThatComeLateHoldEvenOnceWorkersHaveStarted) {
    const DiagnosticsLog log;
    Jobs jobs;
    MemoryMount files;
    for (const char* name : {"a", "b"}) files.add(name, Bytes(10)).value();
    Host host;
    auto& resources = host.add<ResourceManager>();
    resources.mount(std::make_unique<MemoryMount>(files)).value();
    for (resources.preload("a"); resources.pending_requests() != 0;) host.tick(0s);

    ResourceOptions options = jobs.options();
    options.byte_budget = 5;
    host.add<ResourceManager>(options);
    resources.preload("b");
    host.tick(0s);
    EXPECT_EQ(jobs.waiting.size(), 1U);
    EXPECT_EQ(resources.pending_requests(), 1U);
    EXPECT_TRUE(resources.assets().empty());
    EXPECT_EQ(log.text(), "");
}

TEST(Threads, AHandleOrAScopeMayBeDestroyedOnAnyThread) {
    Rig rig;
    rig.add("held.t");
    rig.add("scoped.t");
    Scope scope = rig.resources.open_scope();
    rig.load("scoped.t", {.scope = scope});
    Asset<Text> held = rig.load("held.t");
    std::jthread([&] { const std::pair dropped(std::move(held), std::move(scope)); }).join();
    rig.tick();
    EXPECT_EQ(rig.unloaded, Names{"scoped.t"});
    rig.pools.collect();
    EXPECT_EQ(rig.loaded(), Names{});
    EXPECT_EQ(rig.log.text(), "");
}

TEST(Scopes, OneThatADecodeDestroysClosesInTheNextTick) {
    Rig rig;
    rig.add("a.t");
    rig.add("b.t");
    std::optional<Scope> scope = rig.resources.open_scope();
    rig.load("a.t", {.scope = *scope});
    rig.on_decode = [&](const std::string&) { scope.reset(); };
    rig.load("b.t");
    rig.tick();
    EXPECT_EQ(rig.unloaded, Names{"a.t"});
}

TEST(Scopes, OneThatAMountDestroysOutlastsATickInsideThatMount) {
    Rig rig;
    rig.add("a.t");
    std::optional<Scope> scope = rig.resources.open_scope();
    rig.on_find = [&](const std::string&) {
        scope.reset();
        rig.tick();
    };
    const LoadTicket ticket = rig.request("a.t", {.scope = *scope});
    EXPECT_TRUE(ticket.pending());
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"cancelled: a.t: cancelled"});
    EXPECT_EQ(rig.log.text(), "");
}

TEST(Scopes, ClosingLeavesWhatWasPreloadedUntilThatExpires) {
    for (const bool gradually : {false, true}) {
        Rig rig({.asset_expiry = 10s});
        rig.add("level.t", {"part.t", "other.t"});
        for (const char* name : {"part.t", "other.t", "own.t", "long ago.t"}) rig.add(name);
        Scope level = rig.resources.open_scope();
        for (const char* name : {"level.t", "own.t", "long ago.t"}) rig.load(name, {.scope = level});
        rig.resources.preload("long ago.t");
        rig.settle();
        rig.tick(11s);
        for (const char* name : {"part.t", "own.t"}) rig.resources.preload(name);
        rig.settle();
        gradually ? level.close_gradually() : level.close();
        rig.tick();
        EXPECT_EQ(rig.loaded(), (Names{"own.t", "part.t"}));
        rig.pools.collect();
        EXPECT_EQ(rig.loaded(), Names{});
    }
}

}  // namespace
}  // namespace ebb::test
