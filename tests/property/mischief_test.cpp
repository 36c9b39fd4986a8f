#include "property/mischief.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <deque>
#include <map>
#include <numeric>

#include "support/references_in_use.hpp"

namespace mischief {
namespace {

using namespace std::chrono_literals;

/// One host, and every kind of handle into it.
class Game {
public:
    Game() {
        ebb::MemoryMount files;
        files.add("base.m", {}).value();
        files.add("one.m", {}, {"base.m"}, "first").value();
        files.add("two.m", {}, {"base.m", "one.m"}, "second").value();
        files.add("broken.m", {}, {"base.m", "missing.m"}).value();
        resources_.mount(std::make_unique<Mount>(files)).value();
        resources_.add_loader({".m"}, Loader()).value();
        entities_.add_group<Loud>("free").value();
        entities_.add_group("ordered", random_profile(), 12, ebb::GroupOrder::showing).value();
        host_->add<Module>();
        if (run().one_in(2)) listen();
    }

    void play() {
        run().act = [this] { act(); };
        for (unsigned left = 20 + run().below(150); left != 0 && run().modules != 0; --left) {
            run().fuel = 12;
            surviving([this] { act(); });
            check_counts();
        }
        run().fuel = 30;
        if (run().one_in(2)) {
            surviving([this] { host_->shutdown(); });
            check_nothing_is_left();
            for (int left = 10; left != 0; --left) surviving([this] { act(); });
        }
        run().act = nullptr;
        host_.reset();
        for (const auto& job : std::exchange(jobs_, {})) job();
        check_nothing_is_left();
        run().expect(run().bundles == 0, "a bundle was left open");
        for (const auto& [id, calls] : callbacks_) run().expect(calls == 1, "a load's callback did not run once");
    }

private:
    template <class T>
    using Few = std::array<T, 6>;

    template <class T>
    static T& pick(Few<T>& few) {
        return few[run().below(few.size())];
    }
    /// The old value ends last, since that may pick the place again.
    template <class T>
    static void put(Few<T>& few, T value) {
        std::swap(pick(few), value);
    }
    template <class Enum>
    static Enum any(unsigned count) {
        return static_cast<Enum>(run().below(count));
    }
    template <class Code>
    static void surviving(Code code) {
        try {
            code();
        } catch (const Thrown&) {
            ++run().caught;
        }
    }

    static ebb::Name asset() { return std::array{"", "", "one.m", "two.m", "base.m", "broken.m"}[run().below(6)]; }
    static ebb::Name group() { return run().one_in(2) ? "free" : "ordered"; }
    static ebb::Name socket() { return std::array{"", "", "hand", "foot"}[run().below(4)]; }
    static ebb::Duration delay() {
        return std::array<ebb::Duration, 6>{0ms, 1ms, 16ms, 40ms, 20s, 5min}[run().below(6)];
    }
    static ebb::Profile random_profile() {
        if (run().one_in(3)) return {};
        return {.hard_capacity = 1 + run().below(5),
                .overflow = any<ebb::Overflow>(6),
                .trim = any<ebb::Trim>(3),
                .idle_trim_delay = delay(),
                .keep_asset_resident = run().one_in(6),
                .activation = any<ebb::Activation>(3),
                .reset = any<ebb::Reset>(4),
                .auto_recycle_delay = run().one_in(3) ? delay() : ebb::never,
                .preload_on_initialize = run().one_in(4)};
    }

    ebb::ResourceOptions resource_options() {
        ebb::ResourceOptions options{.workers = 0, .asset_expiry = delay(), .bundle_expiry = delay()};
        if (run().one_in(2)) return options;
        options.executor = [this](std::function<void()> job) {
            run().one_in(2) ? job() : jobs_.push_back(std::move(job));
            run().misbehave("the executor");
        };
        return options;
    }

    void listen() {
        const auto hear = [this](const ebb::ShowEnded& event) {
            run().expect(ended_.insert(event.entity.value).second, "a show ended twice");
            run().misbehave("a handler");
        };
        put(subscriptions_, bus_.subscribe<ebb::ShowEnded>([this, hear, own = ++listeners_](const auto& event) {
            own == listeners_ ? hear(event) : run().misbehave("a handler");
        }));
        put(subscriptions_, bus_.subscribe<ebb::EntityHidden>([](const auto&) { run().misbehave("a handler"); }));
        put(subscriptions_, bus_.subscribe<ebb::WarmupFinished>([](const auto&) { run().misbehave("a handler"); }));
    }

    ebb::ScopeId scope() { return run().one_in(3) ? pick(scopes_).id() : ebb::ScopeId(); }
    ebb::EntityHandle entity() {
        return handles_.empty()
                   ? ebb::EntityHandle()
                   : handles_[handles_.size() - 1 - run().below(std::min<std::size_t>(handles_.size(), 8))];
    }
    ebb::ObjectId object() {
        return std::array{pick(objects_), pick(objects_), pick(assets_).id(),
                          entities_.instance(entity())}[run().below(4)];
    }

    template <class T>
    void show() {
        const ebb::ShowOptions options{.parent = run().one_in(5) ? entity() : ebb::EntityHandle(),
                                       .socket = socket(),
                                       .id = run().one_in(8) ? run().below(4) : 0,
                                       .scope = scope()};
        const auto spawner = entities_.spawner<T>(group(), asset());
        if (run().one_in(4)) put<ebb::AnySpawner>(spawners_, spawner);
        if (const auto shown = run().one_in(2) ? spawner.show(options) : spawner.show_now(options))
            handles_.push_back(*shown);
    }

    void configure() {
        ebb::PoolConfig config{.profiles = {{"chosen", random_profile()}}};
        config.rules.push_back({.prefix = run().one_in(2) ? "" : "one",
                                .profile = "chosen",
                                .prewarm = run().below(3),
                                .phase = any<ebb::WarmupPhase>(2)});
        static_cast<void>(entities_.configure(config));
    }

    void load_async() {
        const int id = ++requests_;
        const ebb::LoadTicket ticket =
            resources_.load_async<Model>(asset(), {.scope = scope()}, [this, id](auto loaded) {
                ++callbacks_[id];
                if (loaded) put<ebb::AnyAsset>(assets_, std::move(*loaded));
                run().misbehave("a load's callback");
            });
        if (ticket.pending()) callbacks_.try_emplace(id, 0);
        put(tickets_, ticket);
    }

    void add_object() {
        const ebb::ObjectPool<Thing> pool = pick(pools_);
        ebb::Ref<Thing> thing = ebb::ReferencePool::acquire<Thing>();
        if (!pool) return;
        thing->emplace(pick(assets_));
        thing->pooled = true;
        ++run().objects;
        if (run().one_in(2)) {
            put(objects_, pool.add(std::move(thing), {.priority = static_cast<int>(run().below(2))}).value());
        } else {
            put(leases_, pool.add_spawned(std::move(thing)).value());
        }
    }

    void visit() {
        std::uint64_t last = 0;
        entities_.for_each<Quiet>(group(), [&](Quiet& each) {
            run().expect(each.state() == ebb::InstanceState::active, "an entity that is not shown was visited");
            const bool in_order = std::exchange(last, each.serial()) < each.serial();
            run().expect(in_order || each.group() != ebb::Name("ordered"), "an ordered group was visited out of order");
            each.hook("a visitor");
        });
    }

    void kill_node() {
        if (!engine_) return;
        const ebb::Entity* const shown = entities_.get(entity());
        const std::vector<ebb::NodeId> roots = engine_->children({});
        if (shown != nullptr) return engine_->lose(shown->node());
        if (roots.empty()) return;
        const ebb::NodeId root = roots[run().below(roots.size())];
        const std::vector<ebb::NodeId> below = engine_->children(root);
        engine_->lose(below.empty() || run().one_in(3) ? root : below.back());
    }

    void run_job() {
        if (jobs_.empty()) return;
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        job();
    }

    void act() {
        unsigned chosen = run().below(total_weight_);
        for (const auto& [weight, action] : actions_) {
            if (chosen < weight) return action();
            chosen -= weight;
        }
    }

    void check_counts() {
        if (run().modules == 0) return check_nothing_is_left();
        run().fuel = 0;
        std::size_t all = 0;
        int loud = 0;
        entities_.for_each([&](ebb::Entity& each) { all += entities_.get(each.handle()) == &each ? 1 : 0; });
        entities_.for_each<Loud>([&](Loud& each) { loud += each.shown ? 1 : 0; });
        run().expect(all == entities_.count() && loud == run().shown,
                     "the entities that are shown are not those counted");
        run().expect(entities_.stats().active == all + entities_.loading_count(),
                     "an instance is spawned without an entity");
    }

    void check_nothing_is_left() const {
        run().expect(run().modules == 0, "a module was not shut down");
        run().expect(run().entities == 0 && run().shown == 0, "an entity outlived the shutdown");
        run().expect(run().objects == 0, "an object outlived the shutdown");
        run().expect(run().assets == 0, "an asset outlived the shutdown");
        run().expect(!engine_ || engine_->size() == 0, "a node outlived the shutdown");
    }

    template <class Call>
    static std::pair<unsigned, std::function<void()>> with(unsigned weight, Call call) {
        return {weight, [call] { static_cast<void>(call()); }};
    }

    std::deque<std::function<void()>> jobs_;
    std::map<int, int> callbacks_;
    std::set<std::uint64_t> ended_;
    int requests_ = 0;
    int listeners_ = 0;
    std::vector<ebb::EntityHandle> handles_;
    Few<ebb::AnySpawner> spawners_;
    Few<ebb::Scope> scopes_;
    Few<ebb::AnyAsset> assets_;
    Few<ebb::LoadTicket> tickets_;
    Few<ebb::WarmupTicket> warmups_;
    Few<ebb::ObjectPool<Thing>> pools_;
    Few<ebb::Lease<Thing>> leases_;
    Few<ebb::ObjectId> objects_;
    Few<ebb::Subscription> subscriptions_;

    std::unique_ptr<Engine> engine_ =
        run().one_in(3) ? nullptr : std::make_unique<Engine>(!run().one_in(3), run().one_in(2));
    std::unique_ptr<ebb::Host> host_ = std::make_unique<ebb::Host>();
    ebb::ResourceManager& resources_ = host_->add<ebb::ResourceManager>(resource_options());
    ebb::EntityManager& entities_ = host_->add<ebb::EntityManager>(ebb::EntityOptions{.engine = engine_.get()});
    ebb::ObjectPoolManager& manager_ = host_->add<ebb::ObjectPoolManager>();
    ebb::EventBus& bus_ = host_->add<ebb::EventBus>();

    const std::vector<std::pair<unsigned, std::function<void()>>> actions_{
        with(1, [this] { host_->shutdown(); }),
        with(30, [this] { host_->tick(delay()); }),
        with(30, [this] { show<Loud>(); }),
        with(25, [this] { show<Quiet>(); }),
        with(20,
             [this] {
                 return entities_.hide(entity(), run().one_in(3) ? any<ebb::HideMode>(3) : ebb::HideMode::recycle);
             }),
        with(1, [this] { entities_.hide_all(); }),
        with(1, [this] { return entities_.hide_all(group()); }),
        with(12, [this] { return entities_.attach(entity(), entity(), socket()); }),
        with(5, [this] { return entities_.detach(entity()); }),
        with(8, [this] { return entities_.hide_after(entity(), delay()); }),
        with(2, [this] { return entities_.hide_beyond(entity(), 2); }),
        with(3,
             [this] {
                 return entities_.hide_when(entity(), [](ebb::Entity& each) {
                     static_cast<Quiet&>(each).hook("a predicate");
                     return run().one_in(3);
                 });
             }),
        with(2, [this] { return entities_.hide_on(entity(), ebb::Signal::collision); }),
        with(2, [this] { return entities_.signal(entity(), ebb::Signal::collision); }),
        with(2, [this] { return entities_.set_locked(entity(), run().one_in(2)); }),
        with(2, [this] { return entities_.set_priority(entity(), static_cast<int>(run().below(3))); }),
        with(3, [this] { return entities_.world_transform(entity()); }),
        with(3,
             [this] {
                 if (ebb::Entity* const shown = entities_.get(entity())) shown->set_rotation({});
             }),
        with(6, [this] { visit(); }),
        with(4, [this] { kill_node(); }),
        with(4, [this] { configure(); }),
        with(1, [this] { entities_.set_busy(run().one_in(2)); }),
        with(5, [this] { put(warmups_, ebb::AnySpawner(pick(spawners_)).warm_up(run().below(5), scope())); }),
        with(2, [this] { put(warmups_, entities_.warm_up(any<ebb::WarmupPhase>(2), scope())); }),
        with(2, [this] { pick(warmups_).cancel(); }),
        with(2, [this] { put(spawners_, {}); }),
        with(8, [this] { put(scopes_, resources_.open_scope()); }),
        with(3, [this] { pick(scopes_).close(); }),
        with(2, [this] { pick(scopes_).close_gradually(); }),
        with(1, [this] { return pick(scopes_).progress(); }),
        with(4, [this] { put(assets_, resources_.load_any(asset(), {.scope = scope()}).value_or({})); }),
        with(6, [this] { load_async(); }),
        with(3, [this] { put(assets_, {}); }),
        with(2, [this] { return ebb::LoadTicket(pick(tickets_)).cancel(); }),
        with(1, [this] { pick(tickets_).raise_priority(5); }),
        with(1, [this] { resources_.set_hot_reload(run().one_in(2) ? 0ms : ebb::never); }),
        with(8, [this] { run_job(); }),
        with(6,
             [this] {
                 const ebb::PoolOptions options{
                     .mode = any<ebb::SpawnMode>(2), .capacity = run().below(4), .expire_after = delay()};
                 put(pools_, manager_.create<Thing>(std::to_string(run().below(9)), options).value_or({}));
             }),
        with(10, [this] { add_object(); }),
        with(6, [this] { put(leases_, ebb::ObjectPool<Thing>(pick(pools_)).spawn()); }),
        with(5, [this] { put(leases_, {}); }),
        with(1, [this] { return manager_.destroy(ebb::AnyPool(pick(pools_))); }),
        with(1, [this] { return ebb::AnyPool(pick(pools_)).set_capacity(run().below(3)); }),
        with(1, [this] { return pick(spawners_).pool().release_unused(); }),
        with(3, [this] { return manager_.add_dependency(object(), object()); }),
        with(1, [this] { return manager_.remove_dependency(object(), object()); }),
        with(3, [this] { return manager_.collect(); }),
        with(1, [this] { manager_.signal_low_memory(); }),
        with(1, [this] { manager_.sample_costs(run().below(2)); }),
        with(1, [this] { return manager_.why_alive(object()); }),
        with(1, [this] { return ebb::take_snapshot(*host_); }),
        with(3, [this] { return bus_.post(Ping()); }),
        with(2, [this] { bus_.send(Ping()); }),
        with(1, [this] { listen(); }),
        with(2, [this] { put(subscriptions_, {}); })};
    const unsigned total_weight_ = std::accumulate(actions_.begin(), actions_.end(), 0U,
                                                   [](unsigned sum, const auto& each) { return sum + each.first; });
};

unsigned from_environment(const char* name, unsigned usual) {
    const char* const text = std::getenv(name);
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : usual;
}

// For more, or for one: EBB_FIRST_SEED=7 EBB_SEEDS=100000 ebb_property_tests --gtest_filter='Mischief.*'
TEST(Mischief, NoCallOutCanBreakTheHost) {
    const unsigned first = from_environment("EBB_FIRST_SEED", 0);
    const unsigned count = from_environment("EBB_SEEDS", 500);
    const std::uint64_t references = ebb::test::references_in_use();
    for (unsigned seed = first; seed != first + count; ++seed) {
        mischief::Run shared(seed);
        const auto previous = ebb::set_diagnostics_handler([](const ebb::Diagnostic& /*heard*/) {
            if (run().one_in(3)) run().misbehave_quietly("the diagnostics handler");
        });
        Game().play();
        ebb::set_diagnostics_handler(previous);
        ASSERT_EQ(shared.faults, std::set<std::string>()) << "seed " << seed;
        ASSERT_EQ(ebb::test::references_in_use(), references) << "seed " << seed;
    }
    // Every kind of call-out in mischief.hpp and above has had its turn.
    if (count < 500) return;
    EXPECT_EQ(mischief::Run::places.size(), 49U);
}

}  // namespace
}  // namespace mischief
