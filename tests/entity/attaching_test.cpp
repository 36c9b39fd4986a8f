#include <numbers>

#include "entity/entity_fixture.hpp"

namespace ebb::test {
namespace {

TEST_P(Entities, ChildFollowsItsSocketAndStaysPutWhenDetached) {
    const Quat quarter = Quat::around({0, 0, 1}, std::numbers::pi_v<float> / 2);
    const EntityHandle ship = show("ship", {.position = {10, 0, 0}, .rotation = quarter, .scale = {2, 2, 2}});
    const EntityHandle gun = show("gun");
    hooks();
    EXPECT_EQ(entities.attach(gun, ship, "foot").error().code(), ErrorCode::not_found);
    ASSERT_TRUE(entities.attach(gun, ship, "hand", {.position = {3, 0, 0}}));
    EXPECT_EQ(entities.children(ship), std::vector{gun});
    entities.get(ship)->translate({0, 100, 0});
    ASSERT_TRUE(entities.detach(gun));
    entities.get(ship)->translate({50, 50, 0});
    EXPECT_NEAR(entities.world_transform(gun)->position.x, 8, 1e-4);
    EXPECT_NEAR(entities.world_transform(gun)->position.y, 106, 1e-4);
    EXPECT_FALSE(entities.parent(gun));
    EXPECT_EQ(hooks(), "gain ship, join gun, lose ship, leave gun, ");
}

TEST_P(Entities, HideTakesChildrenFirstAndAllHandlesAreStaleAtOnce) {
    const EntityHandle top = show("top");
    const EntityHandle middle = show("middle", {.position = {1, 0, 0}, .parent = top});
    const EntityHandle low = show("low", {.position = {1, 0, 0}, .parent = middle});
    stage.cues["hide low"] = [&](Entity& self) {
        EXPECT_FALSE(entities.alive(middle) || entities.alive(low));
        EXPECT_EQ(self.world_transform().position.x, 2);
    };
    hooks();
    ASSERT_TRUE(entities.hide(middle));
    EXPECT_EQ(hooks(), "lose middle, leave low, hide low, lose top, leave middle, hide middle, ");
    EXPECT_TRUE(entities.children(top).empty());
}

TEST_P(Entities, CycleIsRefusedAndALongChainHides) {
    const EntityHandle top = show("");
    EntityHandle bottom = show("");
    ASSERT_TRUE(entities.attach(bottom, top));
    EXPECT_EQ(entities.attach(top, bottom).error().code(), ErrorCode::cycle);
    EXPECT_EQ(entities.attach(top, top).error().code(), ErrorCode::cycle);
    struct Link final : Entity {};
    const auto links = entities.spawner<Link>("cast");
    for (int i = 0; i < 100'000; ++i) {
        const EntityHandle next = links.show().value();
        entities.attach(next, bottom, {}, {.position = {1, 0, 0}}).value();
        bottom = next;
    }
    EXPECT_EQ(entities.world_transform(bottom)->position.x, 100'000);
    EXPECT_EQ(entities.attach(top, bottom).error().code(), ErrorCode::cycle);
    ASSERT_TRUE(entities.hide(top));
    EXPECT_EQ(links.stats().idle, 100'000U);
}

TEST_P(Entities, LoadingEntitiesCanBeAttachedAndAttachedTo) {
    const EntityHandle parent =
        entities.spawner<Actor>("cast", "a.bin").show({.position = {5, 0, 0}}, "parent").value();
    const EntityHandle ready = show("ready");
    const EntityHandle late = entities.spawner<Actor>("cast", "b.bin").show({}, "late").value();
    ASSERT_TRUE(entities.attach(ready, parent, "hand") && entities.attach(late, ready, "hand"));
    hooks();
    tick();
    EXPECT_EQ(hooks(), "create, show parent, gain parent, join ready, create, show late, gain ready, join late, ");
    EXPECT_EQ(entities.world_transform(late)->position, (Vec3{5, 2, 0}));
}

TEST_P(Entities, ChildrenGoWithAParentThatFailsToLoad) {
    const EntityHandle parent = entities.spawner<Actor>("cast", "none.bin").show().value();
    const EntityHandle child = show("child", {.parent = parent});
    tick();
    EXPECT_FALSE(entities.alive(child));
    EXPECT_EQ(hooks(), "create, show child, hide child, ");
}

TEST_P(Entities, AttachHooksMayHideEitherSide) {
    const EntityHandle first = show("first");
    const EntityHandle child = show("child", {.parent = first});
    const EntityHandle second = show("second");
    stage.cues["leave child"] = [&](Entity&) { ASSERT_TRUE(entities.hide(second)); };
    EXPECT_EQ(entities.attach(child, second).error().code(), ErrorCode::cancelled);
    stage.cues["gain first"] = [](Entity& self) { self.hide(); };
    ASSERT_TRUE(entities.attach(child, first));
    EXPECT_EQ(entities.count(), 0U);
    EXPECT_EQ(actors.stats().idle, 3U);
}

}  // namespace
}  // namespace ebb::test
