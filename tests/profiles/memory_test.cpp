#include <ebb/host_snapshot.hpp>

#include "profiles/stage.hpp"
#include "support/references_in_use.hpp"
#include "support/test_allocator.hpp"

namespace ebb::test {
namespace {

struct Rare final : Entity {};

ReferenceStats stats_of(std::string_view type) {
    for (const ReferenceStats& each : ReferencePool::all_stats()) {
        if (each.type.find("InstanceOf<") != std::string::npos && each.type.find(type) != std::string::npos)
            return each;
    }
    return {};
}

using Memory = StageTest;

TEST_F(Memory, ChunksStartSmallCountAsReferencesAndGoBackWhenEmpty) {
    const auto rare = pool<Rare>({});
    ASSERT_TRUE(rare.show());
    EXPECT_LT(stats_of("Rare").bytes, 1024U);
    show(rare, 9999);
    EXPECT_EQ(stats_of("Rare").in_use, 10'000U);
    EXPECT_LT(stats_of("Rare").bytes, 10'000U * 170);
    entities.hide_all();
    pools.collect();
    EXPECT_LT(stats_of("Rare").bytes, 200'000U);
    run(3, 1s);
    EXPECT_EQ(stats_of("Rare").bytes, 0U);
}

TEST_F(Memory, AShowFailsCleanlyWithoutMemoryForAChunk) {
    const TestAllocator allocator;
    const auto rare = pool<Rare>({});
    show(rare, 4);
    TestAllocator::fail(true);
    EXPECT_EQ(outcome(rare.show()), "out_of_memory");
    TestAllocator::fail(false);
    EXPECT_TRUE(rare.show());
    EXPECT_EQ(rare.stats().total, 5U);
}

TEST_F(Memory, APoolThatEmptiesEveryFrameKeepsItsChunk) {
    const auto rare = pool<Rare>({});
    for (int frame = 0; frame < 200; ++frame) {
        hide(rare.show().value(), HideMode::discard);
        run(1, 20ms);
        ASSERT_GT(stats_of("Rare").bytes, 0U) << frame;
    }
}

TEST_F(Memory, SettingTimersAgainEveryFrameTakesNoMore) {
    const std::vector<EntityHandle> all = show(pool<Plain>({}), 200);
    const auto play = [&](Duration step) {
        for (int frame = 0; frame < 300; ++frame) {
            for (std::size_t i = 0; i < all.size(); ++i) entities.hide_after(all[i], i % 2 == 0 ? 2s : 60s).value();
            host.tick(step);
        }
        return references_in_use();
    };
    const std::uint64_t at_first = play(16ms);
    EXPECT_LE(play(16ms), at_first + 2);
    EXPECT_LE(play(0ms), at_first + 2);
}

TEST_F(Memory, AnOrderedGroupShrinksRoundItsSurvivors) {
    entities.add_group("ordered", {}, unlimited, GroupOrder::showing).value();
    const std::vector<EntityHandle> all = show(entities.spawner<Plain>("ordered"), 6400);
    const std::uint64_t full = references_in_use();
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (i % 64 != 9) hide(all[i]);
    }
    run(1);
    EXPECT_GE(full - references_in_use(), 90U);
    std::size_t next = 9;
    entities.for_each([&](Entity& each) { EXPECT_EQ(each.handle(), all[std::exchange(next, next + 64)]); });
    EXPECT_EQ(next, 6409U);
}

TEST_F(Memory, APoolThatNothingUsesClosesAndLaterGoesOnWithItsCounts) {
    entities.add_group("props").value();
    const auto level = [&] {
        const Scope scope = resources.open_scope();
        ASSERT_TRUE(entities.spawner<Plain>("props", "ships/red.bin").show_now({.scope = scope}));
    };
    const std::size_t others = pools.pools().size();
    level();
    run(1);
    EXPECT_EQ(pools.pools().size(), others);
    EXPECT_EQ(engine.size(), 0U);
    EXPECT_EQ(entities.pools().at(0).pool.stats().peak_active, 1U);
    EXPECT_EQ(take_snapshot(host).pools.back().name, take_snapshot(host).entities.at(0).name);
    level();
    EXPECT_EQ(entities.pools().size(), 1U);
    EXPECT_EQ(entities.stats().acquires, 2U);
}

TEST_F(Memory, APoolStaysOpenForASpawnerOrAReferenceAndClosesAfterThem) {
    auto spawner = pool<Plain>({});
    run(5, 1min);
    std::optional<AnyPool> reference = spawner.pool();
    EXPECT_TRUE(*reference);
    spawner = {};
    run(5, 1min);
    EXPECT_TRUE(*reference);
    reference.reset();
    run(1);
    EXPECT_FALSE(entities.pools().at(0).pool);
}

TEST_F(Memory, NoPresetKeepsAnythingOfAPoolThatNothingWants) {
    for (int kind = 0; kind <= static_cast<int>(Kind::scene_prop); ++kind)
        fill(pool<Plain>(profiles::preset(static_cast<Kind>(kind)), "ships/red.bin"), 3);
    run(20, 1min);
    EXPECT_EQ(entities.stats().total, 0U);
    EXPECT_EQ(engine.size(), 0U);
    EXPECT_FALSE(loaded("ships/red.bin"));
}

TEST_F(Memory, TheMinimumHoldsWhileASpawnerAnEntityALookUpOrARuleWantsThePool) {
    configure("[[rules]]\nasset = 'fx/smoke.bin'\nmin_retained = 3");
    entities.add_group("kept", {.min_retained = 3}).value();
    const auto spawner = [&](Name asset) { return entities.spawner<Plain>("kept", asset); };
    for (const char* const asset : {"", "fx/spark.bin", "fx/smoke.bin", "ships/red.bin"}) fill(spawner(asset), 4);
    auto held = spawner("");
    const EntityHandle shown = spawner("fx/spark.bin").show().value();
    for (int i = 0; i < 20; ++i, run(1, 30s)) fill(spawner("ships/red.bin"), 1);
    EXPECT_EQ(entities.stats().total, 12U);
    held = {};
    hide(shown);
    run(10, 1min);
    EXPECT_EQ(entities.stats().total, 3U);
    EXPECT_TRUE(loaded("fx/smoke.bin"));
}

TEST_F(Memory, HidesWithoutATickOrASubscriberTakeBoundedRoomAndGiveItBack) {
    const auto spawner = pool<Plain>({});
    fill(spawner, 1);
    const std::uint64_t before = references_in_use();
    for (int i = 0; i < 100'000; ++i) hide(spawner.show().value());
    EXPECT_LT(references_in_use() - before, 40U);
    run(1);
    EXPECT_EQ(references_in_use(), before);
}

TEST_F(Memory, AClosedPoolsResidentAssetStillFollowsTheRules) {
    configure("[profiles.kept]\nkeep_asset_resident = true\n[[rules]]\nprofile = 'kept'");
    hide(pool<Plain>({}, "ships/red.bin").show_now().value(), HideMode::discard_with_asset);
    run(3, 10min);
    ASSERT_FALSE(entities.pools().at(0).pool);
    EXPECT_TRUE(loaded("ships/red.bin"));
    configure("");
    run(3, 10min);
    EXPECT_FALSE(loaded("ships/red.bin"));
}

}  // namespace
}  // namespace ebb::test
