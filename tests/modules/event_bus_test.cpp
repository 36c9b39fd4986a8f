#include <gtest/gtest.h>
#include <ebb/event_bus.hpp>
#include <ebb/host.hpp>

#include <stdexcept>
#include <thread>

#include "support/diagnostics_log.hpp"

namespace {

struct Hit final : ebb::IReference {
    int damage = 0;
    void clear() override { damage = 0; }
};

class Events : public testing::Test {
protected:
    ebb::Subscription record(int offset = 0) {
        return bus.subscribe<int>([this, offset](int event) { heard.push_back(event + offset); });
    }

    std::vector<int> heard;
    ebb::Host host;
    ebb::EventBus& bus = host.add<ebb::EventBus>();
};

TEST_F(Events, SendIsImmediateAndPostWaitsForTheTick) {
    const auto numbers = record();
    const auto hits = bus.subscribe<Hit>([&](const Hit& hit) { heard.push_back(hit.damage); });
    auto hit = ebb::ReferencePool::acquire<Hit>();
    hit->damage = 1;
    bus.send(hit);
    bus.post(std::move(hit));
    bus.post(2);
    bus.post(2.5);
    bus.send(3);
    host.tick({});
    EXPECT_EQ(heard, (std::vector{1, 3, 1, 2}));
    EXPECT_EQ(ebb::ReferencePool::stats<Hit>().in_use, 0U);
}

struct Arguments : ebb::IReference {
    void clear() override {}
};
struct Sender {
    virtual ~Sender() = default;
    int number = 5;
};
struct DoorOpened final : Sender, Arguments {};

TEST_F(Events, APooledOneIsHeardAsWhatItIsHoweverItIsPassed) {
    const auto exact = bus.subscribe<DoorOpened>([&](const DoorOpened& door) { heard.push_back(door.number); });
    const auto base = bus.subscribe<Arguments>([&](const Arguments&) { heard.push_back(0); });
    const auto door = [] { return ebb::ReferencePool::acquire<DoorOpened>(); };
    const auto as_base = [&] { return ebb::Ref<Arguments>(door()); };
    bus.send(as_base());
    bus.send(*as_base());
    bus.send(as_base().detach());
    bus.send(door().detach());
    EXPECT_EQ(std::exchange(heard, {}), (std::vector{5, 0, 5, 0, 5, 0, 5}));
    EXPECT_TRUE(bus.post(as_base()) && bus.post(as_base().detach()) && bus.post(door().detach()));
    EXPECT_TRUE(bus.post(ebb::ReferencePool::acquire<Arguments>()));
    host.tick({});
    EXPECT_EQ(heard, (std::vector{5, 0, 5, 0, 5, 0}));
    EXPECT_EQ(ebb::ReferencePool::stats<DoorOpened>().in_use, 0U);
}

TEST_F(Events, ASubscriptionMayNameTheRefButNotThePointer) {
    static_assert(!ebb::detail::Subscribable<Hit*> && ebb::detail::Subscribable<const Hit*>);
    const ebb::test::DiagnosticsLog log;
    const auto hits = bus.subscribe<ebb::Ref<Hit>>([&](const ebb::Ref<Hit>& hit) { heard.push_back(hit->damage); });
    EXPECT_TRUE(bus.has_subscribers<Hit>() && bus.has_subscribers<ebb::Ref<Hit>>());
    Hit plain;
    plain.damage = 3;
    bus.send(plain);
    bus.post(ebb::ReferencePool::acquire<Hit>());
    host.tick({});
    EXPECT_EQ(heard, (std::vector{3, 0}));
    EXPECT_EQ(log.text(), "");
    EXPECT_FALSE(bus.post(&plain));
    EXPECT_EQ(log.count(ebb::ErrorCode::foreign_object), 1);
}

TEST_F(Events, ABurstLeavesNothingThatATrimCannotFree) {
    const auto pooled_bytes = [] {
        ebb::ReferencePool::trim_all();
        std::uint64_t bytes = 0;
        for (const ebb::ReferenceStats& type : ebb::ReferencePool::all_stats()) bytes += type.bytes;
        return bytes;
    };
    const std::uint64_t before = pooled_bytes();
    for (int i = 0; i < 10'000; ++i) bus.post(i), bus.post(ebb::ReferencePool::acquire<Hit>());
    EXPECT_GT(pooled_bytes(), before);
    host.tick({});
    EXPECT_EQ(pooled_bytes(), before);
}

TEST_F(Events, QueuedOnesComeBeforeAnyModuleStopsAndNoneAfterItsOwn) {
    struct Early final : ebb::Module {
        explicit Early(ebb::EventBus* bus) : bus(bus) {}
        void shutdown() override {
            bus->send(2);
            EXPECT_FALSE(bus->post(3));
        }
        ebb::EventBus* bus;
    };
    struct Late final : ebb::Module {
        Late(ebb::EventBus* bus, std::vector<int>* heard)
            : heard(heard), numbers(bus->subscribe<int>([heard](int event) { heard->push_back(event); })) {}
        void shutdown() override { heard->push_back(0); }
        std::vector<int>* heard;
        ebb::Subscription numbers;
    };
    { const ebb::EventBus another(host); }
    host.add<Early>(&bus);
    host.add<Late>(&bus, &heard);
    bus.post(1);
    host.shutdown();
    EXPECT_EQ(heard, (std::vector{1, 0}));
}

TEST_F(Events, HandlersMaySubscribeUnsubscribeAndPost) {
    ebb::Subscription self;
    ebb::Subscription later;
    ebb::Subscription added;
    self = bus.subscribe<int>([&](int) {
        self.reset();
        later.reset();
        added = record(200);
        bus.post(2);
    });
    later = record(100);
    const auto last = record();
    bus.post(1);
    host.tick({});
    EXPECT_EQ(heard, (std::vector{1}));
    host.tick({});
    EXPECT_EQ(heard, (std::vector{1, 2, 202}));
}

TEST_F(Events, OnlyPostWorksFromOtherThreads) {
    const ebb::test::DiagnosticsLog log;
    const auto numbers = record();
    std::thread poster([&] {
        bus.send(-1);
        for (int i = 0; i < 10'000; ++i) bus.post(i);
    });
    while (heard.size() < 10'000) host.tick({});
    poster.join();
    EXPECT_TRUE(std::ranges::is_sorted(heard) && heard.front() == 0);
    EXPECT_EQ(log.count(ebb::ErrorCode::wrong_thread), 1);
}

TEST_F(Events, ShutdownDeliversTheQueueAndSubscriptionsMayOutliveTheBus) {
    ebb::Subscription late;
    {
        ebb::Host other;
        late = other.add<ebb::EventBus>().subscribe<int>([&](int event) { heard.push_back(event); });
        other.add<ebb::EventBus>().post(1);
    }
    EXPECT_EQ(heard, (std::vector{1}));
    EXPECT_FALSE(late);
}

#if __cpp_exceptions
TEST_F(Events, EventWhoseHandlerThrewIsNotDeliveredAgain) {
    const auto numbers = record();
    const auto thrower = bus.subscribe<int>([](int event) {
        if (event == 1) throw std::runtime_error("handler");
    });
    bus.post(1);
    bus.post(2);
    EXPECT_THROW(host.tick({}), std::runtime_error);
    host.tick({});
    EXPECT_EQ(heard, (std::vector{1, 2}));
}

template <int number>
struct FailsToStop final : ebb::Module {
    void shutdown() override { throw std::runtime_error("shutdown"); }
};

TEST_F(Events, AModuleHasStoppedBeforeItsDroppedExceptionIsReported) {
    const auto older = record(10);
    host.add<FailsToStop<1>>();
    const auto own = record();
    host.add<FailsToStop<2>>();
    const auto previous = ebb::set_diagnostics_handler([&](const ebb::Diagnostic& /*dropped*/) { bus.send(1); });
    EXPECT_THROW(host.shutdown(), std::runtime_error);
    ebb::set_diagnostics_handler(previous);
    EXPECT_EQ(heard, (std::vector{11}));
}
#endif

}  // namespace
