#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <ebb/host.hpp>
#include <ebb/object_pool_manager.hpp>
#include <map>
#include <set>

#include "support/diagnostics_log.hpp"
#include "support/test_allocator.hpp"

// The model keeps every object in one map and scans it for each decision. Ebb must release the same objects.
namespace pool_model {

using std::chrono::seconds;

/// Pool 0 is single-spawn, pool 1 multi-spawn.
constexpr int pool_count = 2;
/// Seconds after which a low-memory signal has stopped asking vetoes.
constexpr int veto_rounds = 10;

struct Model {
    struct Item {
        int pool = 0;
        int name = 0;
        int priority = 0;
        int spawns = 0;
        bool locked = false;
        bool veto = false;
        int last_use = 0;
        int order = 0;
        std::multiset<int> needs;
    };
    struct Pool {
        std::size_t capacity = ebb::unlimited;
        int expiry = 1'000'000;
    };

    std::map<int, Item> items;
    std::array<Pool, pool_count> pools;
    int now = 0;
    int uses = 0;
    int added = 0;
    bool closed = false;

    void use(Item& item) { item.last_use = now, item.order = ++uses; }
    [[nodiscard]] std::size_t size(int pool) const {
        return std::ranges::count(items, pool, [](const auto& each) { return each.second.pool; });
    }
    [[nodiscard]] bool releasable(int id) const {
        const Item& item = items.at(id);
        return item.spawns == 0 && !item.locked && !item.veto &&
               std::ranges::none_of(items, [&](const auto& user) { return user.second.needs.contains(id); });
    }
    [[nodiscard]] bool reaches(int from, int to) const {
        return from == to || std::ranges::any_of(items.at(from).needs, [&](int next) { return reaches(next, to); });
    }
    /// Releases the first of the pool, in eviction order, that `wanted` accepts.
    bool release_one(int pool, const std::function<bool(const Item&)>& wanted) {
        std::map<std::pair<int, int>, int> order;
        for (const auto& [id, item] : items) {
            if (item.pool == pool && wanted(item) && releasable(id)) order[{item.priority, item.order}] = id;
        }
        return !order.empty() && items.erase(order.begin()->second) != 0;
    }
    void sweep(int pool) {
        while (release_one(pool, [&](const Item& item) { return now - item.last_use >= pools[pool].expiry; })) {
        }
        while (size(pool) > pools[pool].capacity && release_one(pool, [](const Item&) { return true; })) {
        }
    }
    void shed(int pool) {
        if (size(pool) > pools[pool].capacity) sweep(pool);
    }
    /// The object that a spawn takes, or 0.
    [[nodiscard]] int candidate(int pool, int name) const {
        std::map<int, int> by_order{{0, 0}};
        for (const auto& [id, item] : items) {
            if (item.pool == pool && item.name == name && (pool == 1 || item.spawns == 0)) by_order[item.order] = id;
        }
        return by_order.rbegin()->second;
    }
};

struct System;

struct Tracked final : ebb::Object<std::pair<System*, int>> {
    void on_release(ebb::ReleaseCause cause) override;
    [[nodiscard]] bool can_release() const override;
};

struct System {
    System() {
        for (int pool = 0; pool < pool_count; ++pool) {
            // Only explicit calls sweep, so that the model need not know the scheduler's order.
            pools[pool] = *manager.create<Tracked>(
                std::to_string(pool), {.mode = static_cast<ebb::SpawnMode>(pool), .sweep_interval = ebb::never});
        }
    }

    ebb::test::DiagnosticsLog log;
    ebb::test::TestAllocator allocator;
    std::set<int> alive;
    std::set<int> vetoes;
    std::multimap<int, int> users;
    std::map<int, ebb::ObjectId> ids;
    std::vector<std::string> faults;
    ebb::Host host;
    ebb::ObjectPoolManager& manager = host.add<ebb::ObjectPoolManager>();
    std::array<ebb::ObjectPool<Tracked>, pool_count> pools;
    std::multimap<int, ebb::Handle<Tracked>> held;
    std::vector<ebb::Handle<Tracked>> stale{{}};
};

bool Tracked::can_release() const { return !target().first->vetoes.contains(target().second); }

void Tracked::on_release(ebb::ReleaseCause /*cause*/) {
    auto& [system, id] = target();
    if (system->alive.erase(id) != 1) system->faults.emplace_back("released twice");
    for (auto [user, end] = system->users.equal_range(id); user != end; ++user) {
        if (system->alive.contains(user->second)) system->faults.emplace_back("released before its user");
    }
    // It calls back in, with a misuse and a query.
    if (system->pools[0].release(system->ids[id])) system->faults.emplace_back("released from its own hook");
    if (system->pools[0].size() + system->pools[1].size() != system->alive.size())
        system->faults.emplace_back("miscounted");
}

std::size_t steps_run = 0;

enum class Verb : std::uint8_t {
    add,
    starve,
    spawn,
    unspawn,
    misuse,
    lock,
    veto,
    rank,
    link,
    limit,
    wait,
    sweep,
    collect,
    low_memory,
    stop
};

struct Step final : rc::state::Command<Model, System> {
    Verb verb = *rc::gen::weightedElement<Verb>({{60, Verb::add},
                                                 {10, Verb::starve},
                                                 {50, Verb::spawn},
                                                 {60, Verb::unspawn},
                                                 {10, Verb::misuse},
                                                 {20, Verb::lock},
                                                 {10, Verb::veto},
                                                 {20, Verb::rank},
                                                 {30, Verb::link},
                                                 {10, Verb::limit},
                                                 {20, Verb::wait},
                                                 {10, Verb::sweep},
                                                 {5, Verb::collect},
                                                 {5, Verb::low_memory},
                                                 {1, Verb::stop}});
    int a = *rc::gen::resize(100, rc::gen::inRange(0, 720));
    int b = *rc::gen::resize(100, rc::gen::inRange(0, 720));

    static int pick(const Model& model, int draw) {
        return model.items.empty() ? 0 : std::next(model.items.begin(), draw % std::ssize(model.items))->first;
    }
    /// Names are unique in the multi-spawn pool.
    [[nodiscard]] int name_to_add(const Model& model) const { return a % 2 == 0 ? b % 3 : model.added + 1; }
    [[nodiscard]] int name_to_spawn(const Model& model) const { return a % 2 == 0 ? b % 3 : pick(model, b); }

    void apply(Model& model) const override {
        if (model.closed) return;
        const int pool = a % 2;
        const int id = pick(model, a);
        Model::Item none;
        Model::Item& item = id != 0 ? model.items[id] : none;
        if (verb == Verb::add) {
            const Model::Item fresh{pool, name_to_add(model), b % 4, b % 5 == 0 ? 1 : 0};
            model.use(model.items[++model.added] = fresh);
            model.shed(pool);
        } else if (const int taken = model.candidate(pool, name_to_spawn(model)); verb == Verb::spawn && taken != 0) {
            ++model.items[taken].spawns;
        } else if (verb == Verb::unspawn && item.spawns != 0 && --item.spawns == 0) {
            model.use(item);
            model.shed(item.pool);
        } else if (verb == Verb::link && id != 0 && !model.reaches(pick(model, b), id)) {
            item.needs.insert(pick(model, b));
        } else if (verb == Verb::limit) {
            model.pools[pool] = {static_cast<std::size_t>(b % 12), 1 + b % 7};
            model.sweep(pool);
        } else if (verb == Verb::collect || verb == Verb::low_memory) {
            const auto any = [](const Model::Item&) { return true; };
            while (model.release_one(0, any) || model.release_one(1, any)) {
            }
        } else if (verb == Verb::stop) {
            model = {.closed = true};
        }
        if (verb == Verb::lock) item.locked = b % 2 == 0;
        if (verb == Verb::veto) item.veto = b % 2 == 0;
        if (verb == Verb::rank) item.priority = b % 4;
        if (verb == Verb::wait) model.now += b % 3;
        if (verb == Verb::low_memory) model.now += veto_rounds;
        if (verb == Verb::sweep) model.sweep(pool);
    }

    void add(const Model& model, System& system) const {
        const int id = model.added + 1;
        const ebb::ObjectOptions options{.name = std::to_string(name_to_add(model)), .priority = b % 4};
        system.alive.insert(id);
        if (b % 5 != 0) {
            system.ids[id] = system.pools[a % 2].add(Tracked::wrap({&system, id}), options).value();
        } else {
            auto lease = system.pools[a % 2].add_spawned(Tracked::wrap({&system, id}), options).value();
            system.ids[id] = lease;
            system.held.emplace(id, lease.detach());
        }
    }

    void on_object(const Model& model, System& system, int id) const {
        const auto& pool = system.pools[model.items.at(id).pool];
        if (verb == Verb::lock) RC_ASSERT(pool.set_locked(system.ids[id], b % 2 == 0).has_value());
        if (verb == Verb::rank) RC_ASSERT(pool.set_priority(system.ids[id], b % 4).has_value());
        if (verb == Verb::veto) system.vetoes.erase(id);
        if (verb == Verb::veto && b % 2 == 0) system.vetoes.insert(id);
        if (const auto spawn = verb == Verb::unspawn ? system.held.extract(id) : decltype(system.held)::node_type()) {
            RC_ASSERT(pool.unspawn(system.stale.emplace_back(spawn.mapped())).has_value());
        }
        if (const int used = pick(model, b); verb == Verb::link) {
            const bool linked = system.manager.add_dependency(system.ids[id], system.ids[used]).has_value();
            RC_ASSERT(linked == !model.reaches(used, id));
            if (linked) system.users.emplace(used, id);
        }
    }

    void signal_low_memory(System& system) const {
        system.manager.set_tick_budget({.count = static_cast<std::size_t>(1 + b % 3)});
        system.manager.signal_low_memory();
        for (int round = 0; round < veto_rounds; ++round) {
            system.host.tick(seconds(1));
            while (system.manager.has_due_work()) system.host.tick(seconds(0));
        }
    }

    void run(const Model& model, System& system) const override {
        const auto& pool = system.pools[a % 2];
        if (model.closed) {
            RC_ASSERT(!pool.add(Tracked::wrap({&system, 0})) && !pool.spawn("0"));
        } else if (verb == Verb::add) {
            add(model, system);
        } else if (verb == Verb::starve) {
            std::vector<ebb::Ref<Tracked>> hoard;
            system.allocator.fail(true);
            while (auto spare = ebb::ReferencePool::acquire<Tracked>()) hoard.push_back(std::move(spare));
            const auto refused = pool.add(Tracked::wrap({&system, 0}));
            system.allocator.fail(false);
            RC_ASSERT(refused.error().code() == ebb::ErrorCode::out_of_memory);
        } else if (verb == Verb::spawn) {
            ebb::Lease<Tracked> lease = pool.spawn(std::to_string(name_to_spawn(model)));
            const int id = lease ? lease->target().second : 0;
            RC_ASSERT(id == model.candidate(a % 2, name_to_spawn(model)));
            if (lease) system.held.emplace(id, lease.detach());
        } else if (verb == Verb::limit) {
            // Changed together, and swept once whether or not they differ from before.
            ebb::PoolOptions options = pool.options();
            options.capacity = b % 12;
            options.expire_after = seconds(1 + b % 7);
            const bool same =
                options.capacity == pool.options().capacity && options.expire_after == pool.options().expire_after;
            same ? static_cast<void>(pool.sweep()) : pool.configure(options).value();
        } else if (const int id = pick(model, a); id != 0) {
            on_object(model, system, id);
        }
        if (verb == Verb::misuse) RC_ASSERT(!pool.unspawn(system.stale[b % system.stale.size()]));
        if (verb == Verb::wait) system.host.tick(seconds(b % 3));
        if (verb == Verb::sweep) pool.sweep();
        if (verb == Verb::collect) system.manager.collect();
        if (verb == Verb::low_memory) signal_low_memory(system);
        if (verb == Verb::stop) system.host.shutdown();

        ++steps_run;
        const Model expected = nextState(model);
        RC_ASSERT(system.faults == std::vector<std::string>());
        RC_ASSERT(system.alive.size() == expected.items.size());
        for (const auto& [id, item] : expected.items) {
            const Tracked* const real = system.pools[item.pool].get(system.ids[id]);
            RC_ASSERT(real != nullptr && static_cast<int>(real->spawn_count()) == item.spawns);
        }
    }

    void show(std::ostream& out) const override { out << static_cast<int>(verb) << "(" << a << ", " << b << ")"; }
};

void play() {
    System system;
    rc::state::check(Model(), system, rc::state::gen::execOneOfWithArgs<Step>());
    system.host.shutdown();
    RC_ASSERT(system.alive.empty() && system.faults.empty());
    RC_ASSERT(ebb::ReferencePool::stats<Tracked>().in_use == 0U);
}

TEST(PoolModel, ReleasesWhatTheModelReleases) {
    EXPECT_TRUE(rc::check(&play));
    std::printf("%zu steps\n", steps_run);
}

}  // namespace pool_model
