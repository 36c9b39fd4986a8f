#include <gtest/gtest.h>
#include <ebb/detail/host_core.hpp>
#include <ebb/host.hpp>
#include <ebb/name.hpp>

#include <stdexcept>
#include <thread>

#include "support/diagnostics_log.hpp"

namespace {

using namespace std::chrono_literals;
using ebb::ErrorCode;

template <char letter, int rank = 0>
struct Part final : ebb::Module {
    explicit Part(std::string* log) : log(log) {}
    [[nodiscard]] int priority() const override { return rank; }
    void update(const ebb::Tick& tick) override {
        *log += letter;
        last = tick;
        if (on_update) std::exchange(on_update, nullptr)();
    }
    void shutdown() override { *log += {'~', letter}; }

    std::string* log;
    ebb::Tick last;
    std::function<void()> on_update;
};

TEST(Host, UpdatesByPriorityAndShutsDownInReverse) {
    struct User final : ebb::Module {
        User(ebb::Host& host, std::string* log) : log(log) { host.add<Part<'n', -1>>(log); }
        void shutdown() override { *log += "~u"; }
        std::string* log;
    };
    std::string log;
    {
        ebb::Host host;
        host.add<Part<'a'>>(&log);
        host.add<User>(&log);
        host.add<Part<'b', 5>>(&log);
        host.add<Part<'c'>>(&log);
        host.tick(1ms);
    }
    EXPECT_EQ(log, "bacn~c~b~u~n~a");
}

TEST(Host, KeepsTwoClocks) {
    std::string log;
    ebb::Host host;
    const auto& part = host.add<Part<'a'>>(&log);
    host.tick(1s);
    host.tick(2s, 500ms);
    EXPECT_EQ(host.real_time(), 3s);
    EXPECT_EQ(host.game_time(), 1500ms);
    EXPECT_EQ(part.last.frame, 2U);
    EXPECT_FLOAT_EQ(part.last.seconds, 0.5F);
}

TEST(Host, RefusesBadTicksAndRepeatedArguments) {
    const ebb::test::DiagnosticsLog diagnostics;
    std::string log;
    ebb::Host host;
    auto& part = host.add<Part<'a'>>(&log);
    EXPECT_EQ(&host.add<Part<'a'>>(nullptr), &part);
    host.tick(-1ms);
    host.tick(ebb::never);
    std::thread([&] { host.tick(1ms); }).join();
    part.on_update = [&] { host.tick(1ms); };
    host.tick(1ms);
    host.shutdown();
    host.tick(1ms);
    EXPECT_EQ(log, "a~a");
    EXPECT_EQ(diagnostics.count(ErrorCode::invalid_argument), 2);
    for (const auto code :
         {ErrorCode::already_exists, ErrorCode::wrong_thread, ErrorCode::invalid_state, ErrorCode::closed}) {
        EXPECT_EQ(diagnostics.count(code), 1) << to_string(code);
    }
}

TEST(Host, AddAndShutdownInsideATickWaitForItsEnd) {
    std::string log;
    ebb::Host host;
    host.add<Part<'a'>>(&log).on_update = [&] { host.add<Part<'c', 9>>(&log).on_update = [&] { host.shutdown(); }; };
    host.tick(1ms);
    host.tick(1ms);
    EXPECT_EQ(log, "aca~c~a");
}

#if __cpp_exceptions
TEST(Host, TicksOnAfterAModuleThrew) {
    std::string log;
    ebb::Host host;
    host.add<Part<'a'>>(&log).on_update = [] { throw std::runtime_error("update"); };
    EXPECT_THROW(host.tick(1ms), std::runtime_error);
    host.tick(1ms);
    EXPECT_EQ(log, "aa");
}
#endif

#if __cpp_exceptions
TEST(Host, ShutdownRunsToItsEndAndPassesOnTheFirstException) {
    struct Thrower : ebb::Module {
        explicit Thrower(int thrown) : thrown(thrown) {}
        void shutdown() override { throw std::runtime_error(std::to_string(thrown)); }
        int thrown;
    };
    struct Later final : Thrower {
        using Thrower::Thrower;
    };
    const ebb::test::DiagnosticsLog diagnostics;
    std::string log;
    ebb::Host host;
    host.add<Part<'a'>>(&log);
    host.add<Thrower>(2);
    host.add<Later>(1);
    try {
        host.shutdown();
    } catch (const std::runtime_error& error) {
        log += error.what();
    }
    EXPECT_EQ(log, "~a1");
    EXPECT_TRUE(diagnostics.text().ends_with(": 2\n")) << diagnostics.text();
}

TEST(Host, AShutdownInATickThatThenThrowsStillHappens) {
    std::string log;
    ebb::Host host;
    host.add<Part<'a'>>(&log).on_update = [&] {
        host.shutdown();
        throw std::runtime_error("late");
    };
    EXPECT_THROW(host.tick(1ms), std::runtime_error);
    EXPECT_EQ(log, "a~a");
}
#endif

TEST(Host, BelongsToNoLaterThreadOnceItsOwnHasEnded) {
    const ebb::test::DiagnosticsLog diagnostics;
    std::unique_ptr<ebb::Host> host;
    std::thread([&] { host = std::make_unique<ebb::Host>(); }).join();
    std::thread([&] { host->tick(1ms); }).join();
    EXPECT_EQ(diagnostics.count(ErrorCode::wrong_thread), 1);
    EXPECT_TRUE(host->move_to_this_thread());
    host->tick(1ms);
    EXPECT_EQ(host->frame(), 1U);
}

TEST(Host, RunsDeferredWorkFirstInATickOrAShutdownAndNeverLater) {
    std::string log;
    ebb::Host host;
    host.add<Part<'a', 9999>>(&log);
    ebb::detail::HostCore& core = *ebb::detail::HostCore::of(host);
    std::thread([&] {
        core.defer([&] { log += '1'; });
        core.defer([&] { core.defer([&] { log += '2'; }); });
    }).join();
    host.tick(0s);
    host.tick(0s);
    core.defer([&] { log += '3'; });
    host.shutdown();
    const auto capture = std::make_shared<int>();
    core.defer([&log, capture] { log += '4'; });
    EXPECT_EQ(log, "1a2a3~a");
    EXPECT_EQ(capture.use_count(), 1);
}

class Mixer final : public ebb::Module {
public:
    explicit Mixer(int voices = 8) : voices(voices) {}

    int voices;
    bool playing = false;

private:
    friend class ebb::Host;

    ebb::Result<> take_options(int wanted) {
        if (playing) return ebb::Error(ErrorCode::invalid_state, "voices cannot change while it plays");
        voices = wanted;
        return {};
    }
};

TEST(Host, AModuleThatWasMadeWithoutOptionsTakesOneLaterSet) {
    const ebb::test::DiagnosticsLog diagnostics;
    ebb::Host host;
    const Mixer& mixer = host.add<Mixer>();
    EXPECT_EQ(&host.add<Mixer>(32), &mixer);
    EXPECT_EQ(diagnostics.text(), "");
    EXPECT_EQ(host.add<Mixer>(64).voices, 32);
    EXPECT_EQ(diagnostics.count(ErrorCode::already_exists), 1);

    ebb::Host late;
    late.add<Mixer>().playing = true;
    EXPECT_EQ(late.add<Mixer>(32).voices, 8);
    EXPECT_TRUE(diagnostics.text().ends_with("Mixer: voices cannot change while it plays\n")) << diagnostics.text();
}

template <int number>
struct InRing final : ebb::Module {
    explicit InRing(ebb::Host& host) { host.add<InRing<(number + 1) % 3>>(); }
};

TEST(HostDeathTest, ConstructorsThatAddEachOtherAreNamed) {
    EXPECT_DEATH(ebb::Host().add<InRing<0>>(), "InRing<0> -> .*InRing<1> -> .*InRing<2> -> .*InRing<0>;");
}

struct Saves {
    virtual ~Saves() = default;
    virtual int slots() = 0;
};
struct Storage : ebb::Module {};
struct CloudStorage final : Storage, Saves {
    int slots() override { return 3; }
};

#if __cpp_rtti
TEST(Host, FindsAModuleByABaseOrAnInterface) {
    ebb::Host host;
    EXPECT_EQ(host.find<Saves>(), nullptr);
    auto& cloud = host.add<CloudStorage>();
    EXPECT_EQ(&host.add<Storage>(), &cloud);
    EXPECT_EQ(host.find<Storage>(), &cloud);
    EXPECT_EQ(host.add<Saves>().slots(), 3);
}

TEST(Host, SaysWhenAModuleHasMadeDoWithTheBase) {
    struct Game final : ebb::Module {
        explicit Game(ebb::Host& host) { host.add<Storage>(); }
    };
    const ebb::test::DiagnosticsLog diagnostics;
    ebb::Host host;
    host.add<Game>();
    host.add<CloudStorage>();
    EXPECT_EQ(diagnostics.count(ErrorCode::already_exists), 1);
}

TEST(HostDeathTest, AnInterfaceThatNoModuleHasIsNamed) { EXPECT_DEATH(ebb::Host().add<Saves>(), "has no .*Saves"); }
#else
static_assert(ebb::detail::Findable<CloudStorage> && !ebb::detail::Findable<Storage>);
#endif

TEST(Name, EqualTextsShareAnIdAcrossThreads) {
    const auto intern = [](std::vector<ebb::Name>& names) {
        for (int i = 0; i < 5000; ++i) names.emplace_back("name " + std::to_string(i));
    };
    std::vector<ebb::Name> mine;
    std::vector<ebb::Name> theirs;
    std::thread other(intern, std::ref(theirs));
    intern(mine);
    other.join();
    EXPECT_EQ(mine, theirs);
    EXPECT_EQ(mine[4321].view(), "name 4321");
    EXPECT_EQ(ebb::Name(""), ebb::Name());
    EXPECT_STREQ(ebb::Name().c_str(), "");
    EXPECT_NE(ebb::Name(std::string_view("a\0b", 3)), ebb::Name("a"));
}

}  // namespace
