#include <array>
#include <set>

#include "profiles/stage.hpp"

namespace ebb::test {
namespace {

struct Enemy : Family<Enemy> {};
struct Boss : Family<Boss, Enemy> {};
struct Dragon final : Boss {};

struct Tagged {
    virtual ~Tagged() = default;
    int tag = 7;
};
/// Its Entity is not at its start.
struct alignas(256) Orc final : Tagged, Enemy {};

struct Pickup : Entity {};
struct Coin final : Pickup {};

template <class T>
constexpr bool can_get = requires(EntityManager& entities) { entities.get<T>({}); };
template <class T>
constexpr bool can_visit = requires(EntityManager& entities, void (*visit)(T&)) { entities.for_each<T>(visit); };

static_assert(can_get<Entity> && can_get<Enemy> && can_get<Boss> && can_get<Coin> && can_visit<const Enemy>);
#ifndef __cpp_rtti
static_assert(!can_get<Pickup> && !can_visit<Pickup>);
#endif

class Queries : public testing::TestWithParam<GroupOrder>, protected Stage {
protected:
    Queries() { entities.add_group("all", {}, unlimited, GetParam()).value(); }

    template <class T>
    EntityHandle one() {
        return entities.spawner<T>("all").show().value();
    }
    template <class T>
    int visits() {
        int count = 0;
        entities.for_each<T>("all", [&](T& /*each*/) { ++count; });
        return count;
    }
};

TEST_P(Queries, ReachTheSubclassesOfAFamily) {
    const std::array all{one<Enemy>(), one<Boss>(), one<Dragon>(), one<Orc>(), one<Coin>()};
    EXPECT_EQ(visits<Entity>(), 5);
    EXPECT_EQ(visits<Enemy>(), 4);
    EXPECT_EQ(visits<const Boss>(), 2);
    EXPECT_EQ(visits<Dragon>(), 1);
    EXPECT_EQ(entities.get<Enemy>(all[2]), entities.get<Dragon>(all[2]));
    EXPECT_NE(entities.get<Boss>(all[2]), nullptr);
    EXPECT_EQ(entities.get<Boss>(all[0]), nullptr);
    EXPECT_EQ(entities.get<Enemy>(all[4]), nullptr);
}

#ifdef __cpp_rtti
TEST_P(Queries, ReachAnySubclassWithRtti) {
    const EntityHandle coin = one<Coin>();
    const EntityHandle enemy = one<Enemy>();
    one<Pickup>();
    EXPECT_EQ(visits<Pickup>(), 2);
    EXPECT_EQ(entities.get<Pickup>(coin), entities.get<Coin>(coin));
    EXPECT_EQ(entities.get<Pickup>(enemy), nullptr);
}
#endif

TEST_P(Queries, FindEntitiesThatAreOverAlignedAndNotFirstInTheirType) {
    std::set<const Orc*> orcs;
    for (int i = 0; i < 700; ++i) orcs.insert(entities.get<Orc>(one<Orc>()));
    entities.for_each<Orc>([&](Orc& orc) {
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&orc) % 256, 0U);
        EXPECT_EQ(orc.tag, 7);
        EXPECT_EQ(entities.get<Orc>(orc.handle()), &orc);
        orcs.erase(&orc);
    });
    EXPECT_TRUE(orcs.empty());
}

TEST_P(Queries, AnInnerPassSeesWhatTheOuterOneLeavesOut) {
    const auto coins = entities.spawner<Coin>("all");
    std::vector<EntityHandle> all = show(coins, 300);
    int outer = 0;
    entities.for_each([&](Entity& /*each*/) {
        if (outer++ != 0) return;
        // The new ones take the places of the last.
        for (std::size_t i = 200; i < 300; ++i) hide(all[i]);
        show(coins, 150);
        EXPECT_EQ(visits<Coin>(), 350);
    });
    EXPECT_EQ(outer, 200);
    EXPECT_EQ(visits<Coin>(), 350);
}

TEST_P(Queries, AVisitorMayDiscardEverythingAndTick) {
    const std::vector<EntityHandle> all = show(entities.spawner<Coin>("all"), 3000);
    int visited = 0;
    entities.for_each([&](Entity& current) {
        ++visited;
        for (const EntityHandle each : all) hide(each, HideMode::discard);
        run(3, 10s);
        EXPECT_EQ(current.state(), InstanceState::inactive);
    });
    EXPECT_EQ(visited, 1);
    EXPECT_EQ(entities.stats().total, 0U);
}

INSTANTIATE_TEST_SUITE_P(In, Queries, testing::Values(GroupOrder::memory, GroupOrder::showing),
                         [](const auto& test) { return test.param == GroupOrder::memory ? "Memory" : "Showing"; });

}  // namespace
}  // namespace ebb::test
