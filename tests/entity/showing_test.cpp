#include <stdexcept>
#include <thread>
#include <unordered_set>

#include "entity/entity_fixture.hpp"

namespace ebb::test {
namespace {

using namespace std::chrono_literals;
using enum ShowOutcome;

TEST_P(Entities, InstanceIsReusedWithItsMembersAndParkedBetweenUses) {
    const EntityHandle first = show("a");
    const Actor& actor = *entities.get<Actor>(first);
    EXPECT_TRUE(world->active(actor.node()));
    ASSERT_TRUE(entities.hide(first));
    EXPECT_EQ(actor.state(), InstanceState::inactive);
    EXPECT_FALSE(world->active(actor.node()));
    EXPECT_TRUE(world->parent(actor.node()));

    const EntityHandle second = show("b", {.position = {1, 2, 3}, .owner = first, .team = 4});
    EXPECT_EQ(entities.get<Actor>(second), &actor);
    EXPECT_EQ(entities.get<Mover>(second), nullptr);
    EXPECT_EQ(actor.uses, 2);
    EXPECT_EQ(std::tie(actor.context.group, actor.context.owner, actor.context.team),
              std::tuple(Name("cast"), first, 4));
    EXPECT_EQ(entities.world_transform(second)->position, (Vec3{1, 2, 3}));
    EXPECT_TRUE(world->active(actor.node()) && !world->parent(actor.node()));
    ASSERT_TRUE(entities.hide(second));
    EXPECT_TRUE(!world->active(actor.node()) && world->parent(actor.node()));
    host.shutdown();
    EXPECT_EQ(hooks(), "create, show a, hide a, show b, hide b, destroy b, ");
}

TEST_P(Entities, TypeWithoutHooksIsParkedAndReusedLikeAnyOther) {
    struct Plain final : Entity {};
    const auto plain = entities.spawner<Plain>("cast");
    int heard = 0;
    const auto listening = host.add<EventBus>().subscribe<EntityHidden>([&](const EntityHidden&) { ++heard; });
    for (int use = 0; use < 3; ++use) {
        const EntityHandle handle = plain.show().value();
        const NodeId node = entities.get(handle)->node();
        EXPECT_TRUE(world->active(node) && !world->parent(node));
        ASSERT_TRUE(entities.hide(handle));
        EXPECT_TRUE(!entities.alive(handle) && !world->active(node) && world->parent(node));
    }
    ASSERT_TRUE(plain.show());
    entities.for_each([&](Entity& self) {
        self.hide();
        EXPECT_EQ(plain.stats().idle, 0U);
    });
    tick();
    EXPECT_EQ(heard, 4);
    EXPECT_EQ(plain.stats().idle, 1U);
}

TEST_P(Entities, StaleForeignAndNullHandlesAreRefused) {
    const EntityHandle stale = show("a");
    ASSERT_TRUE(entities.hide(stale));
    const EntityHandle next = show("b");
    Host other;
    other.add<EntityManager>().add_group("cast").value();
    const EntityHandle foreign = other.add<EntityManager>().spawner<Actor>("cast").show().value();
    for (const EntityHandle bad : {stale, foreign, EntityHandle()}) {
        EXPECT_FALSE(entities.alive(bad) || entities.get(bad) != nullptr);
        EXPECT_FALSE(entities.hide(bad) || entities.hide_after(bad, 0s) || entities.attach(next, bad) ||
                     actors.show({.parent = bad.value == 0 ? stale : bad}));
    }
    EXPECT_EQ(diagnostics.count(ErrorCode::stale_handle), 12);
    tick();
    EXPECT_TRUE(entities.alive(next));
}

TEST_P(Entities, MisuseIsRefusedAndChangesNothing) {
    const EntityHandle one = show("a", {.id = 7});
    EXPECT_EQ(actors.show({.id = 7}).error().code(), ErrorCode::already_exists);
    EXPECT_EQ(entities.add_group("cast").error().code(), ErrorCode::already_exists);
    EXPECT_EQ(entities.spawner<Actor>("crew").show().error().code(), ErrorCode::not_found);
    EXPECT_EQ(entities.spawner<Actor>("cast", "../a.bin").show().error().code(), ErrorCode::invalid_argument);
    EXPECT_EQ(Spawner<Actor>().show().error().code(), ErrorCode::invalid_argument);
    EXPECT_EQ(pools.destroy(actors.pool()).error().code(), ErrorCode::in_use);
    std::thread([&] {
        EXPECT_EQ(actors.show().error().code(), ErrorCode::wrong_thread);
        EXPECT_EQ(entities.hide(one).error().code(), ErrorCode::wrong_thread);
    }).join();
    EXPECT_EQ(diagnostics.size(), 8);
    EXPECT_EQ(entities.find(7), one);
    EXPECT_EQ(actors.stats().total, 1U);
}

TEST_P(Entities, ShowWaitsForItsAssetAndOneEventTellsHowItEnded) {
    const EntityHandle good = entities.spawner<Actor>("cast", "A.BIN").show({.position = {5, 0, 0}}, "a").value();
    const EntityHandle missing = entities.spawner<Actor>("cast", "none.bin").show({}, "m").value();
    EXPECT_TRUE(entities.loading(good) && entities.get(good) == nullptr);
    EXPECT_EQ(entities.loading_count(), 2U);
    tick();
    EXPECT_EQ(as_text(*entities.get(good)->asset<Bytes>()), "a.bin");
    EXPECT_EQ(entities.get(good)->position().x, 5);
    EXPECT_FALSE(entities.alive(missing));
    const EntityHandle at_once = entities.spawner<Actor>("cast", "a.bin").show({}, "b").value();
    const EntityHandle blocking = entities.spawner<Actor>("cast", "b.bin").show_now({}, "c").value();
    EXPECT_EQ(entities.count("cast"), 3U);
    EXPECT_EQ(entities.spawner<Actor>("cast", "none.bin").show_now().error().code(), ErrorCode::not_found);
    tick();
    for (const EntityHandle each : {good, at_once, blocking}) EXPECT_EQ(outcomes(each), std::vector{shown});
    EXPECT_EQ(outcomes(missing), std::vector{failed});
    EXPECT_EQ(ended.size(), 4U);
    EXPECT_EQ(entities.stats().total, 3U);
}

TEST_P(Entities, IdOfACancelledShowGoesToTheNextAsset) {
    std::vector<std::function<void()>> jobs;
    Host manual;
    auto& slow =
        manual.add<ResourceManager>(ResourceOptions{.executor = [&](auto job) { jobs.push_back(std::move(job)); }});
    auto& cast = manual.add<EntityManager>();
    slow.mount(std::make_unique<MemoryMount>(files)).value();
    cast.add_group("cast").value();
    std::vector<ShowOutcome> heard;
    const auto listening =
        manual.add<EventBus>().subscribe<ShowEnded>([&](const ShowEnded& e) { heard.push_back(e.outcome); });

    ASSERT_TRUE(cast.spawner<Actor>("cast", "a.bin").show({.id = 7}, "a"));
    ASSERT_TRUE(cast.hide(cast.find(7)));
    ASSERT_TRUE(cast.spawner<Actor>("cast", "b.bin").show({.id = 7}, "b"));
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
        (*job)();
        manual.tick(1ms);
    }
    EXPECT_EQ(heard, (std::vector{cancelled, shown}));
    EXPECT_EQ(hooks(), "create, show b, ");
    EXPECT_EQ(cast.get(cast.find(7))->asset().name(), Name("b.bin"));
    EXPECT_FALSE(slow.find_any("a.bin"));
}

TEST_P(Entities, HideAllHidesEachOnceEvenFromAHideHook) {
    for (const bool from_hook : {false, true}) {
        const EntityHandle e = show("e");
        show("f");
        hooks();
        if (from_hook) stage.cues["hide e"] = [&](Entity&) { entities.hide_all(); };
        ASSERT_TRUE(entities.hide(e));
        if (!from_hook) entities.hide_all();
        EXPECT_EQ(hooks(), "hide e, hide f, ");
        EXPECT_EQ(entities.count(), 0U);
        EXPECT_EQ(actors.stats().idle, 2U);
    }
}

TEST_P(Entities, InstanceIsNotReusedWhileOneOfItsHooksRuns) {
    const auto movers = entities.spawner<Mover>("cast");
    for (const std::string hook : {"show a", "update a", "hide a"}) {
        stage.cues[hook] = [&](Entity& self) {
            self.hide();
            EXPECT_FALSE(entities.alive(self.handle()));
            pools.collect();
            EXPECT_NE(entities.get(movers.show({}, "b").value()), &self);
        };
        const EntityHandle first = movers.show({}, "a").value();
        tick();
        if (entities.alive(first)) entities.hide(first).value();
        EXPECT_EQ(movers.stats().idle, 1U) << hook;
        entities.hide_all();
    }
    EXPECT_TRUE(stage.cues.empty());
}

TEST_P(Entities, UpdateSkipsThoseHiddenOrShownDuringThePass) {
    const auto movers = entities.spawner<Mover>("cast");
    ASSERT_TRUE(movers.show({}, "a"));
    const EntityHandle b = movers.show({}, "b").value();
    ASSERT_TRUE(movers.show({}, "c"));
    stage.cues["update a"] = [&](Entity&) { ASSERT_TRUE(entities.hide(b) && movers.show({}, "d")); };
    hooks();
    tick();
    EXPECT_EQ(hooks(), "update a, hide b, show d, update c, ");
    tick();
    EXPECT_EQ(hooks(), "update a, update d, update c, ");
}

TEST_P(Entities, ForEachIsSafeWhileEntitiesComeAndGo) {
    std::vector<EntityHandle> all(200);
    for (EntityHandle& each : all) each = show("x");
    ASSERT_TRUE(entities.spawner<Entity>("cast").show());
    std::size_t visits = 0;
    entities.for_each<Actor>("cast", [&](Actor& actor) {
        EXPECT_EQ(actor.handle(), all[2 * visits]);
        ASSERT_TRUE(entities.hide(all[2 * visits++ + 1]));
        actor.hide(HideMode::discard);
        show("new");
    });
    EXPECT_EQ(visits, 100U);
    entities.for_each([&](Entity&) { ++visits; });
    EXPECT_EQ(visits, 201U);
}

TEST_P(Entities, TicksAloneFreeInstanceThenAssetThenBundle) {
    const auto spawner = entities.spawner<Actor>("cast", "a.bin");
    ASSERT_TRUE(entities.hide(spawner.show_now().value()));
    const auto alive = [&] {
        return std::tuple(spawner.stats().total, resources.asset_pool().size(), resources.bundle_pool().size());
    };
    host.tick(59s);
    EXPECT_EQ(alive(), std::tuple(1U, 1U, 1U));
    for (const auto& expected : {std::tuple(0U, 1U, 1U), std::tuple(0U, 0U, 1U), std::tuple(0U, 0U, 0U)}) {
        host.tick(61s);
        EXPECT_EQ(alive(), expected);
    }
}

TEST_P(Entities, HideCanDiscardTheInstanceOrTheAssetToo) {
    const auto spawner = entities.spawner<Actor>("cast", "a.bin");
    ASSERT_TRUE(entities.hide(spawner.show_now().value(), HideMode::discard));
    EXPECT_EQ(spawner.stats().total, 0U);
    EXPECT_EQ(resources.asset_pool().size(), 1U);
    ASSERT_TRUE(entities.hide(spawner.show_now().value(), HideMode::discard_with_asset));
    EXPECT_EQ(resources.asset_pool().size() + resources.bundle_pool().size(), 0U);
}

TEST_P(Entities, NodesThatTheEngineDestroysAreDroppedOnce) {
    const EntityHandle idle = show("a");
    const EntityHandle live = show("b");
    const NodeId idle_node = entities.get(idle)->node();
    ASSERT_TRUE(entities.hide(idle));
    hooks();
    world->kill(idle_node);
    world->kill(entities.get(live)->node());
    EXPECT_EQ(hooks(), "destroy a, hide b, destroy b, ");
    EXPECT_EQ(actors.stats().total, 0U);
}

TEST_P(Entities, PoolNodeThatTheEngineDestroysIsReplaced) {
    const Entity& actor = *entities.get(show("a"));
    entities.hide_all();
    show("b");
    entities.hide_all();
    const NodeId pool_node = world->parent(actor.node());
    show("c");
    world->kill(pool_node);
    EXPECT_FALSE(world->parent(actor.node()));
    entities.hide_all();
    EXPECT_TRUE(world->parent(actor.node()));
}

TEST_P(Entities, ScopeTakesItsEntitiesInstancesAndAssetsAndNothingElse) {
    const auto level_only = entities.spawner<Actor>("cast", "a.bin");
    const auto shared = entities.spawner<Actor>("cast", "b.bin");
    const EntityHandle survivor = shared.show_now().value();
    Scope level = resources.open_scope();
    const EntityHandle loading = entities.spawner<Mover>("cast", "a.bin").show({.scope = level}).value();
    ASSERT_TRUE(entities.hide(level_only.show_now({.scope = level}).value()));
    ASSERT_TRUE(level_only.show({.scope = level}) && shared.show({.scope = level}));
    level.close();
    tick();
    EXPECT_EQ(outcomes(loading), std::vector{cancelled});
    EXPECT_TRUE(entities.alive(survivor));
    EXPECT_EQ(entities.stats().total, 1U);
    EXPECT_EQ(resources.asset_pool().size(), 1U);
    EXPECT_EQ(level_only.show({.scope = level}).error().code(), ErrorCode::closed);
}

TEST_P(Entities, WhyAliveTellsAScopeFromAHandle) {
    const Scope level = resources.open_scope("reef");
    const AnyAsset asset = resources.load_any("a.bin", {.scope = level}).value();
    EXPECT_EQ(pools.why_alive(asset.id()),
              (std::vector<std::string>{"asset a.bin <- scope \"reef\"", "asset a.bin <- 1 handle"}));
}

TEST_P(Entities, ShutdownFromAHookFreesEverythingOnce) {
    const auto spawner = entities.spawner<Actor>("cast", "a.bin");
    const EntityHandle waiting = entities.spawner<Actor>("cast", "b.bin").show().value();
    stage.cues["show a"] = [&](Entity&) { host.shutdown(); };
    stage.cues["destroy a"] = [&](Entity& self) { EXPECT_NE(self.asset<Bytes>(), nullptr); };
    ASSERT_TRUE(spawner.show_now({}, "a"));
    EXPECT_EQ(hooks(), "create, show a, hide a, destroy a, ");
    EXPECT_EQ(outcomes(waiting), std::vector{cancelled});
    EXPECT_EQ(spawner.show().error().code(), ErrorCode::closed);
}

TEST_P(Entities, ShutdownFromOnDestroyWaitsWithTheAsset) {
    stage.cues["destroy a"] = [&](Entity& self) {
        host.shutdown();
        EXPECT_NE(self.asset<Bytes>(), nullptr);
    };
    ASSERT_TRUE(entities.hide(entities.spawner<Actor>("cast", "a.bin").show_now({}, "a").value(), HideMode::discard));
    EXPECT_EQ(resources.asset_pool().size(), 0U);
}

TEST_P(Entities, ShutdownFreesTheGamesLockedObjectBeforeTheInstanceItNeeds) {
    struct Trail final : Object<std::string*> {
        void on_release(ReleaseCause /*cause*/) override { *target() += "trail, "; }
    };
    const ObjectId trail = pools.create<Trail>("trails")->add(Trail::wrap(&stage.log), {.locked = true}).value();
    ASSERT_TRUE(pools.add_dependency(trail, entities.instance(show("a"))));
    host.shutdown();
    EXPECT_EQ(hooks(), "create, show a, hide a, trail, destroy a, ");
}

TEST_P(Entities, OneShotsDoNotCountTowardsTheFloor) {
    entities.add_group("props", {.min_retained = 2, .hard_capacity = 3, .overflow = Overflow::one_shot}).value();
    const auto props = entities.spawner<Actor>("props");
    std::vector<EntityHandle> all(6);
    for (EntityHandle& each : all) each = props.show().value();
    for (std::size_t i = 0; i < 3; ++i) entities.hide(all[i]).value();
    host.tick(100s);
    entities.hide_all();
    EXPECT_EQ(props.stats().total, 2U);
}

TEST_P(Entities, HideInOnCreateDoesNothingHoweverTheAssetArrives) {
    std::unordered_set<EntityHandle> both;
    for (int i = 0; i < 2; ++i) {
        stage.cues["create"] = [](Entity& self) { self.hide(); };
        both.insert(entities.spawner<Actor>("cast", "a.bin").show().value());
        tick();
    }
    EXPECT_EQ(entities.count(), both.size());
}

#if __cpp_exceptions
TEST_P(Entities, HooksThatThrowLeaveTheCountsRight) {
    const auto fail = [](Entity&) { throw std::runtime_error("hook"); };
    stage.cues = {{"create", fail}, {"show a", fail}, {"show b", fail}, {"hide c", fail}, {"hide e", fail}};
    for (const char* const label : {"", "a", "b"}) EXPECT_THROW(show(label), std::runtime_error);
    EXPECT_THROW(entities.hide(show("c")).value(), std::runtime_error);
    const EntityHandle parent = show("d");
    show("e", {.parent = parent});
    EXPECT_THROW(entities.hide(parent).value(), std::runtime_error);
    EXPECT_EQ(entities.count() + entities.loading_count() + actors.stats().active, 0U);
    EXPECT_EQ(actors.stats().idle, 2U);
}
#endif

}  // namespace
}  // namespace ebb::test
