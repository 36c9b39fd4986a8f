#include <gtest/gtest.h>
#include <ebb/host.hpp>
#include <ebb/reference_pool.hpp>

#include <array>
#include <future>
#include <set>
#include <stdexcept>
#include <thread>

#include "support/diagnostics_log.hpp"
#include "support/test_allocator.hpp"

int value_of_other_twin();

namespace {

using ebb::ErrorCode;
using ebb::Ref;
using ebb::ReferencePool;
using ebb::test::DiagnosticsLog;

/// Each test has a type, and so counts, of its own.
template <int test>
struct Item : ebb::IReference {
    static inline std::atomic<int> clears{0};
    std::vector<int> numbers;

    void clear() override {
        numbers.clear();
        ++clears;
    }
};

template <class T>
std::vector<Ref<T>> acquire_many(std::size_t count) {
    std::vector<Ref<T>> all(count);
    for (Ref<T>& one : all) one = ReferencePool::acquire<T>();
    return all;
}

TEST(ReferencePool, ReusedObjectIsClearedAndKeepsItsCapacity) {
    static_assert(sizeof(Ref<Item<0>>) == sizeof(void*));
    auto first = ReferencePool::acquire<Item<0>>();
    first->numbers.assign(100, 1);
    const auto* const address = first.get();
    first.reset();
    const auto second = ReferencePool::acquire<Item<0>>();
    EXPECT_EQ(second.get(), address);
    EXPECT_TRUE(second->numbers.empty());
    EXPECT_GE(second->numbers.capacity(), 100U);
}

TEST(ReferencePool, SecondReleaseFromAnotherThreadIsRefused) {
    const DiagnosticsLog log;
    ebb::IReference* const raw = ReferencePool::acquire<Item<1>>().detach();
    std::thread([&] { EXPECT_TRUE(ReferencePool::release(raw)); }).join();
    const ebb::ReferenceStats before = ReferencePool::stats<Item<1>>();
    std::thread([&] { EXPECT_FALSE(ReferencePool::release(raw)); }).join();
    const ebb::ReferenceStats after = ReferencePool::stats<Item<1>>();
    EXPECT_EQ(log.count(ErrorCode::double_release), 1);
    EXPECT_EQ(std::tie(after.released, after.idle, after.in_use),
              std::tie(before.released, before.idle, before.in_use));
    EXPECT_EQ(Item<1>::clears, 1);
    const auto two = acquire_many<Item<1>>(2);
    EXPECT_NE(two[0].get(), two[1].get());
}

TEST(ReferencePool, SecondReleaseIsRefusedWhereverTheObjectIdles) {
    const DiagnosticsLog log;
    auto all = acquire_many<Item<2>>(20'000);
    std::vector<Item<2>*> raw;
    raw.reserve(all.size());
    for (const auto& one : all) raw.push_back(one.get());
    all.clear();
    for (Item<2>* const one : raw) Ref<Item<2>>(one).reset();
    EXPECT_EQ(log.count(ErrorCode::double_release), 20'000);
    std::set<Item<2>*> distinct;
    for (all = acquire_many<Item<2>>(20'000); const auto& one : all) distinct.insert(one.get());
    EXPECT_EQ(distinct.size(), 20'000U);
    EXPECT_EQ(ReferencePool::stats<Item<2>>().created, 20'000U);
}

TEST(ReferencePool, NullAndUnpooledObjectsAreRefused) {
    const DiagnosticsLog log;
    const auto pooled = ReferencePool::acquire<Item<3>>();
    Item<3> copy = *pooled;
    EXPECT_FALSE(ReferencePool::release(&copy));
    EXPECT_FALSE(ReferencePool::release(nullptr));
    EXPECT_EQ(log.count(ErrorCode::foreign_object), 1);
    EXPECT_EQ(log.count(ErrorCode::invalid_argument), 1);
    EXPECT_EQ(Item<3>::clears, 0);
}

TEST(ReferencePool, CountsAreExactAfterTwoThreads) {
    const auto work = [] {
        for (int i = 0; i < 1'000'000; ++i) ReferencePool::acquire<Item<4>>().reset();
    };
    std::thread first(work);
    std::thread second(work);
    first.join();
    second.join();
    const ebb::ReferenceStats stats = ReferencePool::stats<Item<4>>();
    EXPECT_EQ(stats.in_use, 0U);
    EXPECT_EQ(stats.acquired, 2'000'000U);
    EXPECT_EQ(stats.released, 2'000'000U);
}

TEST(ReferencePool, ObjectsReleasedElsewhereFlowBack) {
    for (int round = 0; round < 20; ++round) {
        std::thread([batch = acquire_many<Item<5>>(5000)]() mutable { batch.clear(); }).join();
    }
    EXPECT_EQ(ReferencePool::stats<Item<5>>().created, 5000U);
    EXPECT_EQ(ReferencePool::trim<Item<5>>(), 5000U);
}

TEST(ReferencePool, ReleaseDuringThreadExitIsCounted) {
    std::thread([] {
        static thread_local Ref<Item<6>> late;
        late = ReferencePool::acquire<Item<6>>();
    }).join();
    EXPECT_EQ(ReferencePool::stats<Item<6>>().idle, 1U);
    EXPECT_EQ(ReferencePool::stats<Item<6>>().in_use, 0U);
}

TEST(ReferencePool, AThreadThatIsEndingReusesObjects) {
    struct LastWords {
        ~LastWords() {
            for (int i = 0; i < 50; ++i) ReferencePool::acquire<Item<12>>().reset();
        }
    };
    std::thread([] {
        static thread_local const LastWords words;
        ReferencePool::acquire<Item<12>>().reset();
    }).join();
    const ebb::ReferenceStats stats = ReferencePool::stats<Item<12>>();
    EXPECT_EQ(stats.created, 1U);
    EXPECT_EQ(stats.released, 51U);
}

TEST(ReferencePool, AnotherThreadAnswersATrimAtItsNextRelease) {
    std::promise<void> filled;
    std::promise<void> trimmed;
    std::thread worker([&] {
        acquire_many<Item<13>>(1000).clear();
        filled.set_value();
        trimmed.get_future().wait();
        ReferencePool::acquire<Item<13>>().reset();
    });
    filled.get_future().wait();
    ReferencePool::trim<Item<13>>();
    trimmed.set_value();
    worker.join();
    EXPECT_EQ(ReferencePool::stats<Item<13>>().idle, 1U);
}

TEST(ReferencePool, WhatNothingNeedsGoesWithTimeButNotWhatIsUsedOrReserved) {
    acquire_many<Item<14>>(30'000).clear();
    acquire_many<Item<15>>(30'000).clear();
    ASSERT_TRUE(ReferencePool::reserve<Item<16>>(500));
    acquire_many<Item<16>>(30'000).clear();
    ebb::Host host;
    for (int second = 0; second < 300; ++second) {
        acquire_many<Item<15>>(100).clear();
        host.tick(std::chrono::seconds(1));
    }
    EXPECT_EQ(ReferencePool::stats<Item<14>>().bytes, 0U);
    EXPECT_LT(ReferencePool::stats<Item<15>>().idle, 200U);
    EXPECT_EQ(ReferencePool::stats<Item<15>>().created, 30'000U);
    EXPECT_EQ(ReferencePool::stats<Item<16>>().idle, 500U);
}

TEST(ReferencePool, AReserveHoldsThoughTicksHaveBegunToDestroyItsObjects) {
    acquire_many<Item<30>>(30'000).clear();
    ebb::Host host;
    while (ReferencePool::stats<Item<30>>().destroyed == 0) host.tick(std::chrono::milliseconds(16));
    ASSERT_TRUE(ReferencePool::reserve<Item<30>>(10'000));
    for (int frame = 0; frame < 20; ++frame) host.tick(std::chrono::milliseconds(16));
    EXPECT_EQ(ReferencePool::stats<Item<30>>().idle, 10'000U);
}

TEST(ReferencePool, AReserveHoldsThoughAThreadAnswersAnEarlierTrim) {
    std::promise<void> filled;
    std::promise<void> reserved;
    std::thread worker([&] {
        acquire_many<Item<31>>(1000).clear();
        filled.set_value();
        reserved.get_future().wait();
        ReferencePool::acquire<Item<31>>().reset();
    });
    filled.get_future().wait();
    ReferencePool::trim<Item<31>>();
    EXPECT_TRUE(ReferencePool::reserve<Item<31>>(1500));
    reserved.set_value();
    worker.join();
    EXPECT_EQ(ReferencePool::stats<Item<31>>().idle, 1500U);
}

TEST(ReferencePool, ManyHostsAgeObjectsNoFasterThanOne) {
    std::array<ebb::Host, 10> hosts;
    for (int second = 0; second < 200; ++second) {
        if (second % 20 == 0) acquire_many<Item<17>>(5000).clear();
        for (ebb::Host& host : hosts) host.tick(std::chrono::seconds(1));
    }
    EXPECT_EQ(ReferencePool::stats<Item<17>>().created, 5000U);
}

TEST(ReferencePool, ReserveAndTrimMoveMemoryThroughTheAllocator) {
    const ebb::test::TestAllocator allocator;
    const int slabs = allocator.slabs();
    ASSERT_TRUE(ReferencePool::reserve<Item<7>>(10'000));
    ASSERT_TRUE(ReferencePool::reserve<Item<7>>(10'000));
    EXPECT_EQ(ReferencePool::stats<Item<7>>().created, 10'000U);
    EXPECT_GT(allocator.slabs(), slabs);
    EXPECT_EQ(ReferencePool::trim<Item<7>>(10), 9990U);
    EXPECT_EQ(ReferencePool::stats<Item<7>>().idle, 10U);
    ReferencePool::trim_all();
    EXPECT_EQ(allocator.slabs(), slabs);
    EXPECT_EQ(ReferencePool::stats<Item<7>>().destroyed, 10'000U);
}

TEST(ReferencePool, AllocationFailureGivesAnEmptyRef) {
    const DiagnosticsLog log;
    const ebb::test::TestAllocator allocator;
    allocator.fail(true);
    EXPECT_FALSE(ReferencePool::acquire<Item<8>>());
    EXPECT_FALSE(ReferencePool::reserve<Item<8>>(1));
    EXPECT_EQ(log.count(ErrorCode::out_of_memory), 2);
    EXPECT_EQ(ReferencePool::stats<Item<8>>().acquired, 0U);
    allocator.fail(false);
    EXPECT_TRUE(ReferencePool::acquire<Item<8>>());
}

TEST(ReferencePool, OverAlignedTypeIsAlignedThroughGrowthAndReuse) {
    struct alignas(256) Wide final : Item<9> {};
    for (const std::size_t count : {10U, 100U, 1000U, 1000U}) {
        for (const auto& one : acquire_many<Wide>(count))
            ASSERT_EQ(reinterpret_cast<std::uintptr_t>(one.get()) % 256, 0U);
    }
}

TEST(ReferencePool, ReleaseThroughABaseFindsTheRealPool) {
    struct Front {
        virtual ~Front() = default;
        std::array<char, 40> padding{};
    };
    struct Derived final : Front, Item<10> {};
    ReferencePool::acquire<Item<10>>().reset();
    Ref<Item<10>>(ReferencePool::acquire<Derived>()).reset();
    EXPECT_EQ(ReferencePool::stats<Item<10>>().idle, 1U);
    EXPECT_EQ(ReferencePool::trim<Derived>(), 1U);
}

struct Nested final : ebb::IReference {
    Ref<Nested> inner;
    void clear() override { inner.reset(); }
};

TEST(ReferencePool, ClearMayReleaseOthersOfItsType) {
    auto outer = ReferencePool::acquire<Nested>();
    outer->inner = ReferencePool::acquire<Nested>();
    outer.reset();
    EXPECT_EQ(ReferencePool::stats<Nested>().idle, 2U);
}

#ifndef __clang_analyzer__  // Lint joins the files, and with them the two types.
struct Twin final : ebb::IReference {
    int value = 1;
    void clear() override {}
};

TEST(ReferencePool, NamesakesInUnnamedNamespacesStayApart) {
    EXPECT_EQ(ReferencePool::acquire<Twin>()->value, 1);
    EXPECT_EQ(value_of_other_twin(), 2);
    EXPECT_EQ(ReferencePool::stats<Twin>().acquired, 1U);
}
#endif

#if __cpp_exceptions
struct Thrower final : ebb::IReference {
    static inline bool in_constructor = false;
    Thrower() {
        if (in_constructor) throw std::runtime_error("constructor");
    }
    void clear() override { throw std::runtime_error("clear"); }
};

TEST(ReferencePool, ExceptionsLeaveTheCountsRight) {
    EXPECT_THROW(ReferencePool::release(ReferencePool::acquire<Thrower>().detach()), std::runtime_error);
    Thrower::in_constructor = true;
    EXPECT_THROW(ReferencePool::reserve<Thrower>(1), std::runtime_error);
    const ebb::ReferenceStats stats = ReferencePool::stats<Thrower>();
    EXPECT_EQ(stats.created, 1U);
    EXPECT_EQ(stats.destroyed, 1U);
    EXPECT_EQ(stats.in_use + stats.idle + stats.bytes, 0U);
}
#endif

#if EBB_ASAN
TEST(ReferencePoolDeathTest, UseAfterReleaseIsCaughtByAddressSanitizer) {
    const auto* const stale = ReferencePool::acquire<Item<11>>().get();
    EXPECT_DEATH(std::printf("%zu", stale->numbers.size()), "use-after-poison");
}
#endif

}  // namespace
