#include "observe/game.hpp"

namespace ebb::test {
namespace {

struct Asking final : Object<std::function<bool()>> {
    [[nodiscard]] bool can_release() const override { return target()(); }
};

/// The chains of the first bundle that has this name.
Names why_bundle(Game& game, const std::string& name) {
    for (const ObjectId bundle : game.resources.bundle_pool().objects()) {
        Names chains = game.pools.why_alive(bundle);
        if (chains.at(0).starts_with("bundle " + name + " <- ")) return chains;
    }
    return {};
}

class WhyAlive : public testing::Test {
protected:
    ObjectId add(Name name) { return things.add(Thing::wrap(0), {.name = name}).value(); }

    DiagnosticsLog log;
    ObjectPoolManager pools;
    ObjectPool<Thing> things = pools.create<Thing>("things", {.mode = SpawnMode::multi}).value();
};

TEST_F(WhyAlive, FollowsABundleUpToIdleInstances) {
    Game game;
    game.entities.add_group("enemies").value();
    const Spawner<Ship> ships = game.entities.spawner<Ship>("enemies", "ship.gltf");
    game.burst(ships, 3);
    ships.pool().set_locked(ships.pool().objects().at(0), true).value();
    const std::string chain = "bundle Textures <- asset hull.png <- asset ship.gltf <- ";
    EXPECT_THAT(why_bundle(game, "Textures"), ElementsAre(chain + "3 idle instances in \"enemies\" (1 locked)"));

    game.pools.collect();
    ships.pool().set_locked(ships.pool().objects().at(0), false).value();
    const EntityHandle ship = ships.show().value();
    EXPECT_THAT(why_bundle(game, "Textures"), ElementsAre(chain + "1 active instance in \"enemies\""));
    EXPECT_THAT(game.pools.why_alive(game.entities.instance(ship)),
                ElementsAre("instance of ship.gltf in \"enemies\" <- its entity"));
}

TEST_F(WhyAlive, NamesABundleThatIsKeptForAnotherOfItsAssets) {
    Game game;
    MemoryMount content;
    content.add("a", {}, {}, "Low").value();
    content.add("b", {}, {"a"}, "High").value();
    content.add("c", {}, {}, "High").value();
    game.resources.mount(std::make_unique<MemoryMount>(content)).value();
    ASSERT_TRUE(game.resources.load_any("b"));
    const AnyAsset held = game.resources.load_any("c").value();
    game.pools.collect();
    EXPECT_THAT(why_bundle(game, "Low"), ElementsAre("bundle Low <- bundle High <- asset c <- 1 handle"));
}

TEST_F(WhyAlive, AndTheShutdownReportNameALeakedHandle) {
    Game game;
    Scope level = game.resources.open_scope();
    const AnyAsset leaked = game.resources.load_any("ship.gltf", {.scope = level}).value();
    ASSERT_TRUE(game.resources.load_any("map.tmx", {.scope = level}));
    level.close();
    EXPECT_THAT(why_bundle(game, "Maps"), IsEmpty());
    EXPECT_THAT(why_bundle(game, "Textures"),
                ElementsAre("bundle Textures <- asset hull.png <- asset ship.gltf <- 1 handle"));
    game.host.shutdown();
    EXPECT_EQ(game.log.count(ErrorCode::leaked), 1);
    EXPECT_EQ(game.log.text(), "still held at shutdown:\n  asset ship.gltf <- 1 handle\n");
}

TEST_F(WhyAlive, GivesALineForEachReason) {
    const ObjectPool<Asking> pool = pools.create<Asking>("net", {.mode = SpawnMode::multi}).value();
    const ObjectId eu = pool.add(Asking::wrap([] { return false; }), {.name = "eu", .locked = true}).value();
    const Lease<Asking> first = pool.spawn("eu");
    const Lease<Asking> second = pool.spawn("eu");
    const std::string start = R"(object "eu" in "net" <- )";
    EXPECT_THAT(pools.why_alive(eu), ElementsAre(start + "2 handles", start + "a lock", start + "its veto"));
}

TEST_F(WhyAlive, SaysWhenNothingKeepsAnObjectAndIsEmptyOnceItIsGone) {
    const ObjectId idle = add("a\nb");
    EXPECT_THAT(pools.why_alive(idle),
                ElementsAre(R"(object "a\x0Ab" in "things" <- nothing: it is idle, and its pool keeps it)"));
    pools.collect();
    EXPECT_THAT(pools.why_alive(idle), IsEmpty());
    EXPECT_EQ(log.text(), "");
}

TEST_F(WhyAlive, StaysShortForDeepAndWideGraphs) {
    const ObjectId root = add("root");
    std::array<ObjectId, 2> below{root, root};
    for (int depth = 0; depth < 20'000; ++depth) {
        const std::array<ObjectId, 2> above{add("left"), add("right")};
        for (const ObjectId user : above) {
            for (const ObjectId used : below) pools.add_dependency(user, used).value();
        }
        below = above;
    }
    EXPECT_THAT(pools.why_alive(root), ElementsAre(HasSubstr("(19969 more)"), HasSubstr("(19969 more)")));
    for (int i = 0; i < 100; ++i) pools.add_dependency(add("user"), root).value();
    EXPECT_EQ(pools.why_alive(root).back(), "and 38 more");
}

TEST_F(WhyAlive, SurvivesAVetoThatReleasesObjects) {
    const ObjectId used = add("used");
    const ObjectPool<Asking> pool = pools.create<Asking>("net").value();
    const ObjectId user = pool.add(Asking::wrap([&] { return !things || pools.destroy(things); })).value();
    pools.add_dependency(user, used).value();
    EXPECT_THAT(pools.why_alive(used), IsEmpty());
    EXPECT_FALSE(used);
}

TEST_F(WhyAlive, AsGraphvizHasEveryObjectAndEdgeWithNamesAsText) {
    const ObjectId used = add("a\"b\\N&lt;\xFF");
    pools.add_dependency(add("user"), used).value();
    const Lease<Thing> lease = things.spawn("user");
    EXPECT_THAT(pools.retention_graph(),
                testing::AllOf(testing::StartsWith("digraph retention {\n"),
                               HasSubstr(R"(n0 [label="object \"a\"b\\N&amp;lt;\\xFF\" in \"things\""];)"),
                               HasSubstr(R"(n1 [label="object \"user\" in \"things\"\nkept by 1 handle"];)"),
                               testing::EndsWith(";\n  n1 -> n0;\n}\n")));
}

TEST(Statistics, CountAndTimeAPoolsUses) {
    Host host;
    const ObjectPool<Thing> pool = host.add<ObjectPoolManager>().create<Thing>("things").value();
    pool.add(Thing::wrap(1), {.bytes = 10}).value();
    host.tick(4s);
    Lease<Thing> first = pool.spawn();
    EXPECT_FALSE(pool.spawn());
    Lease<Thing> second = pool.add_spawned(Thing::wrap(2), {.bytes = 10}).value();
    host.tick(1s);
    first.reset();
    host.tick(2s);
    first = pool.spawn();
    second.reset();
    EXPECT_EQ(pool.release_unused(), 1U);

    const PoolStats stats = pool.stats();
    EXPECT_EQ(std::tuple(stats.total, stats.active, stats.idle, stats.bytes), std::tuple(1U, 1U, 0U, 10U));
    EXPECT_EQ(std::tuple(stats.acquires, stats.releases, stats.hits, stats.misses), std::tuple(3U, 2U, 2U, 1U));
    EXPECT_EQ(std::tuple(stats.peak_active, stats.peak_total), std::tuple(2U, 2U));
    EXPECT_EQ(std::tuple(stats.creations, stats.expansions, stats.destructions), std::tuple(2U, 1U, 1U));
    EXPECT_EQ(stats.mean_lifetime, 2s);
    EXPECT_EQ(stats.mean_idle_time, 3s);
}

TEST(Statistics, TellWarmUpFromUseAndCountOverflowAndTimers) {
    Game game;
    game.entities
        .add_group("effects", {.hard_capacity = 3, .overflow = Overflow::drop_newest, .auto_recycle_delay = 1s})
        .value();
    const Spawner<Ship> sparks = game.entities.spawner<Ship>("effects");
    sparks.warm_up(2);
    game.run(1);
    PoolStats stats = sparks.stats();
    EXPECT_EQ(std::tuple(stats.creations, stats.acquires, stats.releases, stats.peak_active, stats.expansions),
              std::tuple(2U, 0U, 0U, 0U, 0U));
    for (int i = 0; i < 5; ++i) EXPECT_EQ(sparks.show().has_value(), i < 3);
    game.run(1, 1s);
    stats = sparks.stats();
    EXPECT_EQ(std::tuple(stats.hits, stats.misses, stats.expansions, stats.exhaustions, stats.auto_recycles),
              std::tuple(2U, 3U, 1U, 2U, 3U));
    EXPECT_EQ(stats.mean_lifetime, 1s);
}

TEST(Statistics, HaveCostsOnlyOnceSamplingIsOn) {
    Game game;
    game.entities.add_group("enemies").value();
    const Spawner<Ship> ships = game.entities.spawner<Ship>("enemies");
    game.burst(ships, 500);
    EXPECT_EQ(ships.stats().mean_acquire_cost + ships.stats().mean_release_cost, 0ns);
    game.pools.sample_costs(4);
    game.burst(ships, 500);
    EXPECT_GT(ships.stats().mean_acquire_cost, 0ns);
    EXPECT_GT(ships.stats().mean_release_cost, 0ns);
    EXPECT_EQ(ships.stats().acquires, 1000U);
}

}  // namespace
}  // namespace ebb::test
