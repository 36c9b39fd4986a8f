#pragma once

#include <ebb/detail/budget_meter.hpp>

#include <list>
#include <unordered_map>

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// One pool's part of a warm-up.
struct WarmupItem {
    /// Both are null once it has ended.
    std::shared_ptr<WarmupJob> job;
    InstancePool* pool = nullptr;
    std::int32_t priority = 0;
    std::size_t count = 0;
    /// Instances not yet counted as done.
    std::size_t left = 0;
    LoadTicket ticket;
    /// Held until the instances hold it.
    std::optional<Result<AnyAsset>> asset;
};

/// One warm-up, over any number of pools.
struct WarmupJob {
    WarmupFinished outcome;
    ScopeId scope;
    /// Null once it has ended.
    Warmer* warmer = nullptr;
    std::vector<std::shared_ptr<WarmupItem>> items;
    std::size_t open_items = 0;
};

/// Creates instances ahead of need, a few each tick. Calls need a Guard.
class Warmer {
public:
    struct Goal {
        std::shared_ptr<InstancePool> pool;
        std::size_t count;
    };

    Warmer(World& world, EventBus& events, const Budget& budget) noexcept
        : world_(world), events_(events), budget_(budget) {}

    WarmupTicket start(const std::vector<Goal>& goals, WarmupPhase phase, ScopeId scope);
    WarmupTicket start_phase(WarmupPhase phase, ScopeId scope);
    /// Starts what needs no call from the game: `app_initialize` and `preload_on_initialize`.
    void start_automatic(const std::shared_ptr<InstancePool>& pool);
    /// After a change of rules or groups: makes and warms the pools that rules of `app_initialize` name.
    void start_ruled_pools();

    void update();
    /// For a scope that is closing.
    void cancel(ScopeId scope);
    /// Returns whether any was running.
    bool cancel_all();
    /// Makes the next tick end it. It needs no Guard.
    void cancel_soon(std::shared_ptr<WarmupJob> job) { cancelled_.push_back(std::move(job)); }
    void add_progress(ScopeId scope, Progress& progress) const;

private:
    /// The pools that rules of this phase name, in groups that have a type. It opens those that are missing.
    std::vector<std::shared_ptr<InstancePool>> ruled_pools(WarmupPhase phase);
    void request_asset(const std::shared_ptr<WarmupItem>& item);
    void advance(WarmupItem& item, BudgetMeter& budget);
    void cancel(WarmupJob& job);
    void end(WarmupItem& item, const Error* failure);
    void finish(WarmupJob& job);

    World& world_;
    EventBus& events_;
    Budget budget_;
    /// Highest priority first. Only `update` takes any out.
    std::list<std::shared_ptr<WarmupItem>> items_;
    /// By open scope, for its progress.
    std::unordered_map<std::uint32_t, std::vector<std::shared_ptr<WarmupJob>>> scoped_jobs_;
    std::vector<std::shared_ptr<WarmupJob>> cancelled_;
    /// What is left of each pool's own budget in this tick, by its number.
    std::unordered_map<std::uint32_t, BudgetMeter> pool_budgets_;
    std::uint64_t ids_ = 0;
    bool groups_checked_ = true;
};

}  // namespace ebb::detail
