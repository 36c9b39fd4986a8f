#pragma once

#include <list>

#include "instance_pool.hpp"

namespace ebb::detail {

/// One warm-up, over any number of pools.
struct WarmupJob {
    std::uint64_t id = 0;
    WarmupPhase phase = WarmupPhase::on_demand;
    ScopeId scope;
    Progress progress;
    std::optional<Error> error;
    bool cancelled = false;
    std::size_t open_items = 0;
};

/// Creates instances ahead of need, a few each tick.
class Warmer {
public:
    struct Goal {
        InstancePool* pool;
        std::size_t count;
    };

    explicit Warmer(World& world) noexcept : world_(world) {}

    WarmupTicket start(std::span<const Goal> goals, WarmupPhase phase, ScopeId scope);
    WarmupTicket start_phase(WarmupPhase phase, ScopeId scope);
    /// Starts what needs no call from the game: `app_initialize` and `preload_on_initialize`.
    void start_automatic(InstancePool& pool);
    /// After a change of rules or groups: makes and warms the pools that rules of this phase name.
    void open_ruled_pools(WarmupPhase phase);
    /// The `prewarm` of its rule or the `min_retained` of its profile.
    static std::size_t usual_count(const InstancePool& pool) noexcept;

    void update();
    /// With no scope, all.
    void cancel(ScopeId scope);
    void add_progress(ScopeId scope, Progress& progress) const;

private:
    /// One pool's part of a job.
    struct Item {
        std::shared_ptr<WarmupJob> job;
        InstancePool* pool;
        std::size_t count;
        /// Instances not yet counted as done.
        std::size_t left;
        LoadTicket ticket;
        /// Held until the instances hold it.
        std::optional<Result<AnyAsset>> asset;

        /// Counts all as done but at most this many.
        void leave(std::size_t most) noexcept {
            if (most < left) job->progress.done += std::exchange(left, most) - most;
        }
    };

    /// The pools that rules of this phase name, in groups that have a type. It makes those that are missing.
    std::vector<std::shared_ptr<InstancePool>> ruled_pools(WarmupPhase phase);
    void warn_of_misspelled_groups() const;
    /// True when the item has ended.
    bool advance(Item& item, BudgetMeter& budget);
    void end(Item& item, const Error* failure);
    void announce(const WarmupJob& job);

    World& world_;
    /// Highest priority first.
    std::list<Item> items_;
    /// Those with a scope that is open, for its progress.
    std::vector<std::shared_ptr<WarmupJob>> scoped_jobs_;
    /// The item whose hooks are running; it ends by itself.
    const Item* advancing_ = nullptr;
    std::uint64_t ids_ = 0;
    bool groups_checked_ = true;
};

}  // namespace ebb::detail
