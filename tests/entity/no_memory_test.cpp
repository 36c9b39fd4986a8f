#include <ebb/node_tree.hpp>

#include "entity/entity_fixture.hpp"
#include "support/failing_new.hpp"

#if __cpp_exceptions
namespace ebb::test {
namespace {

using namespace std::chrono_literals;

struct Counted final : Entity {
    static inline int instances = 0;
    static inline int uses = 0;

    void on_create() override {
        define_socket("hand", {.position = {1, 0, 0}});
        created = true;
        ++instances;
    }
    void on_show(const SpawnContext& /*context*/) { ++uses; }
    void on_hide() override { --uses; }
    void on_destroy() override { instances -= created ? 1 : 0; }

    bool created = false;
};

/// A game that uses most of the entity layer, and goes on whichever of its calls fails.
class Game {
public:
    Game() {
        MemoryMount files;
        for (const char* const name : {"a.bin", "b.bin", "fx/c.bin"}) files.add(name, to_bytes(name)).value();
        resources_.mount(std::make_unique<MemoryMount>(files)).value();
    }

    /// Returns whether all went as it does with enough memory.
    bool play() {
        went_well_ = true;
        const std::string round = std::to_string(++rounds_ % 10);
        Name cast;
        Name few;
        step([&] {
            return entities_.add_group(cast = "cast" + round, {.auto_recycle_delay = 1h}, unlimited,
                                       GroupOrder::showing);
        });
        step([&] {
            return entities_.add_group<Counted>(few = "few" + round, {.overflow = Overflow::recycle_oldest_idle}, 3);
        });
        step([&] {
            return entities_.configure({{{"p",
                                          {.hard_capacity = 2,
                                           .allow_runtime_expand = false,
                                           .overflow = Overflow::recycle_oldest_active,
                                           .asset_unload_delay = 1s}}},
                                        {{.prefix = "fx/", .group = few.string(), .profile = "p", .prewarm = 2}}});
        });
        Scope level;
        run([&] { level = resources_.open_scope(); });
        const auto show = [&](Name group, const char* asset, const ShowOptions& options) {
            EntityHandle made;
            step(
                [&] { return made = entities_.spawner<Counted>(group, asset).show(options).value_or(EntityHandle()); });
            return made;
        };
        const EntityHandle top = show(cast, "", {.position = {10, 0, 0}, .id = 1, .scope = level});
        const EntityHandle middle = show(cast, "a.bin", {.parent = top, .socket = "hand"});
        const EntityHandle low = show(cast, "", {.parent = middle, .id = 2});
        const EntityHandle loose = show(cast, "b.bin", {.scope = level});
        step([&] { return entities_.attach(loose, low); });
        step([&] { return entities_.hide_beyond(low, 5); });
        step([&] { return entities_.hide_when(low, [](Entity&) { return false; }); });
        step([&] { return entities_.hide_after(top, 5s); });
        step([&] { return entities_.set_priority(top, 3); });
        run([&] { tickets_.push_back(entities_.spawner<Counted>(cast, "a.bin").warm_up(3, level)); });
        Subscription listening;
        run([&] { listening = host_.add<EventBus>().subscribe<ShowEnded>([](const ShowEnded&) {}); });
        ticks(6, 16ms);
        step([&] { return entities_.world_transform(loose).value_or(Transform()).position.x == 11; });
        step([&] { return entities_.detach(low); });
        for (int i = 0; i < 3; ++i) show(few, "fx/c.bin", {});
        const EntityHandle brief = show(few, "", {});
        step([&] { return entities_.hide(brief); });
        const EntityHandle other = show(few, "b.bin", {});
        step([&] { return entities_.hide(other, HideMode::discard); });
        run([&] { level.close(); });
        EXPECT_FALSE(entities_.alive(top) && !level && level.id());
        ticks(2, 10s);
        run([&] { entities_.hide_all(); });
        ticks(4, 2min);
        return went_well_;
    }

    [[nodiscard]] Scope begin_level() {
        Scope level = resources_.open_scope();
        entities_.add_group("level").value();
        entities_.spawner<Counted>("level", "a.bin").show_now({.scope = level}).value();
        return level;
    }

    void expect_at_rest() {
        entities_.hide_all();
        ticks(8, 16ms);
        EXPECT_EQ(entities_.count() + entities_.loading_count() + entities_.stats().active, 0U);
        EXPECT_EQ(resources_.pending_requests(), 0U);
        EXPECT_EQ(Counted::uses, 0);
        EXPECT_EQ(entities_.stats().total, static_cast<std::size_t>(Counted::instances));
        for (const WarmupTicket& ticket : tickets_) EXPECT_TRUE(ticket.progress().finished());
    }

    void end() {
        run([&] { host_.shutdown(); });
        const long left = countdown.exchange(0);
        EXPECT_EQ(Counted::instances, 0);
        EXPECT_EQ(engine_.size(), 0U);
        countdown = left;
    }

private:
    template <class Step>
    void run(Step code) {
        try {
            code();
        } catch (const std::bad_alloc&) {
            went_well_ = false;
        }
    }
    template <class Step>
    void step(Step code) {
        run([&] { went_well_ &= static_cast<bool>(code()); });
    }
    void ticks(int count, Duration each) {
        for (int i = 0; i < count; ++i) run([&] { host_.tick(each); });
    }

    bool went_well_ = true;
    int rounds_ = 0;
    std::vector<WarmupTicket> tickets_;
    NodeTree engine_{true};
    Host host_;
    ResourceManager& resources_ = host_.add<ResourceManager>(ResourceOptions{.workers = 0});
    EntityManager& entities_ = host_.add<EntityManager>(EntityOptions{.engine = &engine_});
};

struct NoMemory : testing::Test {
    NoMemory() : previous(set_diagnostics_handler([](const Diagnostic&) {})) {}
    ~NoMemory() override { set_diagnostics_handler(previous); }

    /// Runs a game once for each allocation that `attempt` makes, with that one failing, or if `lasting`, all from it
    /// on.
    template <class Attempt>
    static void fail_each(bool lasting, Attempt attempt) {
        const std::uint64_t before = references_in_use();
        keeps_failing = lasting;
        long n = 0;
        for (bool reached = true; reached && !HasFailure();) {
            SCOPED_TRACE(++n);
            {
                Game game;
                reached = attempt(game, n) <= 1;
            }
            EXPECT_EQ(references_in_use(), before);
        }
        keeps_failing = false;
        EXPECT_GT(n, 2);
    }

    DiagnosticsHandler previous;
};

TEST_F(NoMemory, WhicheverAllocationFailsTheHostGoesOn) {
    for (const bool lasting : {false, true}) {
        fail_each(lasting, [](Game& game, long n) {
            countdown = n;
            game.play();
            const long left = countdown.exchange(0);
            game.expect_at_rest();
            EXPECT_TRUE(game.play());
            game.end();
            return left;
        });
    }
}

TEST_F(NoMemory, NorDoesOneStopAShutdown) {
    fail_each(false, [](Game& game, long n) {
        EXPECT_TRUE(game.play());
        countdown = n;
        game.end();
        return countdown.exchange(0);
    });
}

TEST_F(NoMemory, NorAShutdownUnderAnOpenScope) {
    fail_each(false, [](Game& game, long n) {
        const Scope level = game.begin_level();
        countdown = n;
        game.end();
        return countdown.exchange(0);
    });
}

/// Gives memory but for its n-th call.
class FailingOnce final : public Allocator {
public:
    std::byte* allocate(std::size_t size, std::size_t alignment) noexcept override {
        return --left == 0 ? nullptr : default_allocator().allocate(size, alignment);
    }
    void deallocate(std::byte* memory, std::size_t size, std::size_t alignment) noexcept override {
        default_allocator().deallocate(memory, size, alignment);
    }

    long left = 0;
};

TEST_F(NoMemory, WhicheverCallOfTheGamesAllocatorFailsTheHostGoesOn) {
    // Never destroyed, since its slabs may outlive the test.
    static auto* const allocator = new FailingOnce();
    Allocator& usual = set_allocator(*allocator);
    long n = 0;
    for (bool reached = true; reached && !HasFailure();) {
        SCOPED_TRACE(++n);
        Game game;
        ReferencePool::trim_all();
        allocator->left = n;
        game.play();
        reached = std::exchange(allocator->left, 0) <= 0;
        game.expect_at_rest();
        EXPECT_TRUE(game.play());
        game.end();
    }
    EXPECT_GT(n, 10);
    set_allocator(usual);
}

}  // namespace
}  // namespace ebb::test
#endif
