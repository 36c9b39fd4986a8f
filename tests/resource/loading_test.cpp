#include <ebb/entity_manager.hpp>

#include <latch>
#include <thread>

#include "resource/rig.hpp"

namespace ebb::test {
namespace {

TEST(Loading, DependenciesLoadFirstAndOnce) {
    Rig rig;
    rig.add("top.t", {"left.t", "right.t"});
    rig.add("left.t", {"base.t"});
    rig.add("right.t", {"base.t"});
    rig.add("base.t");
    const Asset<Text> top = rig.load("top.t");
    EXPECT_EQ(top->joined(), "top.t+left.t+right.t");
    EXPECT_EQ(rig.resources.load<Text>("top.t").value().get(), top.get());
    EXPECT_EQ(rig.finished, (Names{"base.t", "left.t", "right.t", "top.t"}));
    EXPECT_EQ(rig.read.size(), 4U);
}

TEST(Loading, ARequestNeverEndsInsideItsCall) {
    Rig rig({.executor = [](const std::function<void()>& job) { job(); }});
    rig.add("held.t");
    rig.add("new.t");
    const Asset<Text> held = rig.load("held.t");
    for (const char* name : {"held.t", "new.t", "missing.t"}) EXPECT_TRUE(rig.request(name).pending());
    EXPECT_EQ(rig.ended, Names{});
    rig.tick();
    EXPECT_THAT(rig.ended,
                testing::UnorderedElementsAre("held.t", "new.t", "not_found: missing.t: no such asset in any mount"));
}

TEST(Loading, ACallbackMayBeMoveOnly) {
    Rig rig;
    rig.add("a.t");
    int seen = 0;
    rig.resources.load_async<Text>("a.t", {}, [&, own = std::make_unique<int>(7)](const auto&) { seen = *own; });
    rig.tick();
    EXPECT_EQ(seen, 7);
}

TEST(Loading, CancellingOneOfTwoRequestsLeavesTheOther) {
    for (const std::size_t which : {0U, 1U}) {
        Rig rig;
        rig.add("a.t");
        const std::array tickets{rig.request("a.t"), rig.request("a.t")};
        EXPECT_TRUE(tickets[which].cancel());
        EXPECT_EQ(rig.ended, Names{"cancelled: a.t: cancelled"});
        EXPECT_FALSE(tickets[which].cancel());
        EXPECT_TRUE(tickets[1 - which].pending());
        rig.settle();
        EXPECT_EQ(rig.ended, (Names{"cancelled: a.t: cancelled", "a.t"}));
        EXPECT_EQ(rig.read, Names{"a.t"});
    }
}

TEST(Loading, HigherPrioritiesGoFirstAndPassToDependencies) {
    Rig rig;
    for (const char* name : {"low.t", "raised.t", "part.t", "middle.t"}) rig.add(name);
    rig.add("high.t", {"part.t"});
    rig.request("low.t");
    rig.request("part.t", {.priority = -1});
    const LoadTicket raised = rig.request("raised.t");
    rig.request("middle.t", {.priority = 3});
    rig.request("high.t", {.priority = 5});
    raised.raise_priority(4);
    raised.raise_priority(-9);
    const std::vector<LoadStatus> loads = rig.resources.loads();
    EXPECT_EQ(loads.front().name, "part.t");
    EXPECT_EQ(loads.front().priority, 5);
    rig.settle();
    EXPECT_EQ(rig.read, (Names{"part.t", "high.t", "raised.t", "middle.t", "low.t"}));
    EXPECT_EQ(rig.finished, rig.read);
}

TEST(Loading, ATicketsProgressCountsAssets) {
    Rig rig({.tick_budget = {.count = 1}});
    rig.add("top.t", {"1.t", "2.t", "3.t"});
    for (int i = 1; i <= 3; ++i) rig.add(numbered("", i));
    const LoadTicket ticket = rig.request("top.t");
    for (const float expected : {0.0F, 0.25F, 0.5F, 0.75F, 1.0F}) {
        EXPECT_EQ(ticket.progress(), expected);
        rig.tick();
    }
    EXPECT_FALSE(ticket.pending());
}

TEST(Loading, ProgressIsNotMisledByAnEarlierHost) {
    for (int round = 0; round < 2; ++round) {
        Rig rig;
        rig.add("a.t");
        EXPECT_EQ(rig.request("a.t").progress(), 0.0F);
    }
}

TEST(Loading, AReadIsRetriedAsOftenAsAsked) {
    Rig rig;
    rig.add("a.t");
    rig.io_failures = 4;
    EXPECT_EQ(rig.try_load("a.t", {.retries = 1}), "io: a.t: the disc skipped");
    EXPECT_EQ(rig.try_load("a.t", {.retries = 2}), "ok");
    EXPECT_EQ(rig.read.size(), 5U);
}

TEST(Loading, AFailureNamesTheChainReleasesAllAndCanBeRetried) {
    Rig rig;
    rig.add("top.t", {"good.t", "middle.t"});
    rig.add("good.t");
    rig.add("middle.t", {"bad.t"});
    rig.write("bad.t", "malformed");
    rig.request("top.t", {.retries = 3});
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"corrupt: top.t -> middle.t -> bad.t: it is malformed"});
    EXPECT_EQ(std::ranges::count(rig.read, "bad.t"), 1);
    rig.pools.collect();
    EXPECT_EQ(rig.loaded(), Names{});
    EXPECT_TRUE(rig.resources.bundles().empty());
    rig.add("bad.t");
    EXPECT_EQ(rig.try_load("top.t"), "ok");
}

TEST(Loading, ALongChainIsNamedByItsEnds) {
    for (const int length : {8, 9, 16, 17, 40}) {
        Rig rig;
        std::string expected;
        for (int i = 0; i < length; ++i) {
            rig.add(numbered("", i), {numbered("", i + 1)});
            if (i == 8 && length > 16) expected += "(" + std::to_string(length - 16) + " more) -> ";
            if (i < 8 || i >= length - 8) expected += numbered("", i) + " -> ";
        }
        expected += numbered("", length);
        EXPECT_EQ(rig.try_load("0.t"), "not_found: " + expected + ": no such asset in any mount");
        rig.write(numbered("", length), "malformed");
        EXPECT_EQ(rig.try_load("0.t"), "corrupt: " + expected + ": it is malformed");
    }
}

TEST(Loading, ACycleOrAShutBundleFailsBeforeAnyRead) {
    Rig rig;
    rig.add("a.t", {"b.t"});
    rig.add("b.t", {"a.t"});
    rig.add("c.t", {"d.t"});
    rig.add("d.t", {}, "unopenable");
    EXPECT_EQ(rig.try_load("a.t"), "cycle: a.t -> b.t -> a.t: these assets depend on each other");
    EXPECT_EQ(rig.try_load("c.t"), "io: c.t -> d.t: the bundle does not open");
    EXPECT_EQ(rig.read, Names{});
    EXPECT_TRUE(rig.resources.loads().empty());
}

TEST(Loading, ABlockingLoadJoinsWhatIsQueuedOrRead) {
    Jobs jobs;
    Rig rig(jobs.options());
    rig.add("a.t", {"b.t"});
    rig.add("b.t");
    rig.request("a.t");
    jobs.run(1);
    EXPECT_EQ(rig.load("a.t")->joined(), "a.t+b.t");
    EXPECT_EQ(rig.ended, Names{});
    jobs.run();
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"a.t"});
    EXPECT_EQ(rig.read, (Names{"b.t", "a.t"}));
}

TEST(Loading, ATickFinishesAndCallsBackWithinItsBudget) {
    Jobs jobs;
    ResourceOptions options = jobs.options();
    options.tick_budget.count = 4;
    Rig rig(options);
    for (int i = 0; i < 10; ++i) {
        rig.add(numbered("", i));
        rig.request(numbered("", i));
    }
    jobs.run();
    for (std::size_t tick = 1; tick <= 5; ++tick) {
        rig.tick();
        EXPECT_EQ(rig.finished.size() + rig.ended.size(), 4 * tick);
    }
}

TEST(Loading, ASpentTimeBudgetStillDoesOneThing) {
    Rig rig({.tick_budget = {.time = 0s}});
    rig.add("a.t", {"b.t"});
    rig.add("b.t");
    rig.request("a.t");
    rig.tick();
    EXPECT_EQ(rig.finished, Names{"b.t"});
}

TEST(Loading, APreloadStaysUntilItExpiresAndReportsAFailure) {
    Rig rig({.asset_expiry = 10s});
    rig.add("a.t");
    rig.resources.preload("a.t");
    rig.resources.preload("missing.t");
    EXPECT_FALSE(rig.resources.find<Text>("a.t"));
    rig.settle();
    EXPECT_EQ(rig.log.text(), "missing.t: no such asset in any mount\n");
    rig.tick(9s);
    EXPECT_EQ(rig.loaded(), Names{"a.t"});
    rig.tick(2s);
    EXPECT_EQ(rig.loaded(), Names{});
}

TEST(Loading, TheLongestEndingPicksTheLoaderAndTheRestIsBytes) {
    struct Length {
        static std::size_t decode(const AssetFile& file) { return file.bytes.size(); }
    };
    Rig rig;
    rig.resources.add_loader({".long.t"}, Length()).value();
    rig.write("a.LONG.t", "12345");
    rig.write("a.bin", "raw");
    EXPECT_EQ(*rig.resources.load<std::size_t>("a.LONG.t").value(), 5U);
    EXPECT_EQ(as_text(*rig.resources.load<Bytes>("a.bin").value()), "raw");
    EXPECT_THAT(rig.try_load("a.bin"), testing::AllOf(HasSubstr("wrong_type"), HasSubstr("has no loader")));
    EXPECT_FALSE(rig.resources.find<Text>("a.bin"));
}

TEST(Loading, ALoaderReachesDependenciesByTheFilesOwnPaths) {
    struct Probe {
        static Names finish(const Bytes& /*bytes*/, const LoadContext& context) {
            Names seen;
            for (const char* path : {"..\\art\\B.t", "art/b.t", "near.t", "other.t"}) {
                const Result<Asset<Text>> used = context.dependency<Text>(path);
                seen.emplace_back(used ? (*used)->text : to_string(used.error().code()));
            }
            seen.emplace_back(to_string(context.dependency<Bytes>("near.t").error().code()));
            return seen;
        }
    };
    Rig rig;
    rig.resources.add_loader({".map"}, Probe()).value();
    rig.add("maps/a.map", {"art/b.t", "maps/near.t"});
    for (const char* name : {"art/b.t", "maps/near.t", "maps/other.t"}) rig.add(name);
    EXPECT_EQ(*rig.resources.load<Names>("maps/a.map").value(),
              (Names{"art/b.t", "art/b.t", "maps/near.t", "not_found", "wrong_type"}));
    const AssetFile file{"maps/a.map"};
    EXPECT_EQ(file.resolve("..\\art/b.t").value(), "art/b.t");
    for (const char* path : {"../../b.t", "/b.t", "C:\\b.t"}) EXPECT_FALSE(file.resolve(path)) << path;
}

TEST(Loading, AnEntityWhoseAssetLacksDependenciesFailsOnceAndCanBeShownLater) {
    struct Ship final : Entity {};
    Rig rig;
    rig.add("ship.t", {"good.t", "hull.t", "sail.t"});
    rig.add("good.t");
    auto& entities = rig.host->add<EntityManager>();
    entities.add_group("ships").value();
    std::vector<ShowEnded> shows;
    const Subscription heard = rig.events.subscribe<ShowEnded>([&](const ShowEnded& show) { shows.push_back(show); });
    const Spawner<Ship> ships = entities.spawner<Ship>("ships", "ship.t");
    const EntityHandle failed = ships.show().value();
    rig.settle();
    ASSERT_EQ(shows.size(), 1U);
    EXPECT_EQ(shows[0].outcome, ShowOutcome::failed);
    EXPECT_THAT(std::string(shows[0].error->message()), HasSubstr("ship.t -> hull.t"));
    rig.pools.collect();
    EXPECT_EQ(rig.loaded(), Names{});
    EXPECT_TRUE(rig.resources.bundles().empty());

    rig.add("hull.t");
    rig.add("sail.t");
    const std::array supplied{rig.load("hull.t"), rig.load("sail.t")};
    rig.tick();
    EXPECT_FALSE(entities.alive(failed));
    EXPECT_EQ(entities.count(), 0U);
    const EntityHandle shown = ships.show().value();
    rig.settle();
    EXPECT_NE(entities.get<Ship>(shown), nullptr);
    EXPECT_EQ(shows.size(), 2U);
}

/// Holds the first `decode` until it is opened.
struct Gate {
    std::latch entered{1};
    std::latch opened{1};
    std::atomic<bool> used{false};

    Hook hook() {
        return [this](const std::string&) {
            if (used.exchange(true)) return;
            entered.count_down();
            opened.wait();
        };
    }
};

TEST(Threads, WorkersDecodeAndTheHostFinishes) {
    Rig rig({.workers = 3});
    const std::thread::id host = std::this_thread::get_id();
    rig.on_decode = [host](const std::string&) { EXPECT_NE(std::this_thread::get_id(), host); };
    rig.on_finish = [host](const std::string&) { EXPECT_EQ(std::this_thread::get_id(), host); };
    for (int i = 0; i < 200; ++i) rig.add(numbered("", i), i == 0 ? Names() : Names{numbered("", i / 2)});
    const Scope scope = rig.resources.open_scope();
    for (int i = 200; i-- > 0;) rig.request(numbered("", i), {.priority = i % 3, .scope = scope});
    rig.settle();
    EXPECT_EQ(rig.ended.size(), 200U);
    EXPECT_EQ(rig.read.size(), 200U);
    EXPECT_EQ(rig.loaded().size(), 200U);
}

TEST(Threads, CancelsJoinsAndCollectsRaceWithWorkers) {
    Rig rig({.workers = 3});
    for (int i = 0; i < 50; ++i) rig.add(numbered("", i), i == 0 ? Names() : Names{numbered("", i / 2)});
    for (int i = 0; i < 2000; ++i) {
        const LoadTicket ticket = rig.request(numbered("", i * 7 % 50));
        ticket.raise_priority(i % 5);
        if (i % 3 == 0) ticket.cancel();
        if (i % 11 == 0) rig.load(numbered("", i % 50));
        if (i % 4 == 0) rig.tick();
        if (i % 9 == 0) rig.pools.collect();
        EXPECT_LE(rig.resources.loads().size(), 50U);
    }
    rig.host.reset();
    EXPECT_EQ(rig.ended.size(), 2000U);
    EXPECT_THAT(rig.unloaded, testing::SizeIs(rig.finished.size()));
    EXPECT_EQ(rig.log.text(), "");
}

TEST(Threads, ALateResultThatNobodyWantsIsDisposedOf) {
    struct Counted {
        std::shared_ptr<int> token;
        Gate* gate;
        [[nodiscard]] std::shared_ptr<int> decode(const AssetFile& /*file*/) const { return gate->hook()(""), token; }
    };
    Gate gate;
    const auto token = std::make_shared<int>();
    Rig rig({.workers = 1});
    rig.resources.add_loader({".c"}, Counted{token, &gate}).value();
    rig.add("a.c");
    rig.add("next.t");
    const std::array tickets{rig.resources.preload("a.c"), rig.resources.preload("a.c")};
    gate.entered.wait();
    EXPECT_EQ(rig.resources.loads().at(0).stage, LoadStatus::Stage::reading);
    for (const LoadTicket& ticket : tickets) EXPECT_TRUE(ticket.cancel());
    gate.opened.count_down();
    rig.request("next.t");
    rig.settle();
    EXPECT_EQ(rig.loaded(), Names{"next.t"});
    EXPECT_EQ(token.use_count(), 2) << "the test's and the loader's";
}

TEST(Threads, ABlockingLoadWaitsForTheWorkerThatHasIt) {
    Gate gate;
    Rig rig({.workers = 1});
    rig.add("top.t", {"a.t", "b.t"});
    rig.add("b.t");
    rig.add("a.t");
    rig.on_decode = gate.hook();
    rig.request("a.t");
    gate.entered.wait();
    rig.on_find = [&](const std::string& name) {
        if (name == "b.t") gate.opened.count_down();
    };
    EXPECT_EQ(rig.load("top.t")->joined(), "top.t+a.t+b.t");
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"a.t"});
    EXPECT_EQ(rig.read.size(), 3U);
}

TEST(Threads, TheHostCanGoWithOneLoadedOneBeingReadAndOneQueued) {
    Gate gate;
    Rig rig({.workers = 1});
    for (const char* name : {"loaded.t", "reading.t", "queued.t"}) rig.add(name);
    const Asset<Text> held = rig.load("loaded.t");
    rig.on_decode = gate.hook();
    const LoadTicket reading = rig.request("reading.t");
    gate.entered.wait();
    const LoadTicket queued = rig.request("queued.t", {}, [&] { gate.opened.count_down(); });
    rig.host.reset();
    EXPECT_EQ(rig.ended, (Names{"cancelled: reading.t: cancelled", "cancelled: queued.t: cancelled"}));
    EXPECT_EQ(rig.finished, Names{"loaded.t"});
    EXPECT_EQ(rig.unloaded, Names{"loaded.t"});
    EXPECT_EQ(rig.closed, Names{"all"});
    EXPECT_FALSE(held);
    EXPECT_FALSE(Asset<Text>(held));
    EXPECT_FALSE(reading.cancel() || queued.pending());
    EXPECT_EQ(rig.log.count(ErrorCode::leaked), 1);
}

TEST(Threads, AnExecutorsJobsMayRunOnAnyThreadAndAfterTheHost) {
    Jobs jobs;
    Rig rig(jobs.options());
    rig.add("a.t");
    rig.add("b.t");
    rig.request("a.t");
    rig.tick();
    EXPECT_EQ(rig.read, Names{});
    std::jthread worker([&] { jobs.run(); });
    rig.settle();
    worker.join();
    rig.request("b.t");
    rig.host.reset();
    std::jthread([&] { jobs.run(); }).join();
    EXPECT_EQ(rig.ended, (Names{"a.t", "cancelled: b.t: cancelled"}));
    EXPECT_EQ(rig.read, Names{"a.t"});
}

TEST(Threads, EveryCallFromAnotherThreadIsRefused) {
    Rig rig;
    rig.add("a.t");
    rig.add("b.t");
    ResourceManager& resources = rig.resources;
    Asset<Text> held = rig.load("a.t");
    Scope scope = resources.open_scope();
    const LoadTicket ticket = rig.request("b.t", {.scope = scope});
    const std::vector<std::function<void()>> calls{
        [&] { EXPECT_FALSE(resources.load<Text>("a.t")); },
        [&] { rig.request("a.t"); },
        [&] { EXPECT_FALSE(resources.find<Text>("a.t")); },
        [&] { EXPECT_FALSE(resources.mount(std::make_unique<MemoryMount>())); },
        [&] { EXPECT_FALSE(resources.add_loader({".u"}, TextLoader{&rig})); },
        [&] { EXPECT_FALSE(resources.resolve("a.t")); },
        [&] { EXPECT_TRUE(resources.list().empty()); },
        [&] { EXPECT_TRUE(resources.assets().empty()); },
        [&] { EXPECT_TRUE(resources.bundles().empty()); },
        [&] { EXPECT_TRUE(resources.loads().empty()); },
        [&] { EXPECT_EQ(resources.pending_requests(), 0U); },
        [&] { resources.set_hot_reload(1s); },
        [&] { (void)resources.open_scope(); },
        [&] { rig.tick(); },
        [&] { rig.host->shutdown(); },
        [&] { EXPECT_FALSE(Asset<Text>(held)); },
        [&] { held.reset(); },
        [&] { scope.close(); },
        [&] { scope.close_gradually(); },
        [&] { EXPECT_EQ(scope.progress().total, 0U); },
        [&] { EXPECT_FALSE(ticket.cancel()); },
        [&] { ticket.raise_priority(1); },
    };
    for (std::size_t i = 0; i < calls.size(); ++i) {
        const int before = rig.log.count(ErrorCode::wrong_thread);
        std::jthread(calls[i]).join();
        EXPECT_GT(rig.log.count(ErrorCode::wrong_thread), before) << "call " << i;
    }
    EXPECT_TRUE(held && scope && ticket.pending());
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"b.t"});
}

}  // namespace
}  // namespace ebb::test
