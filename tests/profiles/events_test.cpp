#include <thread>

#include "stage.hpp"

namespace ebb::test {
namespace {

/// The manager's own tree, on which shows and hides take their shortest way.
struct LateSubscriber : testing::Test {
    LateSubscriber() {
        entities.add_group("cast").value();
        spawner = entities.spawner<Plain>("cast");
        for (int i = 0; i < 4; ++i) spawner.show().value();
        entities.hide_all();
        host.tick(1ms);
    }

    EntityHandle show(char name, std::uint64_t id = 0) {
        const EntityHandle entity = spawner.show({.id = id}).value();
        names[entity] = name;
        return entity;
    }
    template <class Event>
    Subscription listen(char sign) {
        return bus.subscribe<Event>([this, sign](const Event& event) {
            EXPECT_EQ(event.group, Name("cast"));
            heard += {sign, names[event.entity]};
            if (event.id != 0) heard += std::to_string(event.id);
        });
    }
    std::string tick() {
        host.tick(1ms);
        return std::exchange(heard, {});
    }

    DiagnosticsLog log;
    std::unordered_map<EntityHandle, char> names;
    std::string heard;
    Host host;
    EntityManager& entities = host.add<EntityManager>();
    EventBus& bus = host.add<EventBus>();
    Spawner<Plain> spawner;
};

TEST_F(LateSubscriber, HearsThisTicksShowsAndHidesOnceAndInOrder) {
    const EntityHandle old = show('o');
    tick();
    entities.hide(show('a', 7)).value();
    show('b', 7);
    entities.hide(old).value();
    entities.hide(show('c')).value();
    show('d');
    const auto shows = listen<ShowEnded>('+');
    const auto hides = listen<EntityHidden>('-');
    entities.hide(show('e')).value();
    EXPECT_EQ(tick(), "+a7-a7-o+b7+c-c+d+e-e");
    EXPECT_EQ(tick(), "");
}

TEST_F(LateSubscriber, HearsNothingOfAnEarlierTick) {
    entities.hide(show('a')).value();
    show('b');
    tick();
    const auto shows = listen<ShowEnded>('+');
    const auto hides = listen<EntityHidden>('-');
    EXPECT_EQ(tick(), "");
}

TEST_F(LateSubscriber, HearsAShowBeforeItsHideWhoeverListenedFirst) {
    const auto hides = listen<EntityHidden>('-');
    entities.hide(show('a')).value();
    show('b');
    const auto shows = listen<ShowEnded>('+');
    EXPECT_EQ(tick(), "+a-a+b");
}

TEST_F(LateSubscriber, HearsEachShowOnceThoughItComesAndGoesInEveryTick) {
    for (int i = 0; i < 50; ++i) {
        show('a');
        const auto shows = i % 3 != 0 ? listen<ShowEnded>('+') : Subscription();
        EXPECT_EQ(tick(), i % 3 != 0 ? "+a" : "") << i;
    }
}

TEST_F(LateSubscriber, MayBeAHandlerOrComeAfterOne) {
    Subscription shows;
    const auto joiner = bus.subscribe<int>([&](int) { shows = listen<ShowEnded>('+'); });
    const auto shower = bus.subscribe<char>([&](char name) { show(name); });
    bus.post(1);
    show('a');
    std::string all = tick();
    EXPECT_EQ(all += tick(), "+a");
    shows.reset();
    bus.post('b');
    tick();
    shows = listen<ShowEnded>('+');
    EXPECT_EQ(tick(), "+b");
}

TEST_F(LateSubscriber, HearsAWholeCrowdAndOneWhosePoolIsGone) {
    for (std::uint64_t i = 0; i < 20'000; ++i) spawner.show({.id = i % 3 == 0 ? i : 0}).value();
    entities.hide_all();
    host.add<ObjectPoolManager>().collect();
    std::uint64_t count = 0;
    const auto hides = bus.subscribe<EntityHidden>([&](const EntityHidden& event) {
        EXPECT_EQ(event.id, count % 3 == 0 ? count : 0);
        ++count;
    });
    tick();
    EXPECT_EQ(count, 20'000U);
    EXPECT_EQ(log.text(), "");
}

TEST_F(LateSubscriber, HearsAtShutdownAndOfAWarmUpThatEndedAtOnce) {
    show('a');
    entities.warm_up(WarmupPhase::wave_prepare);
    const auto shows = listen<ShowEnded>('+');
    const auto warm_ups = bus.subscribe<WarmupFinished>([&](const auto&) { heard += "w"; });
    host.shutdown();
    EXPECT_EQ(heard, "w+a");
}

TEST_F(LateSubscriber, SpawnersAndTicketsMayEndOnAnotherThread) {
    WarmupTicket ticket = spawner.warm_up(200);
    std::thread job([gone = std::move(spawner), dropped = std::move(ticket)] {});
    for (int i = 0; i < 10; ++i) tick();
    job.join();
    EXPECT_EQ(entities.stats().total, 200U);
    for (int i = 0; i < 5; ++i) host.tick(1h);
    EXPECT_FALSE(entities.pools().at(0).pool);
    EXPECT_EQ(log.text(), "");
}

}  // namespace
}  // namespace ebb::test
