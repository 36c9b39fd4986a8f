#pragma once

#include <ebb/detail/pool_core.hpp>

#include <map>
#include <span>

#include "pool/dependencies.hpp"
#include "pool/low_memory.hpp"
#include "pool/release_scheduler.hpp"

namespace ebb::detail {

/// A manager's pools, and the work that spans them. Its pools keep it alive.
class PoolSet : public PoolClock, public std::enable_shared_from_this<PoolSet> {
public:
    using Pool = std::shared_ptr<PoolCore>;

    /// Spans one release. A pool that goes over its capacity meanwhile is swept when the outermost one ends, so that a
    /// chain of hooks that unspawn into further pools does not recurse.
    class Releasing {
    public:
        explicit Releasing(PoolSet& set) noexcept : set_(set) { ++set.releasing_; }
        Releasing(const Releasing&) = delete;
        Releasing& operator=(const Releasing&) = delete;
        ~Releasing() {
            if (set_.releasing_ == 1 && set_.first_to_shed_ != nullptr) set_.shed_all();
            --set_.releasing_;
        }

    private:
        PoolSet& set_;
    };

    explicit PoolSet(std::shared_ptr<HostCore> owner) noexcept : host(std::move(owner)) {}

    /// Refuses `call` on another thread.
    [[nodiscard]] Result<> check(std::string_view call) const { return host->check_thread(call); }
    /// The entry, if the object is in one of these pools. Otherwise refuses `call`.
    Result<PoolEntry*> resolve(ObjectId id, std::string_view call) const;

    Result<Pool> create(Name name, std::uint32_t type, const PoolOptions& options, PoolLabels labels = {});
    [[nodiscard]] Pool make_destroyed(Name name, const PoolOptions& options);
    /// Null if there is none.
    [[nodiscard]] PoolCore* find(Name name) const noexcept;
    [[nodiscard]] std::vector<Pool> by_creation() const;
    [[nodiscard]] std::vector<Pool> by_priority() const;
    [[nodiscard]] static PoolRank rank_of(const PoolCore& pool) noexcept {
        return {pool.options_.priority, pool.serial_};
    }
    /// The first pool of at least that rank, or null.
    [[nodiscard]] PoolCore* first_from(PoolRank rank) const noexcept;
    /// For a pool whose priority has changed.
    void reorder(const PoolCore& pool, std::int32_t old_priority) noexcept;
    /// Frees the name, and refuses new objects. The pool stays in memory until the outermost Guard ends.
    void close(const Pool& pool) noexcept;
    void set_sample_period(std::uint32_t period);

    /// Any thread.
    void signal_low_memory();
    void collect_gradually(std::span<const ObjectId> objects);
    /// The same as `collect` or that, but what `lingers` stays.
    void free_leftovers(std::span<const ObjectId> objects, bool gradually);
    [[nodiscard]] bool at_rest() const noexcept {
        return chores_.load(std::memory_order_relaxed) == 0 && !scheduler.has_work();
    }
    [[nodiscard]] bool has_due_work() const noexcept;
    /// Does what is due, under the tick's budget.
    void update();
    /// For a lease that another thread has dropped.
    void end_dropped_spawn(Slot& use) noexcept;
    /// Without a host, does now what a tick would have done for other threads' calls.
    void catch_up();

    /// For an object that has been released. A tick does this under its budget.
    void let_go_of_needs(Vertex& vertex) noexcept;
    /// Goes on with what ticks have left of that. Without a budget, it comes to the end.
    void finish_letting_go(BudgetMeter* budget = nullptr) noexcept;

    /// Sweeps a pool that is over capacity, now or after the release in progress.
    void shed(PoolCore& pool);

    /// Releases what is unused among `work`, and what that leaves unused. What the budget does not reach stays in it.
    /// For low memory, it spares what has been used again, and the pools that ask for that.
    std::size_t release_chains(WorkList& work, BudgetMeter& budget, ReleaseCause cause = ReleaseCause::requested,
                               bool leftovers = false);
    std::size_t collect(BudgetMeter& budget);
    std::size_t collect(std::span<const ObjectId> objects);

    std::shared_ptr<HostCore> host;
    ReleaseScheduler scheduler{*this};
    LowMemory low_memory{*this};
    std::uint32_t sample_period = 0;
    Graph graph;
    bool closed = false;

private:
    enum Chore : unsigned {
        /// `gradual_`, `leftovers_`, `low_memory` or the graph may have work.
        in_progress = 1U << 0U,
        /// Another thread has signalled low memory. A flag needs no memory, unlike the host's inbox.
        signalled = 1U << 1U,
    };
    struct ByName {
        using Link = PoolCore*;
        static std::uint64_t key(Link pool) noexcept { return pool->name_.id(); }
        static Link next(Link pool) noexcept { return pool->next_by_name_; }
        static void set_next(Link pool, Link next) noexcept { pool->next_by_name_ = next; }
    };

    void shed_all();
    void add_work(WorkList& work, std::span<const ObjectId> objects) const;

    /// Releases in progress.
    unsigned releasing_ = 0;
    std::atomic<unsigned> chores_{0};
    std::map<PoolRank, Pool> pools_;
    LinearHash<ByName> by_name_;
    PoolCore* first_to_shed_ = nullptr;
    /// During a tick. The sweeps that its releases set off spend it too.
    BudgetMeter* tick_meter_ = nullptr;
    WorkList gradual_;
    WorkList leftovers_;
    /// Where the last `collect` ran out of budget.
    PoolRank collect_from_ = lowest_rank;
    std::uint64_t serials_ = 0;
};

/// While it lives, objects that become idle or lose their last dependent are added to `work`.
class CascadeInto {
public:
    CascadeInto(PoolClock& clock, WorkList& work) noexcept
        : clock_(clock), outer_(std::exchange(clock.cascade, &work)) {}
    CascadeInto(const CascadeInto&) = delete;
    CascadeInto& operator=(const CascadeInto&) = delete;
    ~CascadeInto() { clock_.cascade = outer_; }

private:
    PoolClock& clock_;
    WorkList* outer_;
};

/// Refuses options that no pool can follow.
Result<> check_options(Name pool, const PoolOptions& options);

}  // namespace ebb::detail
