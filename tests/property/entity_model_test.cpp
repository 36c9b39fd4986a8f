#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <ebb/ebb.hpp>
#include <map>
#include <set>

#include "support/diagnostics_log.hpp"
#include "support/test_allocator.hpp"

// Random operations, of which some are held back and run from inside hooks. The model is a state machine for each
// instance and each handle, moved only by hooks and events; after every step Ebb's counts must agree with it.
namespace entity_model {

using namespace std::chrono_literals;

std::size_t steps_run = 0;

enum class Verb : std::uint8_t {
    show,
    show_now,
    hide,
    hide_all,
    attach,
    detach,
    timer,
    watch,
    tick,
    finish_load,
    collect,
    warm,
    close_scope,
    kill_node,
    break_engine,
    starve,
    reconfigure,
    visit,
    range,
    prioritize,
    low_memory,
    patch,
    defer,
    shutdown,
};

struct Step {
    Verb verb;
    int a;
    int b;
};

void showValue(const Step& step, std::ostream& out) {
    out << static_cast<int>(step.verb) << "(" << step.a << "," << step.b << ")";
}

class Game;
Game* game = nullptr;

struct Actor final : ebb::Entity {
    enum class Life : std::uint8_t { fresh, idle, shown, dead } life = Life::fresh;

    void on_create() override;
    void on_show(const ebb::SpawnContext& context);
    void on_update(const ebb::Tick& tick) override;
    void on_hide() override;
    void on_destroy() override;
    void on_reset_physics() override;
    void on_wake() override;
    void on_sleep() override;
    void on_attached(Entity& parent, ebb::Name socket) override;
    void on_child_detached(Entity& child) override;
};

class StrictEngine final : public ebb::NodeTree {
public:
    using NodeTree::NodeTree;

    int failures_left = 0;
    int calls_on_dead_nodes = 0;

    ebb::Result<ebb::NodeId> instantiate(const ebb::InstanceInfo& info) override {
        if (failures_left == 0) return NodeTree::instantiate(info);
        --failures_left;
        return ebb::Error::literal(ebb::ErrorCode::failed, "the engine is broken");
    }
    void destroy(ebb::NodeId node) override { NodeTree::destroy(checked(node)); }
    void set_active(ebb::NodeId node, bool active) override { NodeTree::set_active(checked(node), active); }
    void park(ebb::NodeId node, ebb::NodeId pool) override { NodeTree::park(checked(node), pool); }
    void set_parent(ebb::NodeId node, ebb::NodeId parent, ebb::Name socket) override {
        NodeTree::set_parent(checked(node), parent, socket);
    }

private:
    ebb::NodeId checked(ebb::NodeId node) {
        calls_on_dead_nodes += contains(node) ? 0 : 1;
        return node;
    }
};

class Game {
public:
    /// One that `listens_late` has subscribers only while it ticks, and from its shutdown on.
    Game(bool shares_flags, bool listens_late) : listens_late_(listens_late), engine_(shares_flags) {
        game = this;
        ebb::MemoryMount files;
        files.add("base", {}).value();
        files.add("one", {}, {"base"}, "first").value();
        files.add("two", {}, {"base"}, "second").value();
        files.add("broken", {}, {"base", "missing"}).value();
        resources_.mount(std::make_unique<ebb::MemoryMount>(files)).value();
        entities_.add_group("free").value();
        entities_.add_group("tight", {}, 6).value();
        for (const char* const group : {"free", "tight"}) {
            for (const char* const asset : {"", "one", "two", "broken"})
                spawners_.push_back(entities_.spawner<Actor>(group, asset));
        }
        if (!listens_late) listen();
    }

    void expect(bool holds, const char* what) {
        if (!holds) faults.emplace_back(what);
    }

    /// Called by every hook.
    void call_back_in() {
        if (deferred_.empty()) return;
        const Step step = deferred_.back();
        deferred_.pop_back();
        ++depth_;
        perform(step);
        --depth_;
    }

    void step(const Step& step) {
        if (std::exchange(defer_next_, false)) return deferred_.push_back(step);
        perform(step);
        allocator_.fail(false);
        check();
    }

    void finish() {
        prepare_to_end();
        host_.shutdown();
        check();
        expect(actors.empty() && engine_.size() == 0, "an instance or a node is left");
        expect(log_.count(ebb::ErrorCode::leaked) == 0, "a handle leaked");
        // Without memory an event cannot be posted.
        for (const ebb::EntityHandle handle : handles_) {
            const int endings = endings_[handle.value];
            expect(!handle || endings == 1 || (starved_ && endings == 0), "a show did not end exactly once");
            const int hides = hides_[handle.value];
            expect(hides <= 1 && (hides == 1 || starved_ || !hidden_in_time_.contains(handle.value)),
                   "a hide was not heard exactly once");
        }
    }

    std::vector<std::string> faults;
    std::set<Actor*> actors;
    std::set<std::uint64_t> shown;
    std::set<std::uint64_t> hidden;

private:
    void listen() {
        if (!subscriptions_.empty()) return;
        auto& bus = host_.add<ebb::EventBus>();
        subscriptions_.push_back(bus.subscribe<ebb::ShowEnded>([this](const auto& e) { ++endings_[e.entity.value]; }));
        subscriptions_.push_back(bus.subscribe<ebb::EntityHidden>([this](const auto& e) {
            expect(endings_[e.entity.value] == 1 || starved_, "a hide was heard before its show");
            ++hides_[e.entity.value];
        }));
    }

    void prepare_to_end() {
        if (std::exchange(ending_, true)) return;
        listen();
        hidden_in_time_ = hidden;
    }

    void tick(ebb::Duration elapsed) {
        if (!ending_) listen();
        host_.tick(elapsed);
        if (listens_late_ && !ending_) subscriptions_.clear();
    }

    void detach(ebb::EntityHandle entity) {
        const bool was_alive = entities_.alive(entity);
        const bool undisturbed = deferred_.empty();
        const std::optional<ebb::Transform> before = entities_.world_transform(entity);
        expect(entities_.detach(entity).has_value() == was_alive, "detach disagrees with alive");
        expect(!undisturbed || entities_.world_transform(entity) == before, "detach moved an entity");
    }

    void patch(const char* asset) {
        ebb::MemoryMount files;
        files.add(asset, {}).value();
        static_cast<void>(resources_.mount(std::make_unique<ebb::MemoryMount>(files)));
    }

    [[nodiscard]] ebb::EntityHandle pick(int draw) const {
        return handles_[handles_.size() - 1 - draw % std::min<std::size_t>(handles_.size(), 12)];
    }

    void show(const Step& step) {
        const ebb::ShowOptions options{.position = {static_cast<float>(step.a % 7), 0, 0},
                                       .parent = step.b % 3 == 0 ? pick(step.b / 3) : ebb::EntityHandle(),
                                       .id = static_cast<std::uint64_t>(step.b % 7 == 0 ? 1 + step.a % 3 : 0),
                                       .scope = step.b % 4 == 1 ? scopes_[step.b / 4 % 2].id() : ebb::ScopeId(),
                                       .pooled_only = step.b % 17 == 0};
        const auto& spawner = spawners_[step.a % spawners_.size()];
        if (const auto handle = step.verb == Verb::show ? spawner.show(options) : spawner.show_now(options)) {
            handles_.push_back(*handle);
        }
    }

    void reconfigure(const Step& step) {
        const ebb::Profile profile{.soft_capacity = 1,
                                   .hard_capacity = static_cast<std::size_t>(1 + step.a % 3),
                                   .allow_runtime_expand = step.b % 5 != 0,
                                   .overflow = static_cast<ebb::Overflow>(step.b % 6),
                                   .activation = static_cast<ebb::Activation>(step.a / 3 % 3),
                                   .reset = static_cast<ebb::Reset>(step.b / 6 % 4),
                                   .auto_recycle_delay = step.a % 5 == 0 ? 1s : ebb::never};
        static_cast<void>(entities_.configure({{{"p", profile}}, {{.group = "tight", .profile = "p"}}}));
    }

    void perform(const Step& step) {
        const ebb::EntityHandle entity = pick(step.a);
        const bool was_alive = entities_.alive(entity);
        switch (step.verb) {
            case Verb::show:
            case Verb::show_now:
                return show(step);
            case Verb::hide:
                expect(entities_.hide(entity, static_cast<ebb::HideMode>(step.b % 8 % 3 * (step.b % 2))).has_value() ==
                           was_alive,
                       "hide disagrees with alive");
                return expect(!entities_.alive(entity), "a hidden entity is alive");
            case Verb::hide_all:
                return entities_.hide_all();
            case Verb::attach:
                return static_cast<void>(entities_.attach(entity, pick(step.b), {}, {.position = {1, 0, 0}}));
            case Verb::detach:
                return detach(entity);
            case Verb::timer:
                return static_cast<void>(entities_.hide_after(entity, step.b % 3 * 1s));
            case Verb::watch:
                return static_cast<void>(entities_.hide_when(entity, [this, step](ebb::Entity&) {
                    call_back_in();
                    return step.b % 2 == 0;
                }));
            case Verb::tick:
                return depth_ == 0 ? tick(step.b % 9 == 0 ? 70s : 1s) : void();
            case Verb::finish_load:
                while (!jobs_.empty() && step.b % 4 != 0) {
                    jobs_.back()();
                    jobs_.pop_back();
                    if (step.b % 2 == 0) break;
                }
                return;
            case Verb::collect:
                return static_cast<void>(host_.find<ebb::ObjectPoolManager>()->collect());
            case Verb::warm:
                return static_cast<void>(spawners_[step.a % spawners_.size()].warm_up(step.b % 4, scopes_[step.b % 2]));
            case Verb::close_scope:
                scopes_[step.a % 2] = resources_.open_scope();
                return;
            case Verb::kill_node:
                for (const Actor* const actor : actors) {
                    if (actor->node() && actor->handle() == entity) return engine_.kill(actor->node());
                }
                return;
            case Verb::break_engine:
                engine_.failures_left = 1 + step.a % 2;
                return;
            case Verb::starve:
                starved_ = true;
                ebb::ReferencePool::trim_all();
                allocator_.fail(true);
                return show({Verb::show, step.a, step.b});
            case Verb::reconfigure:
                return reconfigure(step);
            case Verb::visit:
                return entities_.for_each([this](ebb::Entity&) { call_back_in(); });
            case Verb::range:
                return static_cast<void>(entities_.hide_beyond(entity, static_cast<float>(step.b % 5)));
            case Verb::prioritize:
                return static_cast<void>(entities_.set_priority(entity, step.b % 3));
            case Verb::low_memory:
                return host_.find<ebb::ObjectPoolManager>()->signal_low_memory();
            case Verb::patch:
                return patch(step.a % 2 == 0 ? "one" : "base");
            case Verb::defer:
                defer_next_ = true;
                return;
            case Verb::shutdown:
                prepare_to_end();
                return host_.shutdown();
        }
    }

    void check() {
        std::size_t loading = 0;
        for (const ebb::EntityHandle handle : handles_) {
            loading += entities_.loading(handle) ? 1 : 0;
            expect((entities_.get(handle) != nullptr) == shown.contains(handle.value), "get disagrees with the hooks");
            const ebb::EntityHandle parent = entities_.parent(handle);
            expect(!parent || std::ranges::count(entities_.children(parent), handle) == 1,
                   "a parent has lost its child");
            if (const ebb::Entity* const entity = entities_.get(handle)) {
                const ebb::Entity* const above = entities_.get(parent);
                expect(engine_.parent(entity->node()) == (above != nullptr ? above->node() : ebb::NodeId()),
                       "a node is misplaced");
                expect((parent && above == nullptr) ||
                           entity->world_transform().position.x ==
                               entity->position().x + (above != nullptr ? above->world_transform().position.x : 0),
                       "an entity is not where its parent puts it");
            }
        }
        const ebb::PoolStats stats = entities_.stats();
        expect(entities_.count() == shown.size(), "the count of shown entities is wrong");
        expect(entities_.loading_count() == loading, "the count of loading entities is wrong");
        expect(stats.active == shown.size() + loading, "the count of active instances is wrong");
        expect(stats.total == actors.size() + loading, "the count of instances is wrong");
        expect(stats.acquires - stats.releases == stats.active || engine_.size() == 0,
               "acquires and releases disagree");
        expect(engine_.calls_on_dead_nodes == 0, "the engine was called about a dead node");
    }

    ebb::test::DiagnosticsLog log_;
    ebb::test::TestAllocator allocator_;
    std::vector<ebb::EntityHandle> handles_{{}};
    std::map<std::uint64_t, int> endings_;
    std::map<std::uint64_t, int> hides_;
    std::set<std::uint64_t> hidden_in_time_;
    bool listens_late_;
    bool ending_ = false;
    std::vector<Step> deferred_;
    bool defer_next_ = false;
    bool starved_ = false;
    int depth_ = 0;
    std::vector<std::function<void()>> jobs_;
    StrictEngine engine_;
    ebb::Host host_;
    ebb::ResourceManager& resources_ = host_.add<ebb::ResourceManager>(
        ebb::ResourceOptions{.executor = [this](auto job) { jobs_.push_back(std::move(job)); }});
    ebb::EntityManager& entities_ = host_.add<ebb::EntityManager>(ebb::EntityOptions{.engine = &engine_});
    std::vector<ebb::Subscription> subscriptions_;
    std::vector<ebb::Spawner<Actor>> spawners_;
    std::array<ebb::Scope, 2> scopes_{resources_.open_scope(), resources_.open_scope()};
};

void Actor::on_create() {
    game->expect(std::exchange(life, Life::idle) == Life::fresh && game->actors.insert(this).second, "created twice");
    game->call_back_in();
}

void Actor::on_show(const ebb::SpawnContext& /*context*/) {
    game->expect(std::exchange(life, Life::shown) == Life::idle && game->shown.insert(handle().value).second,
                 "shown twice");
    const ebb::EntityHandle mine = handle();
    game->call_back_in();
    game->expect(handle() == mine && life != Life::dead, "reused or destroyed during on_show");
}

void Actor::on_update(const ebb::Tick& /*tick*/) {
    game->expect(life == Life::shown, "updated while not shown");
    const ebb::EntityHandle mine = handle();
    game->call_back_in();
    game->expect(handle() == mine && life != Life::dead, "reused or destroyed during on_update");
}

void Actor::on_hide() {
    game->expect(std::exchange(life, Life::idle) == Life::shown && game->shown.erase(handle().value) == 1,
                 "hidden twice");
    game->hidden.insert(handle().value);
    game->call_back_in();
    game->expect(life == Life::idle, "reused or destroyed during on_hide");
}

void Actor::on_destroy() {
    game->expect(std::exchange(life, Life::dead) == Life::idle && game->actors.erase(this) == 1,
                 "destroyed while shown");
    game->expect(asset().version() == 0 || asset<ebb::Bytes>() != nullptr, "its asset went first");
    game->call_back_in();
}

void Actor::on_reset_physics() { game->call_back_in(); }

void Actor::on_wake() { game->call_back_in(); }

void Actor::on_sleep() { game->call_back_in(); }

void Actor::on_attached(Entity& /*parent*/, ebb::Name /*socket*/) { game->call_back_in(); }

void Actor::on_child_detached(Entity& /*child*/) { game->call_back_in(); }

rc::Gen<Step> any_step() {
    using enum Verb;
    const auto draw = rc::gen::resize(100, rc::gen::inRange(0, 5040));
    return rc::gen::construct<Step>(
        rc::gen::weightedElement<Verb>(
            {{120, show},       {50, show_now},  {70, hide},        {5, hide_all},     {50, attach},      {10, detach},
             {15, timer},       {10, watch},     {60, tick},        {40, finish_load}, {10, collect},     {10, warm},
             {15, close_scope}, {15, kill_node}, {8, break_engine}, {3, starve},       {20, reconfigure}, {5, visit},
             {150, defer},      {3, shutdown},   {10, range},       {10, prioritize},  {5, low_memory},   {5, patch}}),
        draw, draw);
}

void play() {
    const auto steps = *rc::gen::container<std::vector<Step>>(any_step());
    const int mode = *rc::gen::element(0, 1, 2, 3);
    Game played(mode % 2 != 0, mode / 2 != 0);
    for (const Step& step : steps) {
        ++steps_run;
        played.step(step);
        RC_ASSERT(played.faults == std::vector<std::string>());
    }
    played.finish();
    RC_ASSERT(played.faults == std::vector<std::string>());
}

TEST(EntityModel, CountsAgreeWithTheHooksAfterEveryStep) {
    EXPECT_TRUE(rc::check(&play));
    std::printf("%zu steps\n", steps_run);
}

}  // namespace entity_model
