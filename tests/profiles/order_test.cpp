#include <map>
#include <random>
#include <thread>

#include "profiles/stage.hpp"

namespace ebb::test {
namespace {

using Serials = std::vector<std::uint64_t>;

/// What the entities of a host did, in order.
struct Journal final : Module {
    Serials updated;
    Serials hidden;
};

Journal& journal_of(const Entity& entity) { return *entity.host().find<Journal>(); }

template <int kind>
struct Unit final : Entity {
    void on_update(const Tick& /*tick*/) override {
        journal_of(*this).updated.push_back(serial());
        if ((serial() + host().frame()) % 23 == kind) hide();
    }
    void on_hide() override { journal_of(*this).hidden.push_back(serial()); }
};

/// The same calls in every run, but for the tuning of its pools.
class Match {
public:
    Match(const Profile& profile, std::size_t warmed, GroupOrder order = GroupOrder::showing) {
        entities_.add_group("units", profile, unlimited, order).value();
        // The order in which pools are made is tuning too.
        if (warmed != 0) tanks_ = entities_.spawner<Unit<1>>("units");
        scouts_ = entities_.spawner<Unit<0>>("units");
        tanks_ = entities_.spawner<Unit<1>>("units");
        tanks_.warm_up(warmed);
        scouts_.warm_up(warmed / 3);
    }

    void step() {
        for (auto left = random_() % 20; left != 0; --left) {
            const EntityHandle unit = (random_() % 2 == 0 ? scouts_.show() : tanks_.show()).value();
            entities_.hide_after(unit, random_() % 40 * 16ms).value();
        }
        host.tick(16ms);
        entities_.for_each([&](Entity& each) { journal_.updated.push_back(each.serial()); });
    }
    std::pair<Serials, Serials> play(int steps = 200) {
        for (int i = 0; i < steps; ++i) step();
        entities_.hide_all();
        return {journal_.updated, journal_.hidden};
    }

    Host host;

private:
    Journal& journal_ = host.add<Journal>();
    EntityManager& entities_ = host.add<EntityManager>();
    Spawner<Unit<0>> scouts_;
    Spawner<Unit<1>> tanks_;
    std::mt19937 random_{5};
};

TEST(Order, NoTuningChangesAGroupThatKeepsTheOrderOfShowing) {
    const auto untuned = Match({}, 0).play();
    ASSERT_GT(untuned.second.size(), 1000U);
    EXPECT_EQ(Match({}, 500).play(), untuned);
    EXPECT_EQ(Match({.soft_capacity = 4, .idle_trim_delay = 0s, .surplus_trim_delay = 0s}, 30).play(), untuned);
    EXPECT_EQ(Match({.hard_capacity = 9, .overflow = Overflow::one_shot}, 0).play(), untuned);
    EXPECT_NE(Match({}, 500, GroupOrder::memory).play(), Match({}, 0, GroupOrder::memory).play());
}

TEST(Order, MatchesThatMoveBetweenThreadsEqualOneThatStays) {
    const DiagnosticsLog log;
    const auto alone = Match({}, 0).play(40);
    Match first({}, 0);
    Match second({}, 0);
    const auto step_on_a_new_thread = [](Match& match) {
        return std::jthread([&match] {
            match.host.move_to_this_thread().value();
            match.step();
        });
    };
    for (int i = 0; i < 40; ++i) {
        const std::array both{step_on_a_new_thread(first), step_on_a_new_thread(second)};
    }
    EXPECT_EQ(log.size(), 0) << log.text();
    first.host.tick(16ms);
    EXPECT_EQ(log.count(ErrorCode::wrong_thread), 1);
    for (Match* const match : {&first, &second}) {
        match->host.move_to_this_thread().value();
        EXPECT_EQ(match->play(0), alone);
    }
}

using Orders = StageTest;

TEST_F(Orders, AHostDoesNotMoveInsideACall) {
    entities
        .hide_when(pool({}).show().value(),
                   [&](Entity& /*each*/) {
                       std::thread([&] { EXPECT_EQ(outcome(host.move_to_this_thread()), "invalid_state"); }).join();
                       return true;
                   })
        .value();
    run(1);
    EXPECT_EQ(entities.count(), 0U);
}

TEST_F(Orders, SerialsCountTheCallsOfShowEvenThoseThatFail) {
    const auto single = pool({.hard_capacity = 1, .overflow = Overflow::drop_newest});
    EXPECT_EQ(entities.get(single.show().value())->serial(), 1U);
    EXPECT_FALSE(single.show());
    EXPECT_EQ(entities.get(pool({}).show().value())->serial(), 3U);
}

TEST_F(Orders, GroupsTakeTurnsAsTheyWereAddedAndALoadKeepsItsPlace) {
    const Journal& journal = host.add<Journal>();
    entities.add_group("first", {}, unlimited, GroupOrder::showing).value();
    entities.add_group("second").value();
    ASSERT_TRUE(entities.spawner<Unit<20>>("second").show());
    ASSERT_TRUE(entities.spawner<Unit<20>>("first", "ships/red.bin").show());
    ASSERT_TRUE(entities.spawner<Unit<21>>("first").show());
    run(1);
    EXPECT_EQ(journal.updated, (Serials{2, 3, 1}));
}

TEST_F(Orders, TimersFireByTimeAndThenBySerialHoweverLongTheTicksAre) {
    struct Timed final : Entity {
        void on_hide() override { journal_of(*this).hidden.push_back(serial()); }
    };
    Journal& journal = host.add<Journal>();
    const auto timed = pool<Timed>({});
    std::mt19937 random(3);
    const auto span = [&] {
        return static_cast<int>(random() % 12) * std::array<Duration, 5>{1ns, 1ms, 16ms, 1s, 1h}[random() % 5];
    };
    std::vector<EntityHandle> handles{{}};
    std::map<std::uint64_t, Duration> due;
    for (int tick = 0; tick < 600; ++tick) {
        for (int i = 0; i < 30; ++i) {
            if (random() % 2 == 0) handles.push_back(timed.show().value());
            const std::uint64_t serial = handles.size() - 1 - random() % std::min<std::size_t>(handles.size(), 50);
            if (!entities.alive(handles[serial])) continue;
            const Duration delay = random() % 10 == 0 ? never : span();
            entities.hide_after(handles[serial], delay).value();
            due[serial] = after(host.game_time(), delay);
        }
        journal.hidden.clear();
        host.tick(random() % 20 == 0 ? span() : span() % 40ms);
        Serials expected;
        for (const auto& [serial, at] : due) {
            if (at <= host.game_time()) expected.push_back(serial);
        }
        std::ranges::stable_sort(expected, {}, [&](std::uint64_t serial) { return due[serial]; });
        ASSERT_EQ(journal.hidden, expected) << "tick " << tick;
        for (const std::uint64_t serial : expected) due.erase(serial);
    }
    EXPECT_GT(timed.stats().auto_recycles, 3000U);
}

TEST_F(Orders, ATimerThatAHideHookSetsWaitsForTheNextTickEvenInAPause) {
    struct Phoenix final : Entity {
        void on_show(const SpawnContext& /*context*/) { hide_after(0s); }
        void on_hide() override {
            if (auto* const journal = host().find<Journal>()) journal->hidden.push_back(serial());
            static_cast<void>(entities().spawner<Phoenix>(group()).show());
        }
    };
    const auto birds = pool<Phoenix>({});
    ASSERT_TRUE(birds.show());
    run(3, 1s);
    run(2, 0s);
    EXPECT_EQ(birds.stats().auto_recycles, 5U);

    // It still comes before a younger timer of the same time.
    const Journal& journal = host.add<Journal>();
    entities.hide_after(pool<Unit<22>>({}).show().value(), 0s).value();
    run(1, 0s);
    EXPECT_EQ(journal.hidden, (Serials{6, 7}));
}

}  // namespace
}  // namespace ebb::test
