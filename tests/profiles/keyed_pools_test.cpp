#include <ebb/keyed_pools.hpp>

#include <gtest/gtest.h>

#include <thread>

#include "support/diagnostics_log.hpp"

namespace ebb::test {
namespace {

struct Keyed : testing::Test {
    std::vector<int> drain(Name key) {
        std::vector<int> values;
        while (const auto value = pools.get<int>(key)) values.push_back(*value);
        return values;
    }

    DiagnosticsLog log;
    KeyedPools pools;
};

TEST_F(Keyed, ValuesComeBackFirstInFirstOutUnderTheirOwnKey) {
    for (const int value : {1, 2, 3}) EXPECT_TRUE(pools.push("a", value));
    pools.push("b", 9);
    EXPECT_EQ(drain("a"), (std::vector{1, 2, 3}));
    EXPECT_EQ(drain("b"), std::vector{9});
    EXPECT_FALSE(pools.get<int>("unknown"));
    EXPECT_EQ(log.text(), "");
}

TEST_F(Keyed, ATypeIsAKeyApartFromAnyName) {
    pools.init<std::string>(4, 2).value();
    pools.push(7);
    pools.push("int", 8);
    EXPECT_EQ(pools.size<std::string>(), 2U);
    pools.clear<std::string>();
    EXPECT_FALSE(pools.get<std::string>());
    EXPECT_EQ(pools.get<int>(), 7);
    EXPECT_FALSE(pools.get<int>());
}

TEST_F(Keyed, APushBeyondTheMaxDestroysTheNewcomer) {
    pools.init<std::shared_ptr<int>>("a", 1).value();
    const auto first = std::make_shared<int>(1);
    const auto second = std::make_shared<int>(2);
    EXPECT_TRUE(pools.push("a", first));
    EXPECT_FALSE(pools.push("a", second));
    EXPECT_EQ(second.use_count(), 1);
    EXPECT_EQ(pools.get<std::shared_ptr<int>>("a"), first);
    EXPECT_EQ(first.use_count(), 1);
    EXPECT_TRUE(pools.push("a", second));
}

TEST_F(Keyed, InitAgainResizesAndTopsUp) {
    int made = 0;
    const auto make = [&] { return ++made; };
    pools.init<int>("a", 8, 3, make).value();
    pools.init<int>("a", 8, 5, make).value();
    EXPECT_EQ(made, 5);
    pools.init<int>("a", 2).value();
    EXPECT_EQ(drain("a"), (std::vector{4, 5}));
}

TEST_F(Keyed, APoolTakesBackMoreThanItsPrefill) {
    pools.init<int>("a", 8, 2).value();
    EXPECT_EQ(drain("a").size(), 2U);
    for (int value = 0; value < 5; ++value) EXPECT_TRUE(pools.push("a", value));
    EXPECT_EQ(pools.size("a"), 5U);
}

TEST_F(Keyed, AValueNeedsNeitherACopyNorADefault) {
    struct Socket {
        explicit Socket(int number) : port(std::make_unique<int>(number)) {}
        std::unique_ptr<int> port;
    };
    pools.init<Socket>(1).value();
    pools.init<Socket>("a", 1).value();
    EXPECT_TRUE(pools.push(Socket(80)));
    EXPECT_FALSE(pools.push(Socket(81)));
    EXPECT_EQ(*pools.get<Socket>().value().port, 80);
}

TEST_F(Keyed, MisuseIsRefusedAndChangesNothing) {
    pools.push("a", 1);
    EXPECT_FALSE(pools.push("a", 1.5));
    EXPECT_FALSE(pools.get<double>("a"));
    EXPECT_FALSE(pools.init<double>("a", 0));
    EXPECT_EQ(log.count(ErrorCode::wrong_type), 3);
    EXPECT_FALSE(pools.init<int>("a", 0, 1));
    std::thread([&] {
        EXPECT_FALSE(pools.get<int>("a"));
        EXPECT_FALSE(pools.push("b", 2));
        pools.clear("a");
    }).join();
    EXPECT_EQ(log.count(ErrorCode::wrong_thread), 3);
    EXPECT_EQ(drain("a"), std::vector{1});
}

TEST_F(Keyed, ClearingDestroysTheValuesAndForgetsTheKey) {
    const auto value = std::make_shared<int>();
    pools.init<std::shared_ptr<int>>("a", 1, 1, [&] { return std::shared_ptr(value); }).value();
    pools.push("b", value);
    pools.clear("a");
    EXPECT_EQ(value.use_count(), 2);
    EXPECT_TRUE(pools.push("a", 1) && pools.push("a", 2));
    pools.clear_all();
    EXPECT_EQ(value.use_count(), 1);
    EXPECT_EQ(pools.size("a"), 0U);
}

TEST_F(Keyed, AValuesDestructorMayUseThePools) {
    const auto returning = [](KeyedPools& to) {
        return std::shared_ptr<int>(new int(5), [&to](const int* part) {
            to.push("parts", *part);
            delete part;
        });
    };
    pools.push("wholes", returning(pools));
    pools.clear("wholes");
    EXPECT_EQ(drain("parts"), std::vector{5});
    {
        KeyedPools dying;
        dying.push("parts", 1);
        dying.push("wholes", returning(dying));
    }
    EXPECT_EQ(log.count(ErrorCode::closed), 1);
}

}  // namespace
}  // namespace ebb::test
