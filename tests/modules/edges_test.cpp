#include <ebb/detail/pool_seam.hpp>

#include <array>
#include <random>
#include <set>
#include <stdexcept>

#include "modules/pool_fixture.hpp"

namespace ebb::test {
namespace {

using detail::LayerPool;
using Objects = std::vector<ObjectBase*>;

class Edges : public Pools {
protected:
    ObjectBase& node() { return *pool.get(add(pool, ++nodes)); }

    Pool pool = make({.mode = SpawnMode::multi});
    int nodes = 0;
};

TEST_F(Edges, ALayerSeesItsOwnFromBothEnds) {
    ObjectBase& a = node();
    ObjectBase& b = node();
    ObjectBase& c = node();
    LayerPool::link(a, c, true);
    LayerPool::link(b, c, false);
    LayerPool::link(a, b, false);
    ASSERT_TRUE(pools.add_dependency(node().id(), c.id()));
    EXPECT_EQ(LayerPool::used_by(a), (Objects{&c, &b}));
    EXPECT_EQ(LayerPool::users_of(c), (Objects{&a, &b}));
    EXPECT_FALSE(pools.remove_dependency(b.id(), c.id()));
    ASSERT_TRUE(pool.release(a.id()));
    EXPECT_EQ(LayerPool::users_of(c), (Objects{&b}));
    EXPECT_EQ(c.spawn_count(), 0U);
    EXPECT_TRUE(LayerPool::unused(b) && !LayerPool::unused(c));
}

TEST_F(Edges, CopiesHoldSpawnsOfTheirOwn) {
    ObjectBase& from = node();
    ObjectBase& to = node();
    ObjectBase& used = node();
    LayerPool::link(from, used, true);
    ASSERT_TRUE(pools.add_dependency(from.id(), node().id()));
    LayerPool::copy_links(from, to);
    ASSERT_TRUE(pool.release(from.id()));
    EXPECT_EQ(LayerPool::used_by(to), (Objects{&used}));
    EXPECT_EQ(used.spawn_count(), 1U);
}

TEST_F(Edges, GoWithAnObjectThatIsDestroyedUnderItsUser) {
    const Pool doomed = make();
    ObjectBase& user = node();
    LayerPool::link(user, *doomed.get(add(doomed, 0)), false);
    ASSERT_TRUE(pools.destroy(doomed));
    EXPECT_TRUE(LayerPool::used_by(user).empty());
    EXPECT_EQ(pools.collect(), 1U);
}

TEST_F(Edges, ASearchCostsNoMoreThanItsSmallerSide) {
    Objects chain{&node()};
    for (std::size_t i = 0; i < 1000; ++i) {
        chain.push_back(&node());
        LayerPool::link(*chain[i], *chain.back(), false);
    }
    ObjectBase& apart = node();
    LayerPool::link(node(), apart, false);
    LayerPool::link(apart, node(), false);
    EXPECT_FALSE(LayerPool::depends_on(*chain.front(), apart, 4));
    EXPECT_FALSE(LayerPool::depends_on(apart, *chain.back(), 4));
    EXPECT_TRUE(LayerPool::depends_on(*chain.front(), *chain.back()));
    EXPECT_FALSE(LayerPool::depends_on(*chain[600], *chain[400], 0));
}

TEST_F(Edges, ASearchThatCannotTellInTimeSaysYes) {
    std::array<Objects, 2> chains;
    for (Objects& chain : chains) {
        chain.push_back(&node());
        for (std::size_t i = 0; i < 1000; ++i) {
            chain.push_back(&node());
            LayerPool::link(*chain.back(), *chain[i], false);
        }
    }
    EXPECT_TRUE(LayerPool::depends_on(*chains[1].back(), *chains[0].front(), 10));
    // Too far for a link to put in order, which later searches must allow for.
    LayerPool::link(*chains[0].front(), *chains[1].back(), false);
    EXPECT_TRUE(LayerPool::depends_on(*chains[0].back(), *chains[1].front()));
    EXPECT_FALSE(LayerPool::depends_on(*chains[1].back(), *chains[0].front()));
}

TEST_F(Edges, ASearchEndsWhereItsTwoSidesPassEachOther) {
    ObjectBase& ground = node();
    const auto pile_up = [&](ObjectBase& base) -> ObjectBase& {
        ObjectBase* top = &base;
        for (int i = 0; i < 1000; ++i) {
            ObjectBase& next = node();
            LayerPool::link(next, *std::exchange(top, &next), false);
        }
        return *top;
    };
    ObjectBase& early = node();
    LayerPool::link(early, ground, false);
    ObjectBase& first_top = pile_up(ground);
    ObjectBase& second_top = pile_up(early);
    ObjectBase& late = node();
    LayerPool::link(late, first_top, false);
    EXPECT_FALSE(LayerPool::depends_on(late, early, 4));
    ASSERT_TRUE(pools.add_dependency(early.id(), late.id()));
    EXPECT_TRUE(LayerPool::depends_on(second_top, first_top));
    EXPECT_FALSE(LayerPool::depends_on(first_top, second_top, 0));
}

TEST_F(Edges, ExactlyTheCyclesAreRefusedAsEdgesComeAndGo) {
    constexpr std::size_t count = 60;
    std::vector<ObjectId> ids(count);
    for (ObjectId& id : ids) id = node().id();
    std::vector<std::multiset<std::size_t>> needs(count);
    const auto reaches = [&](std::size_t from, std::size_t to) {
        std::set<std::size_t> seen{from};
        for (std::vector<std::size_t> open{from}; !open.empty();) {
            const std::size_t at = open.back();
            open.pop_back();
            std::ranges::copy_if(needs[at], std::back_inserter(open),
                                 [&](auto next) { return seen.insert(next).second; });
        }
        return seen.contains(to);
    };
    std::mt19937 random(1);
    for (int step = 0; step < 20'000; ++step) {
        const std::size_t user = random() % count;
        const std::size_t used = random() % count;
        if (needs[user].size() > random() % 4) {
            ASSERT_TRUE(pools.remove_dependency(ids[user], ids[needs[user].extract(needs[user].begin()).value()]));
            continue;
        }
        const bool allowed = !reaches(used, user);
        ASSERT_EQ(pools.add_dependency(ids[user], ids[used]).has_value(), allowed) << step;
        if (allowed) needs[user].insert(used);
    }
}

TEST_F(Edges, TheOrderHoldsWhereManyCrowdIntoOnePlace) {
    ObjectBase& bottom = node();
    Objects chain{&node()};
    LayerPool::link(*chain.back(), bottom, false);
    for (std::size_t i = 0; i < 3000; ++i) {
        chain.push_back(&node());
        LayerPool::link(*chain.back(), bottom, false);
        LayerPool::link(*chain[i], *chain.back(), false);
    }
    for (std::size_t i = 0; i < 3000; ++i) {
        ASSERT_FALSE(LayerPool::depends_on(*chain[i + 1], *chain[i], 0));
        ASSERT_TRUE(LayerPool::depends_on(*chain[i], *chain[i + 1]));
    }
}

TEST_F(Edges, WhyAliveAsksOnlyTheVetoesOfWhatKeepsTheObject) {
    struct Stranger final : Object<int*> {
        [[nodiscard]] bool can_release() const override { return ++*target() != 0; }
    };
    int questions = 0;
    ASSERT_TRUE(pools.create<Stranger>("strangers")->add(Stranger::wrap(&questions)));
    EXPECT_EQ(pools.why_alive(node().id()).size(), 1U);
    EXPECT_EQ(questions, 0);
}

#if __cpp_exceptions
TEST_F(Edges, ARelinkThatThrowsKeepsTheOldOnes) {
    ObjectBase& user = node();
    ObjectBase& old = node();
    ObjectBase& fresh = node();
    LayerPool::link(user, old, true);
    const auto fail = [&] {
        LayerPool::link(user, fresh, true);
        throw std::runtime_error("half way");
    };
    EXPECT_THROW(LayerPool::relink(user, fail), std::runtime_error);
    EXPECT_EQ(LayerPool::users_of(old), (Objects{&user}));
    EXPECT_TRUE(LayerPool::unused(fresh));
    LayerPool::relink(user, [&] { LayerPool::link(user, fresh, true); });
    EXPECT_EQ(LayerPool::used_by(user), (Objects{&fresh}));
    EXPECT_TRUE(LayerPool::unused(old));
}
#endif

}  // namespace
}  // namespace ebb::test
