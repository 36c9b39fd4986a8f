#include <stdexcept>

#include "resource/rig.hpp"

namespace ebb::test {
namespace {

/// Runs `action` the first time that `name` comes by.
Hook once_for(const std::string& name, const std::function<void()>& action) {
    return [name, action, done = false](const std::string& met) mutable {
        if (met == name && !std::exchange(done, true)) action();
    };
}

TEST(Reentry, CallbacksMayLoadBlockingAndAsynchronously) {
    for (const unsigned workers : {0U, 2U}) {
        Rig rig({.workers = workers});
        for (const char* name : {"a.t", "b.t", "c.t"}) rig.add(name);
        rig.request("a.t", {}, [&] {
            rig.request("a.t", {}, [&] {
                EXPECT_EQ(rig.load("b.t")->text, "b.t");
                rig.request("c.t");
            });
        });
        rig.settle();
        EXPECT_EQ(rig.ended, (Names{"a.t", "a.t", "c.t"}));
        EXPECT_EQ(rig.read, (Names{"a.t", "b.t", "c.t"}));
    }
}

TEST(Reentry, ACallbackThatAlwaysAsksAgainRunsOnceATickAndStarvesNothing) {
    for (const std::size_t budget : {std::size_t{1}, unlimited}) {
        Rig rig({.tick_budget = {.count = budget}});
        rig.add("a.t");
        rig.add("b.t");
        const Asset<Text> held = rig.load("a.t");
        bool again = true;
        std::function<void()> ask = [&] {
            if (again) rig.request("a.t", {}, ask);
        };
        ask();
        const LoadTicket other = rig.request("b.t");
        rig.tick();
        EXPECT_EQ(std::ranges::count(rig.ended, "a.t"), 1);
        for (int i = 0; budget == 1 && i < 4; ++i) rig.tick();
        EXPECT_FALSE(other.pending());
        again = false;
        rig.settle();
    }
}

TEST(Reentry, ACallbackMayCancelOthersAndCloseItsOwnScope) {
    Rig rig;
    rig.add("a.t");
    auto scope = std::make_unique<Scope>(rig.resources.open_scope());
    LoadTicket self;
    LoadTicket sibling;
    self = rig.request("a.t", {.scope = *scope}, [&] {
        EXPECT_FALSE(self.cancel());
        EXPECT_TRUE(sibling.cancel());
        scope.reset();
    });
    sibling = rig.request("a.t");
    rig.request("a.t", {.scope = *scope});
    rig.tick();
    EXPECT_EQ(rig.ended, (Names{"a.t", "cancelled: a.t: cancelled", "cancelled: a.t: cancelled"}));
    rig.pools.collect();
    EXPECT_EQ(rig.loaded(), Names{});
}

TEST(Reentry, ATickInsideACloseDoesNotRescueTheScopesRequests) {
    Rig rig;
    rig.add("a.t");
    Scope scope = rig.resources.open_scope();
    rig.request("a.t", {.scope = scope}, [&] { rig.tick(); });
    rig.request("a.t", {.scope = scope});
    scope.close();
    EXPECT_EQ(rig.ended, Names(2, "cancelled: a.t: cancelled"));
    EXPECT_EQ(rig.loaded(), Names{});
}

TEST(Reentry, FinishMayLoadAnythingThatDoesNotNeedIt) {
    Rig rig;
    rig.add("a.t");
    rig.add("queued.t");
    rig.add("user.t", {"a.t"});
    rig.on_finish = once_for("a.t", [&] {
        EXPECT_EQ(rig.try_load("queued.t"), "ok");
        EXPECT_EQ(rig.try_load("a.t"), "cycle: a.t: the loader of a.t is waiting for this load");
        EXPECT_THAT(rig.try_load("user.t"), HasSubstr("cycle"));
        rig.request("user.t");
    });
    rig.request("a.t");
    rig.request("queued.t");
    rig.settle();
    EXPECT_THAT(rig.ended, testing::UnorderedElementsAre("a.t", "queued.t", "user.t"));
    EXPECT_EQ(rig.read.size(), 3U);
}

TEST(Reentry, FinishMayCancelItsOwnRequestAndCollect) {
    Rig rig;
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    const LoadTicket ticket = rig.request("a.t");
    rig.on_finish = once_for("a.t", [&] {
        EXPECT_TRUE(ticket.cancel());
        EXPECT_EQ(rig.pools.collect(), 0U);
    });
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"cancelled: a.t: cancelled"});
    rig.pools.collect();
    EXPECT_EQ(rig.unloaded, (Names{"a.t", "d.t"}));
}

TEST(Reentry, UnloadMayLoadItsOwnAssetAgain) {
    Rig rig;
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    rig.load("a.t");
    Asset<Text> again;
    rig.on_unload = once_for("a.t", [&] { again = rig.load("a.t"); });
    rig.pools.collect();
    EXPECT_EQ(again->joined(), "a.t+d.t");
    EXPECT_EQ(rig.read, (Names{"d.t", "a.t", "a.t"}));
}

TEST(Reentry, MountsAndDecodeAreRefusedOnTheHostsThreadToo) {
    for (Hook Journal::*const hook : {&Journal::on_find, &Journal::on_decode}) {
        Rig rig({.executor = [](const std::function<void()>& job) { job(); }});
        rig.add("a.t", {"d.t"});
        rig.add("d.t");
        Scope scope = rig.resources.open_scope();
        const LoadTicket ticket = rig.request("missing.t");
        rig.*hook = once_for("d.t", [&] {
            EXPECT_THAT(rig.try_load("a.t"), HasSubstr("invalid_state"));
            EXPECT_FALSE(rig.request("a.t").pending());
            EXPECT_FALSE(ticket.cancel());
            scope.close();
            rig.tick();
        });
        rig.request("a.t", {.scope = scope});
        EXPECT_EQ(rig.log.count(ErrorCode::invalid_state), 4);
        EXPECT_EQ(rig.ended, Names{});
        rig.settle();
        EXPECT_EQ(rig.ended.back(), "a.t");
    }
}

TEST(Reentry, AnExecutorMayLoadAndCancel) {
    std::function<void()> meanwhile;
    Rig rig({.executor = [&](const std::function<void()>& job) {
        if (meanwhile) std::exchange(meanwhile, {})();
        job();
    }});
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    rig.add("b.t");
    Scope scope = rig.resources.open_scope();
    meanwhile = [&] {
        rig.load("d.t");
        rig.request("b.t");
        scope.close();
    };
    EXPECT_FALSE(rig.request("a.t", {.scope = scope}).pending());
    rig.settle();
    EXPECT_EQ(rig.ended, (Names{"cancelled: a.t: cancelled", "b.t"}));
}

TEST(Reentry, AShutdownFromAnyUserCodeFreesEverythingOnceUsersFirst) {
    enum Mode { blocking, on_tick, inline_executor };
    for (Hook Journal::*const hook :
         {&Journal::on_find, &Journal::on_decode, &Journal::on_finish, &Journal::on_unload}) {
        for (const Mode mode : {blocking, on_tick, inline_executor}) {
            ResourceOptions options;
            if (mode == inline_executor) options.executor = [](const std::function<void()>& job) { job(); };
            Rig rig(options);
            rig.add("top.t", {"middle.t"});
            rig.add("middle.t", {"base.t"});
            rig.add("base.t");
            rig.*hook = once_for("middle.t", [&] { rig.host->shutdown(); });
            std::size_t requests = 0;
            if (mode == blocking) {
                EXPECT_EQ(rig.try_load("top.t") == "ok", hook == &Journal::on_unload);
            } else {
                const bool pending = rig.request("top.t").pending();
                requests = pending || !rig.ended.empty() ? 1 : 0;
                rig.settle();
            }
            rig.pools.collect();
            EXPECT_FALSE(rig.resources.asset_pool());
            rig.host.reset();
            EXPECT_EQ(rig.ended.size(), requests);
            EXPECT_EQ(rig.unloaded, Names(rig.finished.rbegin(), rig.finished.rend()));
            for (const ReferenceStats& type : ReferencePool::all_stats()) EXPECT_EQ(type.in_use, 0U) << type.type;
        }
    }
}

#if __cpp_exceptions

[[noreturn]] void fail() { throw std::runtime_error("boom"); }

TEST(Exceptions, ACallbackThatThrowsIsNotRunAgain) {
    Rig rig;
    rig.add("a.t");
    rig.request("a.t", {}, fail);
    rig.request("a.t");
    EXPECT_THROW(rig.tick(), std::runtime_error);
    EXPECT_EQ(rig.resources.pending_requests(), 1U);
    rig.tick();
    rig.tick();
    EXPECT_EQ(rig.ended, Names(2, "a.t"));
    EXPECT_EQ(rig.resources.asset_pool().stats().active, 0U);
}

TEST(Exceptions, ACloseOrShutdownCompletesHoweverManyCallbacksThrow) {
    for (const bool shutdown : {false, true}) {
        Rig rig;
        rig.add("a.t");
        rig.add("b.t");
        Scope scope = rig.resources.open_scope();
        rig.load("a.t", {.scope = scope});
        for (int i = 0; i < 3; ++i) rig.request("b.t", {.scope = scope}, fail);
        EXPECT_THROW(shutdown ? rig.host->shutdown() : scope.close(), std::runtime_error);
        EXPECT_EQ(rig.ended.size(), 3U);
        EXPECT_EQ(rig.unloaded, Names{"a.t"});
        EXPECT_EQ(rig.closed, Names{"all"});
    }
}

TEST(Exceptions, OneFromDecodeBecomesTheLoadsError) {
    Rig rig;
    rig.add("a.t");
    rig.on_decode = once_for("a.t", fail);
    EXPECT_EQ(rig.try_load("a.t"), "failed: a.t: reading it threw: boom");
    EXPECT_EQ(rig.try_load("a.t"), "ok");
}

TEST(Exceptions, OneFromFinishPassesThroughAndFailsTheOtherRequests) {
    Rig rig;
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    rig.on_finish = once_for("d.t", fail);
    rig.request("a.t");
    EXPECT_THROW(rig.load("a.t"), std::runtime_error);
    rig.settle();
    EXPECT_EQ(rig.ended, Names{"failed: a.t -> d.t: its loader threw an exception"});
    EXPECT_EQ(rig.try_load("a.t"), "ok");
}

TEST(Exceptions, OneFromAMountOrTheExecutorLeavesNoRequest) {
    bool full = true;
    Rig rig({.executor = [&](const std::function<void()>& job) { full ? fail() : job(); }});
    rig.add("a.t", {"d.t"});
    rig.add("d.t");
    rig.on_find = once_for("d.t", fail);
    const Scope scope = rig.resources.open_scope();
    for (int i = 0; i < 2; ++i) {
        EXPECT_THROW(rig.request("a.t", {.scope = scope}), std::runtime_error);
        EXPECT_EQ(rig.resources.pending_requests(), 0U);
        EXPECT_TRUE(rig.resources.loads().empty() && scope.progress().finished());
    }
    full = false;
    rig.request("a.t");
    rig.tick();
    EXPECT_EQ(rig.ended, Names{"a.t"});
}

TEST(Exceptions, OneDuringAReloadLosesNoOtherChange) {
    Rig rig;
    rig.resources.set_hot_reload(0s);
    rig.add("top.t", {"a.t", "b.t"});
    rig.add("a.t");
    rig.add("b.t");
    const Asset<Text> top = rig.load("top.t");
    rig.write("a.t", "new a");
    rig.write("b.t", "new b");
    rig.on_finish = once_for("a.t", fail);
    EXPECT_THROW(rig.tick(), std::runtime_error);
    rig.tick();
    EXPECT_EQ(top->joined(), "top.t+a.t+new b");
}

#endif

}  // namespace
}  // namespace ebb::test
