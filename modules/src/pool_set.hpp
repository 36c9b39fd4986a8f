#pragma once

#include <ebb/detail/pool_core.hpp>
#include <ebb/detail/spares.hpp>

#include <span>
#include <unordered_map>

#include "release_scheduler.hpp"

namespace ebb::detail {

/// A manager's pools, and the work that spans them. Its pools keep it alive.
class PoolSet : public PoolClock, public std::enable_shared_from_this<PoolSet> {
public:
    using Pool = std::shared_ptr<PoolCore>;

    /// Refuses `call` on another thread.
    [[nodiscard]] Result<> check(std::string_view call) const;
    /// The entry, if the object is in one of these pools. Otherwise refuses `call`.
    Result<PoolEntry*> resolve(ObjectId id, std::string_view call) const;

    Result<Pool> create(Name name, std::uint32_t type, const PoolOptions& options);
    [[nodiscard]] Pool find(Name name) const;
    [[nodiscard]] std::vector<Pool> by_creation() const;
    [[nodiscard]] std::vector<Pool> by_priority() const;
    /// Destroys the pools, the last one's objects first.
    void destroy(std::span<const Pool> pools, bool report_leaks);
    void set_sample_period(std::uint32_t period);

    /// Sweeps a pool that is over capacity. Inside a release it waits for the outermost one, so that a chain of
    /// hooks that unspawn into further pools does not recurse.
    void shed(PoolCore& pool);
    void enter_release() noexcept { ++releasing_; }
    void leave_release() {
        if (--releasing_ == 0 && !(shedding_.empty() && destroyed_.empty())) finish_deferred();
    }

    /// Releases what is unused among `work`, and what that leaves unused. What the budget does not reach stays in it.
    std::size_t release_chains(std::vector<SlotRef>& work, BudgetMeter& budget);
    std::size_t collect(BudgetMeter& budget);

    ReleaseScheduler scheduler{*this};
    ThreadToken thread = this_thread();
    Budget tick_budget{.count = 256};
    /// For `collect_gradually`.
    std::vector<SlotRef> gradual;
    std::uint32_t sample_period = 0;
    Spares<NameBucket> buckets;
    Spares<ObjectLinks> links;
    std::uint64_t searches = 0;
    bool updating = false;
    bool closed = false;

private:
    void finish_deferred();
    [[nodiscard]] bool has_doomed_object() const;

    /// Releases in progress.
    unsigned releasing_ = 0;
    std::unordered_map<Name, Pool> pools_;
    /// Destroyed pools stay in memory until their last object's hook, and every release, has returned.
    std::vector<Pool> destroyed_;
    /// Closed by a shutdown, module by module, and waiting for such a hook to return.
    std::vector<std::vector<Pool>> postponed_;
    std::vector<Pool> shedding_;
    std::uint64_t serials_ = 0;
};

/// While it lives, objects that become idle or lose their last dependent are added to `work`.
class CascadeInto {
public:
    CascadeInto(PoolClock& clock, std::vector<SlotRef>& work) noexcept
        : clock_(clock), outer_(std::exchange(clock.cascade, &work)) {}
    CascadeInto(const CascadeInto&) = delete;
    CascadeInto& operator=(const CascadeInto&) = delete;
    ~CascadeInto() { clock_.cascade = outer_; }

private:
    PoolClock& clock_;
    std::vector<SlotRef>* outer_;
};

/// Refuses options that no pool can follow.
Result<> check_options(Name pool, const PoolOptions& options);

}  // namespace ebb::detail
