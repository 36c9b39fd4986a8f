#pragma once

#include <ebb/detail/pool_core.hpp>

#include <span>
#include <unordered_map>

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
            if (set_.releasing_ == 1 && !set_.shedding_.empty()) set_.host->call([this] { set_.shed_all(); });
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
    /// Frees the name, and refuses new objects. The pool stays in memory until the outermost Guard ends.
    void close(const Pool& pool);
    void set_sample_period(std::uint32_t period);

    /// Sweeps a pool that is over capacity, now or after the release in progress.
    void shed(PoolCore& pool);

    /// Releases what is unused among `work`, and what that leaves unused. What the budget does not reach stays in it.
    std::size_t release_chains(std::vector<SlotRef>& work, BudgetMeter& budget);
    std::size_t collect(BudgetMeter& budget);

    std::shared_ptr<HostCore> host;
    ReleaseScheduler scheduler{*this};
    /// For `collect_gradually`.
    std::vector<SlotRef> gradual;
    std::uint32_t sample_period = 0;
    std::uint64_t searches = 0;
    bool closed = false;

private:
    void shed_all();

    /// Releases in progress.
    unsigned releasing_ = 0;
    std::unordered_map<Name, Pool> pools_;
    std::vector<PoolCore*> shedding_;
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
