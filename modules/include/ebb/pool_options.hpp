#pragma once

#include <ebb/name.hpp>
#include <ebb/time.hpp>

#include <optional>

namespace ebb {

enum class SpawnMode : std::uint8_t {
    /// An object has one user at a time.
    single,
    /// An object is shared, and counts its users.
    multi,
};

/// Which idle object of a name is handed out.
enum class SpawnOrder : std::uint8_t { newest_first, oldest_first };

/// How a pool decides what to keep. The defaults keep everything.
struct PoolOptions {
    /// Fixed once the pool exists.
    SpawnMode mode = SpawnMode::single;
    /// Idle objects are released while the pool holds more than this. It never refuses an object.
    std::size_t capacity = unlimited;
    /// Real time since an object's last use.
    Duration expire_after = never;
    /// Zero: a tick sweeps the pool as soon as something is due. Otherwise: this long after its last sweep.
    Duration sweep_interval = Duration::zero();
    /// Pools with a lower priority give up their objects first.
    std::int32_t priority = 0;
    SpawnOrder order = SpawnOrder::newest_first;
    /// Capacity and expiry never shrink the pool below this many objects.
    std::size_t floor = 0;
    /// The most objects that one tick releases. If set, what is over capacity waits for a tick too.
    std::size_t batch = unlimited;
    /// Like `capacity`, for the sum of the objects' `bytes`.
    std::size_t byte_budget = unlimited;
    /// What is over capacity stays until it has been idle this long, so that a busy pool does not thrash.
    Duration surplus_delay = Duration::zero();
    bool trim_on_low_memory = true;
};

/// How an object enters a pool.
struct ObjectOptions {
    /// What `spawn` asks for. Objects may share a name.
    Name name;
    /// Lower priorities are evicted first.
    std::int32_t priority = 0;
    bool locked = false;
    /// Counts against the pool's `byte_budget`.
    std::size_t bytes = 0;
    /// Replaces the pool's `expire_after`.
    std::optional<Duration> expire_after;
};

/// A pool's counts since it was created. Times are real time.
struct PoolStats {
    std::uint64_t total = 0;
    /// Objects with a spawn.
    std::uint64_t active = 0;
    std::uint64_t idle = 0;
    std::uint64_t bytes = 0;
    /// Spawns: `hits`, and objects that were added spawned.
    std::uint64_t acquires = 0;
    /// Unspawns.
    std::uint64_t releases = 0;
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    std::uint64_t peak_active = 0;
    std::uint64_t peak_total = 0;
    std::uint64_t creations = 0;
    std::uint64_t destructions = 0;
    /// Objects added for a request that found none idle, as against ahead of need.
    std::uint64_t expansions = 0;
    /// Requests that found an instance pool full.
    std::uint64_t exhaustions = 0;
    /// Entities that hid by themselves.
    std::uint64_t auto_recycles = 0;
    /// From spawn to unspawn.
    Duration mean_lifetime{};
    /// From unspawn, or creation, to the next spawn.
    Duration mean_idle_time{};
    /// Zero unless `ObjectPoolManager::sample_costs` is on.
    Duration mean_acquire_cost{};
    Duration mean_release_cost{};
};

}  // namespace ebb
