#include <ebb/host.hpp>
#include <ebb/object_pool_manager.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "replayer.hpp"

namespace replay {
namespace {

/// What the hooks saw during one operation.
struct Seen {
    std::vector<std::string> calls;
    std::map<long long, bool> released;
    std::vector<std::string> releasing_pools;

    void note(char call, long long id) { calls.push_back(fmt::format("{}{}", call, id)); }
};

struct Label {
    Seen* seen;
    std::string pool;
    long long id;
    bool veto = false;
};

struct Released : ebb::Object<Label> {
    [[nodiscard]] bool can_release() const override { return !target().veto; }
    void on_release(ebb::ReleaseCause cause) override {
        Seen& seen = *target().seen;
        seen.released[target().id] = cause == ebb::ReleaseCause::shutdown;
        if (seen.releasing_pools.empty() || seen.releasing_pools.back() != target().pool) {
            seen.releasing_pools.push_back(target().pool);
        }
    }
};

struct Plain final : Released {};

struct Hooked final : Released {
    void on_spawn() override { target().seen->note('+', target().id); }
    void on_unspawn() override { target().seen->note('-', target().id); }
};

std::size_t capacity(const Words& line, std::size_t index) {
    return word(line, index) == "none" ? ebb::unlimited : static_cast<std::size_t>(number(line, index));
}

ebb::Duration milliseconds(const Words& line, std::size_t index) {
    if (word(line, index) == "none") return ebb::never;
    return std::chrono::round<ebb::Duration>(std::chrono::duration<double, std::milli>(std::atof(line[index].c_str())));
}

ebb::Name name(const Words& line, std::size_t index) { return word(line, index) == "-" ? ebb::Name() : line[index]; }

std::string or_dash(const std::vector<std::string>& items) { return items.empty() ? "-" : joined(items); }

template <class Traced>
class PoolsReplayer final : public Replayer {
public:
    PoolsReplayer() { manager_.set_tick_budget({}); }

    ebb::Result<std::string> run(const Words& line) override {
        seen_ = {};
        returned_ = "-";
        std::vector<ebb::AnyPool> observed;
        if (line[0] == "tick" || line[0].starts_with("manager_")) {
            on_all_pools(line);
            observed = manager_.pools();
        } else {
            const auto pool = line[0] == "create_pool" ? create(line) : manager_.template find<Traced>(word(line, 1));
            if (!pool) return pool.error();
            if (const ebb::Result<> done = on_pool(*pool, line); !done) return done.error();
            observed.push_back(*pool);
        }
        std::size_t count = 0;
        std::size_t releasable = 0;
        for (const ebb::AnyPool& pool : observed) {
            count += pool.size();
            releasable += pool.releasable_count();
        }
        std::vector<std::string> released;
        released.reserve(seen_.released.size());
        for (const auto& [id, shutdown] : seen_.released)
            released.push_back(fmt::format("{}{}", id, shutdown ? "!" : ""));
        return fmt::format("ret={} calls={} rel={} count={} can={}", returned_, or_dash(seen_.calls), or_dash(released),
                           count, releasable);
    }

private:
    using Pool = ebb::ObjectPool<Traced>;
    static constexpr bool plain = std::is_same_v<Traced, Plain>;

    /// A plain replayer keeps leases, whose end is the fastest unspawn, and notes the calls itself.
    void keep(long long id, ebb::Lease<Traced> lease) {
        if constexpr (plain) {
            seen_.note('+', id);
            leases_.emplace(id, std::move(lease));
        } else {
            spawns_.emplace(id, lease.detach());
        }
    }

    ebb::Result<Pool> create(const Words& line) {
        return manager_.template create<Traced>(
            word(line, 1), {.mode = word(line, 2) == "multi" ? ebb::SpawnMode::multi : ebb::SpawnMode::single,
                            .capacity = capacity(line, 3),
                            .expire_after = milliseconds(line, 4),
                            .sweep_interval = milliseconds(line, 5),
                            .priority = static_cast<std::int32_t>(number(line, 6))});
    }

    void on_all_pools(const Words& line) {
        if (line[0] == "tick") return host_.tick(milliseconds(line, 1));
        if (line[0] != "manager_release" && line[0] != "manager_release_unused") reject(line, "unknown operation");
        line[0] == "manager_release" ? manager_.sweep() : manager_.release_unused();
        returned_ = or_dash(seen_.releasing_pools);
    }

    ebb::Result<> add(const Pool& pool, const Words& line) {
        const long long id = number(line, 2);
        const ebb::ObjectOptions options{.name = name(line, 3),
                                         .priority = static_cast<std::int32_t>(number(line, 5)),
                                         .locked = number(line, 6) != 0};
        auto object = Traced::wrap({&seen_, line[1], id});
        if (number(line, 4) == 0) {
            const auto added = pool.add(std::move(object), options);
            if (!added) return added.error();
            objects_[id] = *added;
            return {};
        }
        auto lease = pool.add_spawned(std::move(object), options);
        if (!lease) return lease.error();
        objects_[id] = lease->id();
        keep(id, std::move(*lease));
        return {};
    }

    ebb::Result<> on_pool(const Pool& pool, const Words& line) {
        const std::string& operation = line[0];
        if (operation == "register") return add(pool, line);
        if (operation == "set_capacity") return pool.set_capacity(capacity(line, 2));
        if (operation == "set_expire") return pool.set_expire_after(milliseconds(line, 2));
        if (operation == "destroy_pool") return manager_.destroy(pool);
        if (operation == "set_interval") {
            ebb::PoolOptions options = pool.options();
            options.sweep_interval = milliseconds(line, 2);
            return pool.configure(options);
        }
        if (operation == "spawn") {
            ebb::Lease<Traced> lease = pool.spawn(name(line, 2));
            returned_ = "none";
            if (lease) {
                const long long id = lease->target().id;
                returned_ = std::to_string(id);
                keep(id, std::move(lease));
            }
        } else if (operation == "can_spawn") {
            returned_ = pool.can_spawn(name(line, 2)) ? "1" : "0";
        } else if (operation == "release") {
            pool.sweep();
        } else if (operation == "release_n") {
            pool.sweep(capacity(line, 2));
        } else if (operation == "release_unused") {
            pool.release_unused();
        } else if (operation != "create_pool") {
            return on_object(pool, line);
        }
        return {};
    }

    ebb::Result<> on_object(const Pool& pool, const Words& line) {
        const std::string& operation = line[0];
        const ebb::ObjectId id = known(objects_, number(line, 2), line);
        Traced* const object = pool.get(id);
        if (object == nullptr) reject(line, "the object is not in that pool");
        if (operation == "set_locked") return pool.set_locked(id, number(line, 3) != 0);
        if (operation == "set_priority") return pool.set_priority(id, static_cast<std::int32_t>(number(line, 3)));
        if (operation == "unspawn") {
            if (const auto lease = leases_.extract(number(line, 2))) {
                seen_.note('-', lease.key());
                return {};
            }
            const auto spawn = spawns_.extract(number(line, 2));
            return pool.unspawn(spawn ? spawn.mapped() : ebb::Handle<Traced>());
        }
        if (operation == "set_veto") {
            object->target().veto = number(line, 3) != 0;
        } else if (operation == "inspect") {
            returned_ = fmt::format("{},{:d},{}", object->spawn_count(), object->locked(), object->priority());
        } else if (operation == "release_object") {
            returned_ = pool.release(id) ? "1" : "0";
        } else {
            reject(line, "unknown operation");
        }
        return {};
    }

    Seen seen_;
    std::string returned_;
    ebb::Host host_;
    ebb::ObjectPoolManager& manager_ = host_.add<ebb::ObjectPoolManager>();
    std::map<long long, ebb::ObjectId> objects_;
    std::multimap<long long, ebb::Handle<Traced>> spawns_;
    std::multimap<long long, ebb::Lease<Traced>> leases_;
};

}  // namespace

std::unique_ptr<Replayer> make_pools_replayer(bool plain) {
    if (plain) return std::make_unique<PoolsReplayer<Plain>>();
    return std::make_unique<PoolsReplayer<Hooked>>();
}

}  // namespace replay
