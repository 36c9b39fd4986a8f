#pragma once

#include <ebb/detail/flat_id_map.hpp>
#include <ebb/detail/idle_index.hpp>
#include <ebb/detail/thread_token.hpp>
#include <ebb/object.hpp>
#include <ebb/pool_options.hpp>
#include <ebb/result.hpp>

#include <functional>
#include <memory>
#include <string>

namespace ebb::detail {

class PoolSet;
class BudgetMeter;

/// The part of a manager's state that the hot paths read.
struct PoolClock {
    Duration now{};
    std::uint64_t uses = 0;
    /// While set, objects that become idle or lose their last dependent are noted here, to be released in turn.
    std::vector<SlotRef>* cascade = nullptr;
};

/// How reports speak of a pool.
struct PoolLabels {
    std::string noun = "object";
    /// Set for an entity group's pools.
    std::string group;
    std::string asset;
    /// One of Ebb's own, which only its module may destroy.
    bool reserved = false;
    /// The names of the scopes that each hold one spawn of an object. May be empty.
    std::function<std::vector<Name>(Name object)> holding_scopes;
};

struct CostSamples {
    std::uint64_t calls = 0;
    std::uint64_t samples = 0;
    Duration total{};
};

struct PoolCounters {
    std::uint64_t hits = 0;
    std::uint64_t releases = 0;
    std::uint64_t active = 0;
    std::uint64_t peak_active = 0;
    std::uint64_t ended_uses = 0;
    /// In nanoseconds. Summed over many objects, integers would overflow within days.
    double idle_time = 0;
    double active_time = 0;
    std::uint64_t misses = 0;
    std::uint64_t peak_total = 0;
    std::uint64_t creations = 0;
    std::uint64_t added_spawned = 0;
    std::uint64_t expansions = 0;
    std::uint64_t exhaustions = 0;
    std::uint64_t auto_recycles = 0;
    CostSamples acquire_cost;
    CostSamples release_cost;
};

/// Whether a T can have spawn hooks. Knowing that it cannot saves two virtual calls a use.
template <class T>
inline constexpr bool may_have_hooks = !(std::is_final_v<T> && requires {
    requires std::is_same_v<decltype(&T::on_spawn), void (ObjectBase::*)()>;
    requires std::is_same_v<decltype(&T::on_unspawn), void (ObjectBase::*)()>;
});

/// A pool without its type. Functions that take an entry trust that it is this pool's, and that the thread is right.
class PoolCore : public std::enable_shared_from_this<PoolCore> {
public:
    PoolCore(std::shared_ptr<PoolSet> set, Name name, std::uint32_t type, const PoolOptions& options);

    // Adding, spawning and unspawning.

    /// Takes the object over, unless it returns an error.
    Result<> admit(ObjectBase* object, const ObjectOptions& options, bool hooked);
    /// Follows `admit`. The result is stale if the object is gone again.
    SlotRef settle(PoolEntry& admitted, bool spawned);

    /// Null on a miss.
    EBB_INLINE PoolEntry* spawn(Name name) {
        if (fast_thread_ != this_thread()) [[unlikely]]
            return spawn_slowly(name);
        return spawn_from(names_.find(name.id()));
    }
    /// Null if the object's hook destroyed the pool.
    EBB_INLINE PoolEntry* spawn(PoolEntry& entry) {
        ++counters.hits;
        if (entry.spawn_count++ == 0) begin_use(entry);
        if (entry.has(PoolEntry::hooked)) [[unlikely]]
            return run_spawn_hook(entry);
        return &entry;
    }
    /// Checks the thread. The use must be live.
    EBB_INLINE static bool unspawn(PoolEntry& entry) {
        PoolCore& pool = entry.pool();
        if (pool.fast_thread_ != this_thread() || entry.has(PoolEntry::hooked)) [[unlikely]] {
            return pool.unspawn_slowly(entry);
        }
        pool.drop_spawn(entry);
        return true;
    }
    /// Ends the only spawn of an object, and releases it whatever its lock or veto. No unspawn hook runs.
    void discard(PoolEntry& entry);
    /// What `spawn` would take, or null.
    [[nodiscard]] PoolEntry* candidate(Name name) const noexcept {
        NameBucket* const bucket = names_.find(name.id());
        return bucket == nullptr || bucket->candidates.empty() || closed_ ? nullptr : &bucket->candidates.front();
    }

    /// In a multi-spawn pool a detached handle has a ticket, so that a second unspawn cannot take another's spawn.
    std::uint64_t issue_ticket();
    [[nodiscard]] bool holds_ticket(std::uint64_t ticket) const noexcept;
    Result<> unspawn_handle(SlotRef use, std::uint64_t ticket);

    // One object's settings.

    /// The entry, if the object is in this pool and the thread is right. Otherwise refuses `call`.
    Result<PoolEntry*> resolve(ObjectId id, std::string_view call) const;
    void set_locked(PoolEntry& entry, bool locked);
    void set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry);
    void set_bytes(PoolEntry& entry, std::size_t bytes);
    /// Counts a dependent, without a use.
    void pin(PoolEntry& entry);
    void unpin(PoolEntry& entry);
    /// Keeps an object from being released while user code runs on it. `leave_hook` returns false if it is gone now.
    static void enter_hook(PoolEntry& entry) noexcept { ++entry.hooks_running; }
    static bool leave_hook(PoolEntry& entry) {
        if (--entry.hooks_running != 0 || !entry.has(PoolEntry::doomed)) [[likely]]
            return true;
        entry.pool().release(entry, ReleaseCause::shutdown);
        return false;
    }

    // Releasing. Each returns how many objects went.

    /// Releases what has expired, then evicts until `quota` have gone; without one, down to the capacity.
    std::size_t sweep(std::optional<std::size_t> quota);
    std::size_t release_unused(BudgetMeter& budget, ReleaseCause cause);
    std::size_t release_if(const std::function<bool(const ObjectBase&)>& filter, std::size_t count);
    /// Asks the veto, which may do anything. True if the object is still there and may go.
    static bool releasable(PoolEntry& entry);
    /// Asks nothing.
    void release(PoolEntry& entry, ReleaseCause cause);
    /// Null if no object is unused.
    [[nodiscard]] PoolEntry* longest_idle() { return idle_.longest_idle(); }

    // The pool.

    /// Refuses `call` on another thread and, if `must_be_open`, once the pool is destroyed.
    Result<> check(std::string_view call, bool must_be_open = true) const;
    Result<> configure(const PoolOptions& options);
    /// Whether calls may skip `check` and cost sampling.
    [[nodiscard]] bool fast() const noexcept { return fast_thread_ == this_thread(); }
    /// Whether the next call counted in `cost` is to be timed.
    bool samples(CostSamples& cost) const noexcept;
    [[nodiscard]] const PoolOptions& options() const noexcept { return options_; }
    [[nodiscard]] Name name() const noexcept { return name_; }
    [[nodiscard]] std::uint32_t type() const noexcept { return type_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool closed() const noexcept { return closed_; }
    [[nodiscard]] PoolSet& set() const noexcept { return *set_; }
    [[nodiscard]] std::vector<SlotRef> objects() const { return slots_.occupied(); }
    [[nodiscard]] PoolStats stats() const noexcept;

    EBB_INLINE PoolEntry* spawn_from(NameBucket* bucket) {
        if (bucket == nullptr || bucket->candidates.empty()) [[unlikely]] {
            ++counters.misses;
            return nullptr;
        }
        return spawn(bucket->candidates.front());
    }
    /// `unspawn` without the checks, for an object with no hooks.
    EBB_INLINE void drop_spawn(PoolEntry& entry) {
        ++counters.releases;
        if (--entry.spawn_count != 0) return;
        entry.slot->advance(Slot::use_step);
        end_use(entry);
    }
    /// The same for an object's only spawn, if no Lease or Handle was made of it. It leaves the slot untouched.
    EBB_INLINE void drop_unleased_spawn(PoolEntry& entry) {
        ++counters.releases;
        entry.spawn_count = 0;
        end_use(entry);
    }

private:
    friend class PoolSet;
    friend class ReleaseScheduler;
    friend class Sweep;

    EBB_INLINE void begin_use(PoolEntry& entry) noexcept {
        if (options_.mode == SpawnMode::single) unlink<NameBucket>(entry);
        IdleIndex::remove(entry);
        if (++counters.active > counters.peak_active) [[unlikely]]
            counters.peak_active = counters.active;
        counters.idle_time += stamp(entry);
    }

    EBB_INLINE void end_use(PoolEntry& entry) {
        --counters.active;
        ++counters.ended_uses;
        counters.active_time += stamp(entry);
        entry.use_order = ++clock_->uses;
        if (options_.mode == SpawnMode::multi) unlink<NameBucket>(entry);
        offer(entry);
        const bool queued = entry.has(PoolEntry::locked | PoolEntry::depended_on) || IdleIndex::append(entry);
        if (!queued || over_ || clock_->cascade != nullptr) [[unlikely]]
            after_use(entry);
    }

    EBB_INLINE void offer(PoolEntry& entry) const noexcept {
        auto& candidates = entry.bucket->candidates;
        options_.order == SpawnOrder::newest_first ? candidates.push_front(entry) : candidates.push_back(entry);
    }

    /// Sets the last use, and returns the nanoseconds since the one before.
    EBB_INLINE double stamp(PoolEntry& entry) const noexcept {
        return static_cast<double>((clock_->now - std::exchange(entry.last_use, clock_->now)).count());
    }

    PoolEntry* spawn_slowly(Name name);
    PoolEntry* run_spawn_hook(PoolEntry& entry);
    bool unspawn_slowly(PoolEntry& entry);
    void run_unspawn(PoolEntry& entry);
    void after_use(PoolEntry& entry);
    void became_unused(PoolEntry& entry);
    void shed_excess();
    void finish_release(PoolEntry& entry);
    void update_over() noexcept { over_ = size_ > options_.capacity || bytes_ > options_.byte_budget; }
    void update_fast_thread() noexcept;

    /// The owner's thread, or zero to send every call down the slow path.
    ThreadToken fast_thread_ = 0;
    PoolClock* clock_;
    bool over_ = false;
    bool closed_ = false;
    FlatIdMap<std::uint32_t, NameBucket> names_;
    PoolOptions options_;

public:
    PoolCounters counters;
    PoolLabels labels;
    std::uint32_t timer_position = not_in_heap;
    std::uint32_t ready_position = not_in_heap;

private:
    std::size_t size_ = 0;
    std::size_t bytes_ = 0;
    IdleIndex idle_{*this};
    SlotTable slots_;
    /// By ticket index; odd while the ticket is out.
    std::vector<std::uint32_t> ticket_generations_;
    std::vector<std::uint32_t> free_tickets_;
    std::shared_ptr<PoolSet> set_;
    Name name_;
    std::uint32_t type_;
    std::uint64_t serial_ = 0;
    Duration last_sweep_{};
    /// Objects that vetoed are not asked again by a tick before this.
    Duration retry_at_{};
    std::uint64_t batch_tick_ = 0;
    std::size_t batch_used_ = 0;
    bool shed_pending_ = false;
};

/// An object's links, made on first need.
ObjectLinks& links_of(PoolEntry& entry);
/// Makes `user` hold `used` until it is released. `spawns` hands one existing spawn of `used` over to the edge.
void link_objects(PoolEntry& user, PoolEntry& used, bool spawns);
void drop_edge(const ObjectLinks::Edge& edge);
/// Whether `from` is `to`, or depends on it by any path.
bool reaches(PoolEntry& from, PoolEntry& to);

}  // namespace ebb::detail
