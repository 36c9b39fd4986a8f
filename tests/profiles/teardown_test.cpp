#include <cmath>
#include <thread>

#include "profiles/stage.hpp"

namespace ebb::test {
namespace {

TEST(Teardown, AnEngineMayBeDestroyedBeforeItsHost) {
    const DiagnosticsLog log;
    Host host;
    auto engine = std::make_unique<NodeTree>();
    auto& entities = host.add<EntityManager>(EntityOptions{.engine = engine.get()});
    entities.add_group("all").value();
    const auto probes = entities.spawner<Probe>("all");
    const Entity& shown = *entities.get(probes.show({.position = {1, 2, 3}}).value());
    engine.reset();
    EXPECT_FALSE(shown.node());
    EXPECT_EQ(shown.world_transform().position, (Vec3{1, 2, 3}));
    EXPECT_EQ(outcome(probes.show()), "closed");
    take_calls();
    host.shutdown();
    EXPECT_EQ(take_calls(), "on_hide on_destroy");
}

TEST(Teardown, AHostMayBeDestroyedOnAnotherThread) {
    auto stage = std::make_unique<Stage>();
    const auto probes = stage->pool({}, "ships/red.bin");
    stage->show(probes, 3);
    std::thread([&] { stage.reset(); }).join();
    EXPECT_EQ(times("on_destroy"), 3);
    EXPECT_FALSE(probes);
}

using Endings = StageTest;

TEST_F(Endings, AShutdownFromAVisitorWaitsForThePassAndEndsWarmUps) {
    const auto probes = pool({});
    show(probes, 3);
    probes.warm_up(10);
    std::vector<WarmupFinished> heard;
    const Subscription listener =
        host.add<EventBus>().subscribe<WarmupFinished>([&](const auto& event) { heard.push_back(event); });
    entities.for_each([&](Entity& /*each*/) {
        host.shutdown();
        EXPECT_EQ(entities.count(), 3U);
    });
    EXPECT_EQ(times("on_destroy"), 3);
    ASSERT_EQ(heard.size(), 1U);
    EXPECT_TRUE(heard[0].cancelled);
}

TEST_F(Endings, AShowOrAWarmUpWhoseLoadIsRefusedFails) {
    struct Meddler {
        std::function<void()> meddle;
        [[nodiscard]] int decode(const AssetFile& /*file*/) const { return meddle(), 0; }
    };
    const auto ships = pool({}, "ships/red.bin");
    EntityHandle ship;
    WarmupTicket warming;
    content.add("a.odd", {}).value();
    resources.add_loader({".odd"}, Meddler{[&] { ship = ships.show().value(), warming = ships.warm_up(2); }}).value();
    resources.load<int>("a.odd").value();
    run(1);
    EXPECT_TRUE(ship && !entities.alive(ship));
    EXPECT_EQ(warming.progress().failed, 2U);
    EXPECT_EQ(ships.stats().total, 0U);
}

TEST_F(Endings, ACancelledWarmUpEndsInTheNextTickThoughAnotherHasTheBudget) {
    const auto first = pool<Plain>({});
    const auto second = pool<Plain>({});
    first.warm_up(10'000);
    const WarmupTicket cancelled = second.warm_up(5);
    cancelled.cancel();
    run(1);
    EXPECT_TRUE(cancelled.progress().finished());
    EXPECT_EQ(second.stats().total, 0U);
}

TEST_F(Endings, APositionThatIsNotANumberIsOutOfRange) {
    const EntityHandle shot = pool({}).show().value();
    entities.hide_beyond(shot, 100).value();
    entities.get(shot)->set_position({std::nanf(""), 0, 0});
    run(1);
    EXPECT_FALSE(entities.alive(shot));
}

TEST_F(Endings, AnInstanceFollowsTheScopeOfItsLatestUse) {
    const auto probes = pool({});
    Scope first = resources.open_scope();
    Scope second = resources.open_scope();
    fill(probes, 1);
    for (const ScopeId scope : {first.id(), second.id(), first.id()}) hide(probes.show({.scope = scope}).value());
    const EntityHandle last = probes.show({.scope = second}).value();
    first.close();
    EXPECT_TRUE(entities.alive(last));
    hide(last);
    const EntityHandle unscoped = probes.show().value();
    second.close();
    EXPECT_TRUE(entities.alive(unscoped));
    EXPECT_EQ(probes.stats().creations, 1U);
}

TEST_F(Endings, APoolIsNotRetiredUnderAShowWhoseReportDropsItsSpawner) {
    entities.add_group("full", {.overflow = Overflow::expand}, 0).value();
    auto probes = entities.spawner<Probe>("full");
    set_diagnostics_handler([&](const Diagnostic& /*heard*/) {
        probes = {};
        run(1);
    });
    EXPECT_TRUE(probes.show());
    host.shutdown();
    EXPECT_EQ(times("on_destroy"), 1);
}

TEST(SharedPoolNode, IsDestroyedOnceAndReplacedForEveryPool) {
    struct OneRoot final : NodeTree {
        NodeId create_pool_node(Name pool) override {
            return contains(root) ? root : root = NodeTree::create_pool_node(pool);
        }
        NodeId root;
    } tree;
    Host host;
    auto& entities = host.add<EntityManager>(EntityOptions{.engine = &tree});
    entities.add_group("all").value();
    const auto plain = entities.spawner<Plain>("all");
    const auto probes = entities.spawner<Probe>("all");
    EXPECT_TRUE(entities.spawner<Entity>("all"));
    host.tick(1ms);
    ASSERT_TRUE(tree.contains(tree.root));
    tree.kill(tree.root);
    ASSERT_TRUE(plain.show() && probes.show());
    entities.hide_all();
    EXPECT_EQ(tree.children(tree.root).size(), 2U);
    host.shutdown();
    EXPECT_EQ(tree.size(), 0U);
}

#if __cpp_exceptions
struct Grumpy final : Entity {
    void on_child_attached(Entity& /*child*/, Name /*socket*/) override { throw std::runtime_error("attached"); }
    void on_hide() override { throw std::runtime_error("hidden"); }
};

TEST_F(Endings, AShowThatThrowsLeavesNoEntityWhoseverHookItWas) {
    const auto single = pool<Grumpy>({.hard_capacity = 1, .overflow = Overflow::recycle_oldest_active});
    const EntityHandle parent = single.show().value();
    EXPECT_THROW(static_cast<void>(pool({}).show({.parent = parent})), std::runtime_error);
    EXPECT_EQ(entities.count(), 1U);
    EXPECT_THROW(static_cast<void>(single.show()), std::runtime_error);
    EXPECT_EQ(entities.count(), 0U);
    EXPECT_EQ(single.stats().idle, 1U);
}

TEST_F(Endings, AHideThatDestroysPassesOnTheException) {
    struct Fragile final : Entity {
        void on_destroy() override { throw std::runtime_error("destroyed"); }
    };
    const auto fragile = pool<Fragile>({});
    const EntityHandle shown = fragile.show().value();
    fragile.pool().configure({.capacity = 0}).value();
    EXPECT_THROW(hide(shown), std::runtime_error);
}

TEST_F(Endings, ATickPassesOnItsFirstException) {
    struct Late final : Module {
        void update(const Tick& /*tick*/) override { throw std::logic_error("late"); }
    };
    host.add<Late>();
    entities.hide_after(pool<Grumpy>({}).show().value(), 0s).value();
    EXPECT_THROW(run(1), std::runtime_error);
}
#endif

TEST(Detaching, NoUserCodeSeesAChildThatOnlyTheEngineStillHasUnderItsParent) {
    struct Meddler final : NodeTree {
        [[nodiscard]] Transform world_transform(NodeId node) const override {
            const Transform world = NodeTree::world_transform(node);
            if (meddle) std::exchange(meddle, nullptr)();
            return world;
        }
        mutable std::function<void()> meddle;
    };
    const DiagnosticsLog log;
    Meddler engine;
    Host host;
    auto& entities = host.add<EntityManager>(EntityOptions{.engine = &engine});
    entities.add_group("all").value();
    const auto parts = entities.spawner<Plain>("all");
    const EntityHandle hull = parts.show({.position = {1, 0, 0}}).value();
    const EntityHandle gun = parts.show({.position = {0, 2, 0}, .parent = hull}).value();
    std::string reversed;
    engine.meddle = [&] { reversed = outcome(entities.attach(hull, gun)); };
    ASSERT_TRUE(entities.detach(gun));
    EXPECT_EQ(reversed, "cycle");
    EXPECT_FALSE(engine.parent(entities.get(gun)->node()));
    EXPECT_EQ(entities.get(gun)->position(), (Vec3{1, 2, 0}));
}

TEST(OwnTree, ChildrenAreWhereTheTreeSaysEvenIfTheGameMovesTheirNodes) {
    Host host;
    auto& entities = host.add<EntityManager>();
    entities.add_group("all").value();
    const auto parts = entities.spawner<Plain>("all");
    const EntityHandle hull =
        parts.show({.position = {1, 0, 0}, .rotation = Quat::around({0, 0, 1}, 1), .scale = {2, 2, 2}}).value();
    const EntityHandle turret = parts.show({.position = {0, 3, 0}, .parent = hull}).value();
    const Entity& gun = *entities.get(parts.show({.position = {0, 0, 5}, .parent = turret}).value());
    const Transform by_entities = gun.world_transform();
    EXPECT_EQ(by_entities.position.z, 10);
    EXPECT_EQ(entities.engine().world_transform(gun.node()), by_entities);
    entities.engine().set_parent(gun.node(), {}, {});
    EXPECT_EQ(gun.world_transform(), gun.transform());
}

}  // namespace
}  // namespace ebb::test
