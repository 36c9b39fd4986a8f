#pragma once

#include <ebb/detail/host_core.hpp>
#include <ebb/detail/idle_index.hpp>
#include <ebb/detail/pool_counters.hpp>
#include <ebb/object.hpp>

#include <string>

namespace ebb::detail {

class PoolSet;
class BudgetMeter;

/// Objects to release if they are unused, taken from the back.
using WorkList = PagedVector<SlotRef>;

/// The part of a manager's state that the hot paths read.
struct PoolClock {
    Duration now{};
    /// Since the clock last moved.
    std::uint32_t uses = 0;
    /// No tick will come.
    bool hostless = false;
    /// While set, objects that become idle or lose their last dependent are noted here, to be released in turn.
    WorkList* cascade = nullptr;
};

/// How reports speak of a pool.
struct PoolLabels {
    /// A literal.
    std::string_view noun = "object";
    /// Set for an entity group's pools.
    Name group;
    Name asset;
    /// The names of the scopes that each hold one spawn of an object. May be empty.
    std::function<std::vector<Name>(const ObjectBase& object)> holding_scopes;
    /// Edges between its objects only mirror others, which tell a reader more.
    bool mirrors_edges = false;

    /// Whether it is one of Ebb's own, which only its layer may destroy.
    [[nodiscard]] bool reserved() const noexcept { return noun != "object"; }
};

/// Whether a T can have spawn hooks. Knowing that it cannot saves two virtual calls a use.
template <class T>
inline constexpr bool may_have_hooks = !(std::is_final_v<T> && requires {
    requires std::is_same_v<decltype(&T::on_spawn), void (ObjectBase::*)()>;
    requires std::is_same_v<decltype(&T::on_unspawn), void (ObjectBase::*)()>;
});

/// A pool without its type. Functions that take an entry trust that it is this pool's, and that the thread is right.
/// Those that can release an object or call a hook need a Guard, unless they say that they open one.
class PoolCore : public std::enable_shared_from_this<PoolCore> {
public:
    PoolCore(std::shared_ptr<PoolSet> set, Name name, std::uint32_t type, const PoolOptions& options);

    // Adding, spawning and unspawning.

    /// Takes the object over, withheld, unless it returns an error.
    Result<> admit(ObjectBase* object, const ObjectOptions& options, bool hooked);
    /// The same, without the checks.
    void enter(ObjectBase& object, const ObjectOptions& options, bool hooked);
    /// Spawns a withheld object, or offers it.
    void settle(PoolEntry& withheld, bool spawned);
    /// `settle`, under a guard of its own. The result is stale if the object is gone again.
    SlotRef settle_for_caller(PoolEntry& withheld, bool spawned);

    /// Null on a miss. It opens a guard, and checks the thread.
    EBB_INLINE SlotRef spawn(Name name) {
        if (!fast()) [[unlikely]]
            return spawn_slowly(name);
        return spawn_from(names_.find(name.id()));
    }
    /// Runs no hook.
    EBB_INLINE void take_spawn(PoolEntry& entry) noexcept {
        if (entry.spawn_count++ != 0) {
            ++counters_.shared_spawns;
            return;
        }
        if (options_.mode == SpawnMode::single) unlink<NameBucket>(entry);
        IdleIndex::remove(entry);
        begin_use(entry);
    }
    /// The same for the newest idle object of a single-spawn pool.
    EBB_INLINE PoolEntry* take_newest(NameBucket& bucket) noexcept {
        if (bucket.recent.empty() && bucket.passed.empty()) [[unlikely]]
            return nullptr;
        PoolEntry& entry = bucket.recent.empty() ? bucket.passed.back() : bucket.recent.back();
        IdleIndex::remove(entry);
        take_unlaned(entry);
        return &entry;
    }
    /// The same for an idle one that is in no lane.
    EBB_INLINE void take_unlaned(PoolEntry& entry) noexcept {
        entry.spawn_count = 1;
        unlink<NameBucket>(entry);
        begin_use(entry);
    }
    /// Whether this thread may end a use. Any thread, whatever becomes of the host meanwhile.
    [[nodiscard]] EBB_INLINE static bool on_thread_of(Slot& use) noexcept {
        return SlotBlock::of(use).host.load(std::memory_order_acquire)->on_own_thread();
    }
    /// The use must be live. It opens a guard that does not throw.
    EBB_INLINE static void unspawn(Slot& use) noexcept {
        PoolEntry& entry = *use.entry;
        PoolCore& pool = *SlotBlock::of(use).pool;
        if (!pool.plain_ || entry.has(PoolEntry::hooked)) [[unlikely]]
            return pool.unspawn_slowly(entry);
        pool.drop_spawn(entry, use);
    }
    /// Leaves that to the host's thread. Any thread.
    EBB_COLD static void unspawn_later(SlotRef use) noexcept;
    /// Ends the spawn of an object of a single-spawn pool that has no hooks, if no Lease or Handle was made of it.
    EBB_INLINE void drop_unleased_spawn(PoolEntry& entry) {
        entry.spawn_count = 0;
        end_use(entry);
    }
    /// Releases an object whatever its lock, dependents or veto, and counts the end of its spawn, if it has one.
    void discard(PoolEntry& entry);
    /// What `spawn` would take, or null.
    [[nodiscard]] PoolEntry* candidate(Name name) const noexcept {
        return closed_ ? nullptr : candidate(names_.find(name.id()));
    }

    /// In a multi-spawn pool a detached handle has a ticket, so that a second unspawn cannot take another's spawn.
    std::uint64_t issue_ticket();
    [[nodiscard]] bool holds_ticket(std::uint64_t ticket) const noexcept;
    /// It opens a guard.
    Result<> unspawn_handle(SlotRef use, std::uint64_t ticket);

    // One object's settings.

    [[nodiscard]] EBB_INLINE static SlotRef ref(const PoolEntry& entry) noexcept { return entry.pool().own_ref(entry); }
    [[nodiscard]] EBB_INLINE SlotRef own_ref(const PoolEntry& entry) const noexcept {
        Slot& slot = slots_[entry.slot];
        return {&slot, slot.current()};
    }
    /// The entry, if the object is in this pool and the thread is right. Otherwise refuses `call`.
    Result<PoolEntry*> resolve(ObjectId id, std::string_view call) const;
    void set_locked(PoolEntry& entry, bool locked);
    void set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry);
    void set_bytes(PoolEntry& entry, std::size_t bytes);
    /// Takes the memory that `pin` and `unpin` need, so that they cannot fail.
    void prepare_to_pin(PoolEntry& entry);
    /// Counts a dependent, without a use.
    void pin(PoolEntry& entry);
    void unpin(PoolEntry& entry) noexcept;

    /// Runs user code on an object, which is not released meanwhile. Returns false if it threw or the object is gone.
    template <class Code>
    static bool call_on(PoolEntry& entry, Code code) {
        ++entry.holds;
        const bool returned = entry.pool().host().call(code);
        return let_go(entry) && returned;
    }

    // Releasing. Each returns how many objects went.

    /// Releases what has expired, then evicts until `quota` have gone; without one, down to the capacity.
    std::size_t sweep(std::optional<std::size_t> quota);
    std::size_t release_unused(BudgetMeter& budget);
    /// It opens a guard, and checks the thread.
    std::size_t release_if(const std::function<bool(const ObjectBase&)>& filter, std::size_t count);
    /// Asks the veto, which may do anything. True if the object is still there and may go.
    static bool releasable(PoolEntry& entry);
    /// Asks nothing.
    void release(PoolEntry& entry, ReleaseCause cause);
    /// Lets other pools have the slots of one that a burst has left empty.
    void shrink_if_empty() noexcept {
        if (size_ == 0) slots_.shrink();
    }
    /// Null if no object is unused.
    [[nodiscard]] PoolEntry* longest_idle() { return idle_.longest_idle(); }
    [[nodiscard]] bool has_unused() { return size_ > options_.floor && idle_.next_to_evict() != nullptr; }
    [[nodiscard]] bool over_budget() const noexcept { return bytes_ > options_.byte_budget; }

    // The pool.

    /// Refuses `call` on another thread and, if `must_be_open`, once the pool is destroyed.
    Result<> check(std::string_view call, bool must_be_open = true) const;
    /// It opens a guard, and checks the thread.
    Result<> configure(const PoolOptions& options);
    /// Whether calls may skip `check` and cost sampling.
    [[nodiscard]] EBB_INLINE bool fast() const noexcept { return host_->on_own_thread() && plain_; }
    [[nodiscard]] EBB_INLINE bool plain() const noexcept { return plain_; }
    [[nodiscard]] EBB_INLINE bool sheds() const noexcept { return sheds_; }
    /// The counts to time the next spawn or unspawn into, or null if it is not its turn.
    CostSamples* sample(CostSamples PoolCounters::*cost) noexcept;
    [[nodiscard]] const PoolOptions& options() const noexcept { return options_; }
    [[nodiscard]] Name name() const noexcept { return name_; }
    [[nodiscard]] std::uint32_t type() const noexcept { return type_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool closed() const noexcept { return closed_; }
    [[nodiscard]] HostCore& host() const noexcept { return *host_; }
    [[nodiscard]] PoolSet& set() const noexcept { return *set_; }
    [[nodiscard]] std::vector<SlotRef> objects() const { return slots_.occupied(); }
    /// The same without a list. `visit(PoolEntry&)` may release any, but not add.
    template <class Visit>
    void for_each(Visit visit) const {
        slots_.for_each(visit);
    }
    [[nodiscard]] PoolStats stats() const noexcept { return counters_.stats(size_, bytes_); }
    [[nodiscard]] PoolCounters& counters() noexcept { return counters_; }
    [[nodiscard]] const PoolLabels& labels() const noexcept { return labels_; }

private:
    friend class PoolSet;
    friend class ReleaseScheduler;
    friend class Sweep;

    static constexpr std::uint32_t no_ticket = ~std::uint32_t{0};
    struct Ticket {
        /// Odd while it is out.
        std::uint32_t generation;
        std::uint32_t next_free;
    };

    [[nodiscard]] EBB_INLINE PoolEntry* candidate(NameBucket* bucket) const noexcept {
        if (bucket == nullptr || (bucket->recent.empty() && bucket->passed.empty())) [[unlikely]]
            return nullptr;
        if (options_.order == SpawnOrder::newest_first) [[likely]]
            return &(bucket->recent.empty() ? bucket->passed : bucket->recent).back();
        return &(bucket->passed.empty() ? bucket->recent : bucket->passed).front();
    }

    EBB_INLINE SlotRef spawn_from(NameBucket* bucket) {
        PoolEntry* const entry = candidate(bucket);
        if (entry == nullptr) [[unlikely]] {
            ++counters_.misses;
            return {};
        }
        take_spawn(*entry);
        if (entry->has(PoolEntry::hooked)) [[unlikely]]
            return run_spawn_hook(*entry);
        Slot& slot = slots_[entry->slot];
        return {&slot, slot.current()};
    }

    EBB_INLINE void drop_spawn(PoolEntry& entry, Slot& slot) {
        if (--entry.spawn_count != 0) {
            ++counters_.shared_releases;
            return;
        }
        slot.advance(Slot::use_step);
        if (options_.mode == SpawnMode::multi) unlink<NameBucket>(entry);
        end_use(entry);
    }

    EBB_INLINE void begin_use(PoolEntry& entry) noexcept {
        const Duration now = clock_->now;
        counters_.begin_use(now - std::exchange(entry.last_use, now));
    }

    EBB_INLINE void end_use(PoolEntry& entry) {
        const Duration now = clock_->now;
        counters_.end_use(now - std::exchange(entry.last_use, now));
        entry.use_order = ++clock_->uses;
        NameBucket& bucket = entry.bucket();
        bucket.recent.push_back(entry);
        if (entry.has(PoolEntry::passed | PoolEntry::laned) || sheds_ || clock_->cascade != nullptr) [[unlikely]]
            return after_use(entry);
        if (bucket.idle_position == not_in_heap && !entry.has(PoolEntry::locked | PoolEntry::depended_on)) [[unlikely]]
            after_use(entry);
    }

    /// Ends a hold. Returns false if the object is gone now.
    static bool let_go(PoolEntry& entry);
    SlotRef spawn_slowly(Name name);
    SlotRef run_spawn_hook(PoolEntry& entry);
    void unspawn_slowly(PoolEntry& entry);
    void after_use(PoolEntry& entry);
    /// For an object that has lost its lock or its last dependent.
    void was_let_go(PoolEntry& entry) noexcept;
    void became_unused(PoolEntry& entry) noexcept;
    void note_for_cascade(PoolEntry& entry) noexcept;
    NameBucket& add_bucket(Name name);
    void leave_bucket(NameBucket& bucket) noexcept;
    void finish_release(PoolEntry& entry);
    [[nodiscard]] bool over() const noexcept { return size_ > options_.capacity || bytes_ > options_.byte_budget; }
    [[nodiscard]] bool waits_for_ticks() const noexcept { return options_.batch != unlimited && !clock_->hostless; }
    void update_sheds() noexcept { sheds_ = over() && !waits_for_ticks(); }
    void update_plain() noexcept;

    HostCore* host_;
    PoolClock* clock_;
    /// Open, and no cost is sampled.
    bool plain_ = false;
    /// Over its capacity, and that does not wait for a tick.
    bool sheds_ = false;
    bool closed_ = false;
    bool shed_pending_ = false;
    PoolCounters counters_;
    PoolOptions options_;
    IdMap<NameBucket> names_;
    SlotTable slots_;
    std::size_t size_ = 0;
    std::size_t bytes_ = 0;
    IdleIndex idle_;
    PagedVector<Ticket> tickets_;
    std::uint32_t first_free_ticket_ = no_ticket;
    std::shared_ptr<PoolSet> set_;
    PoolLabels labels_;
    Name name_;
    std::uint32_t type_;

    // The PoolSet's.
    std::uint64_t serial_ = 0;
    PoolCore* next_by_name_ = nullptr;
    PoolCore* next_to_shed_ = nullptr;
    HostCore::Keeper keeper_;

    // The Sweep's.
    bool in_sweep_ = false;
    /// The last one was cut short.
    bool sweep_unfinished_ = false;

    // The ReleaseScheduler's.
    /// A tick's budget cut short a sweep that an unspawn had started.
    bool sweep_owed_ = false;
    /// Its last visit met only vetoes.
    bool stubborn_ = false;
    /// It has used up this tick's batch.
    bool resting_ = false;
    PoolCore* next_resting_ = nullptr;
    std::uint32_t timer_position_ = not_in_heap;
    std::uint32_t ready_position_ = not_in_heap;
    Duration last_sweep_{};
    /// Objects that vetoed are not asked again by a tick before this.
    Duration retry_at_{};
    std::uint64_t batch_tick_ = 0;
    std::size_t batch_used_ = 0;
};

}  // namespace ebb::detail
