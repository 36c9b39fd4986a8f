#include <ebb/node_tree.hpp>

#include <numbers>

#include "entity/entity_fixture.hpp"

namespace ebb::test {
namespace {

testing::AssertionResult near(Vec3 found, Vec3 wanted) {
    if (dot(found - wanted, found - wanted) < 1e-6F) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it is " << found.x << ", " << found.y << ", " << found.z;
}

Vec3 point(const Transform& frame, Vec3 local) { return frame.position + frame.rotation * (frame.scale * local); }

TEST_P(Entities, AChildKeepsItsOwnScaleFromParentToParent) {
    const Vec3 own{0.5F, 0.5F, 0.5F};
    const EntityHandle child = show("", {.scale = own});
    const EntityHandle giant = show("", {.scale = {-4, 4, 4}});
    const EntityHandle dwarf = show("");
    for (int round = 0; round < 2; ++round) {
        ASSERT_TRUE(entities.attach(child, giant, "hand", {.position = {1, 0, 0}}));
        EXPECT_EQ(entities.world_transform(child)->scale, (Vec3{-2, 2, 2}));
        ASSERT_TRUE(entities.detach(child));
        EXPECT_EQ(entities.world_transform(child)->scale, (Vec3{-2, 2, 2}));
    }
    ASSERT_TRUE(entities.attach(child, giant) && entities.attach(child, dwarf));
    EXPECT_EQ(entities.world_transform(child)->scale, own);
    ASSERT_TRUE(entities.attach(child, dwarf, {}, {.scale = {3, 3, 3}}));
    EXPECT_EQ(entities.world_transform(child)->scale, (Vec3{3, 3, 3}));

    const EntityHandle late = entities.spawner<Actor>("cast", "a.bin").show({.scale = own}).value();
    ASSERT_TRUE(entities.attach(late, giant) && entities.attach(late, dwarf));
    tick();
    EXPECT_EQ(entities.world_transform(late)->scale, own);
}

TEST_P(Entities, APoseUnderAnyMirrorMapsPointsAsItsChainDoes) {
    const Transform local{{1, 2, 3}, Quat::around({0.6F, 0, 0.8F}, 0.7F) * Quat::around({0, 1, 0}, 0.4F), {1, -1, 1}};
    for (unsigned axes = 0; axes < 8; ++axes) {
        const auto sign = [axes](unsigned bit) { return (axes & bit) != 0 ? -2.0F : 2.0F; };
        const Transform above{{5, 0, 0}, Quat::around({0, 0, 1}, 1.1F), {sign(1), sign(2), sign(4)}};
        const EntityHandle parent = show("", {above.position, above.rotation, above.scale});
        const EntityHandle child = show("", {local.position, local.rotation, local.scale, parent});
        const Vec3 tip{1, 0.5F, -2};
        EXPECT_TRUE(near(point(*entities.world_transform(child), tip), point(above, point(local, tip)))) << axes;
        ASSERT_TRUE(entities.detach(child));
        EXPECT_TRUE(near(point(*entities.world_transform(child), tip), point(above, point(local, tip)))) << axes;
    }
}

TEST_P(Entities, WhicheverOfAChainLoadsTheLastIsInItsPlaceAndStaysThereWhenDetached) {
    const Quat quarter = Quat::around({0, 0, 1}, std::numbers::pi_v<float> / 2);
    for (unsigned loading = 0; loading < 16; ++loading) {
        for (std::size_t cut = 1; cut < 4; ++cut) {
            std::vector<EntityHandle> chain;
            for (unsigned i = 0; i < 4; ++i) {
                const auto spawner = entities.spawner<Actor>("cast", (loading >> i & 1U) != 0 ? "a.bin" : "");
                chain.push_back(
                    spawner.show({{1, 0, 0}, quarter, {2, 2, 2}, i != 0 ? chain.back() : EntityHandle()}).value());
            }
            const Vec3 wanted{-3, -6, 0};
            if (const Entity* const last = entities.get(chain[3])) {
                EXPECT_TRUE(near(last->world_transform().position, wanted)) << loading;
                EXPECT_TRUE(near(world->engine().world_transform(last->node()).position, wanted)) << loading;
                EXPECT_EQ(last->position(), (Vec3{1, 0, 0}));
            }
            ASSERT_TRUE(entities.detach(chain[cut]));
            tick();
            EXPECT_TRUE(near(entities.world_transform(chain[3])->position, wanted)) << loading << " " << cut;
            entities.hide_all();
            pools.collect();
        }
    }
}

TEST_P(Entities, ALoadingChildIsDroppedFromWhereItsSocketIs) {
    const EntityHandle parent = show("", {.position = {7, 0, 0}});
    const EntityHandle child =
        entities.spawner<Actor>("cast", "a.bin").show({.parent = parent, .socket = "hand"}).value();
    ASSERT_TRUE(entities.detach(child));
    tick();
    EXPECT_EQ(entities.world_transform(child)->position, (Vec3{7, 1, 0}));
}

TEST_P(Entities, AChildMovesWithAndAgainstAParentThatLoads) {
    const EntityHandle top = show("", {.position = {10, 0, 0}});
    const EntityHandle middle =
        entities.spawner<Actor>("cast", "a.bin").show({.position = {1, 0, 0}, .parent = top}).value();
    const EntityHandle low = show("");
    ASSERT_TRUE(entities.attach(low, middle, "hand", {.position = {0, 0, 1}}));
    ASSERT_TRUE(entities.hide_beyond(low, 0.5F));
    entities.get(low)->translate({0, 0, 1});
    entities.get(top)->translate({10, 0, 0});
    EXPECT_EQ(entities.world_transform(low)->position, (Vec3{21, 0, 2}));
    entities.get(low)->place({.position = {0, 0, 3}});
    EXPECT_EQ(world->engine().world_transform(entities.get(low)->node()).position, (Vec3{21, 0, 3}));
    tick();
    ASSERT_TRUE(entities.alive(low));
    EXPECT_EQ(entities.get(low)->position(), (Vec3{0, 0, 3}));
    EXPECT_EQ(entities.world_transform(low)->position, (Vec3{21, 1, 3}));
}

TEST_P(Entities, AHideHookFindsItsPlaceUnderAParentThatNeverCame) {
    const EntityHandle top = show("");
    const EntityHandle middle =
        entities.spawner<Actor>("cast", "a.bin").show({.position = {1, 0, 0}, .parent = top}).value();
    show("low", {.position = {1, 0, 0}, .parent = middle});
    entities.get(top)->set_position({50, 0, 0});
    Vec3 last;
    stage.cues["hide low"] = [&](Entity& self) { last = self.world_transform().position; };
    ASSERT_TRUE(entities.hide(top));
    EXPECT_EQ(last, (Vec3{52, 0, 0}));
    for (int i = 0; i < 2; ++i) EXPECT_EQ(entities.world_transform(show(""))->position, Vec3());
}

TEST(NodeTrees, ACycleIsRefusedAtAnyDepth) {
    const DiagnosticsLog log;
    for (const std::size_t depth : {1, 2, 200}) {
        NodeTree tree;
        std::vector<NodeId> chain{tree.create_pool_node({})};
        while (chain.size() < depth) {
            chain.push_back(tree.create_pool_node({}));
            tree.set_parent(chain.back(), chain[chain.size() - 2], {});
        }
        tree.set_parent(chain.front(), chain.back(), {});
        tree.park(chain.front(), chain.back());
        EXPECT_FALSE(tree.parent(chain.front()));
        if (depth == 1) continue;
        tree.set_parent(chain[1], {}, {});
        tree.set_parent(chain.front(), chain.back(), {});
        EXPECT_EQ(tree.parent(chain.front()), chain.back());
    }
    EXPECT_EQ(log.count(ErrorCode::cycle), 6);
}

TEST(NodeTrees, ManySocketsAreMovedAndRestoredLikeFew) {
    NodeTree tree;
    const NodeId node = tree.create_pool_node({});
    const auto define = [&](int count, float y) {
        for (int i = 0; i < count; ++i) tree.define_socket(node, std::to_string(i), {{static_cast<float>(i), y, 0}});
    };
    define(20, 1);
    tree.snapshot(node);
    define(30, 2);
    EXPECT_EQ(tree.socket_transform(node, "25").position, (Vec3{25, 2, 0}));
    tree.restore(node);
    EXPECT_FALSE(tree.has_socket(node, "25"));
    for (const int i : {3, 15})
        EXPECT_EQ(tree.socket_transform(node, std::to_string(i)).position, (Vec3{static_cast<float>(i), 1, 0}));
}

TEST_P(Entities, OptionsThatComeAfterAnotherModuleAddedTheManagerHold) {
    NodeTree late;
    NodeTree too_late;
    Host other;
    auto& manager = other.add<EntityManager>();
    manager.add_group("cast").value();
    const auto spawner = manager.spawner<Entity>("cast");
    other.add<EntityManager>(EntityOptions{.engine = &late, .warmup_budget = {.count = 2}});
    spawner.warm_up(5);
    other.tick({});
    EXPECT_EQ(late.size(), 3U);
    EXPECT_EQ(diagnostics.text(), "");

    Host busy;
    busy.add<EntityManager>().add_group("cast").value();
    ASSERT_TRUE(busy.add<EntityManager>().spawner<Entity>("cast").show());
    EXPECT_NE(&busy.add<EntityManager>(EntityOptions{.engine = &too_late}).engine(), &too_late);
    EXPECT_EQ(diagnostics.size(), 1);
}

struct Small final : Entity {
    void on_create() override { set_scale({0.25F, 0.25F, 0.25F}); }
};

TEST_P(Entities, AChildThatIsDetachedWhileItLoadsKeepsTheScaleOfItsCreation) {
    const EntityHandle giant = show("", {.scale = {2, 2, 2}});
    const EntityHandle child = entities.spawner<Small>("cast", "a.bin").show({.parent = giant}).value();
    ASSERT_TRUE(entities.detach(child));
    tick();
    EXPECT_EQ(entities.world_transform(child)->scale, (Vec3{0.5F, 0.5F, 0.5F}));
    ASSERT_TRUE(entities.attach(child, show("")));
    EXPECT_EQ(entities.world_transform(child)->scale, (Vec3{0.25F, 0.25F, 0.25F}));
}

struct SelfPlacing final : Entity {
    void on_reset(const SpawnContext& context) override { set_position(context.position); }
};

TEST_P(Entities, AScaleThatAttachingGaveEndsWithTheUseThoughTheTypePlacesItself) {
    entities.add_group("own", {.reset = Reset::custom}).value();
    const auto spawner = entities.spawner<SelfPlacing>("own");
    const EntityHandle giant = show("", {.scale = {-4, 4, 4}});
    for (const bool by_offset : {false, true}) {
        const EntityHandle child = spawner.show({.parent = giant}).value();
        ASSERT_TRUE(by_offset ? entities.attach(child, giant, {}, {.scale = {3, 3, 3}}) : entities.detach(child));
        ASSERT_TRUE(entities.hide(child));
        const EntityHandle next = spawner.show().value();
        EXPECT_EQ(entities.world_transform(next)->scale, (Vec3{1, 1, 1})) << by_offset;
        ASSERT_TRUE(entities.hide(next));
    }
}

#if __cpp_exceptions
TEST_P(Entities, ChildrenJoinTheirParentThoughTheReportOfAMissingSocketThrows) {
    const EntityHandle parent = entities.spawner<Actor>("cast", "a.bin").show().value();
    std::vector<EntityHandle> children;
    while (children.size() < 3) children.push_back(show("", {.parent = parent, .socket = "tail"}));
    const DiagnosticsHandler usual = set_diagnostics_handler([](const Diagnostic& diagnostic) {
        if (diagnostic.code == ErrorCode::not_found) throw std::runtime_error("strict");
    });
    EXPECT_THROW(tick(), std::runtime_error);
    EXPECT_NO_THROW(tick());
    set_diagnostics_handler(usual);
    for (const EntityHandle child : children)
        EXPECT_EQ(world->parent(entities.get(child)->node()), entities.get(parent)->node());
}
#endif

}  // namespace
}  // namespace ebb::test
