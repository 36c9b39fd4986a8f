#pragma once

#include <ebb/detail/budget_meter.hpp>

#include <unordered_map>

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// One pool's part of a warm-up.
struct WarmupItem {
    /// While it waits for its asset: its group, its rank and its serial. Then: its rank, its pool's turn and its
    /// serial.
    using Key = std::tuple<std::int64_t, std::int64_t, std::uint64_t>;

    /// Both are null once it has ended.
    std::shared_ptr<WarmupJob> job;
    InstancePool* pool = nullptr;
    Key key;
    std::size_t count = 0;
    /// The instances that its job's progress counts as done, and those that it has created itself and not lost.
    std::size_t done = 0;
    std::size_t made = 0;
    /// How many it has been allowed to make again.
    std::size_t lost = 0;
    LoadTicket ticket;
    /// Where the asset was asked from. The rules may change meanwhile.
    Name mount;
    /// Held until the instances hold it.
    std::optional<Result<AnyAsset>> asset;
};

/// One warm-up, over any number of pools.
struct WarmupJob {
    WarmupFinished outcome;
    ScopeId scope;
    /// Null once it has ended.
    Warmer* warmer = nullptr;
    /// Ebb began it, to replace what a pool had lost. It has no event, and no part in its scope's progress.
    bool refill = false;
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

    void set_budget(const Budget& budget) noexcept { budget_ = budget; }

    WarmupTicket start(const std::vector<Goal>& goals, WarmupPhase phase, ScopeId scope);
    WarmupTicket start_phase(WarmupPhase phase, ScopeId scope);
    /// Starts what needs no call from the game: `app_initialize` and `preload_on_initialize`.
    void start_automatic(const std::shared_ptr<InstancePool>& pool);
    /// After a change of rules, or for a new group: makes and warms the pools that rules of `app_initialize` name.
    void start_ruled_pools(const Group* only = nullptr);
    /// Warms a pool back to a count, unless it has that many or is on its way there.
    void refill(InstancePool& pool, std::size_t count) noexcept;
    /// The same for a pool that may not grow, to what it was warmed to. It does nothing for others.
    void refill_if_fixed(InstancePool& pool) noexcept {
        if (!pool.profile().allow_runtime_expand) refill(pool, pool.reserved());
    }

    /// For an instance that low memory has taken in this frame. Others may follow, in any pool.
    void note_low_memory(std::uint64_t frame) noexcept { low_memory_in_ = frame; }

    void update();
    /// For a scope that is closing.
    void cancel(ScopeId scope);
    /// Returns whether any was running.
    bool cancel_all();
    /// Makes the next tick end it. It needs no Guard.
    void cancel_soon(std::shared_ptr<WarmupJob> job) { cancelled_.push_back(std::move(job)); }
    void add_progress(ScopeId scope, Progress& progress) const;

private:
    using Queue = std::map<WarmupItem::Key, std::shared_ptr<WarmupItem>>;

    /// The warm-ups of one open scope.
    struct ScopeWork {
        /// The sum over all that it has had.
        Progress progress;
        /// By their ids.
        std::map<std::uint64_t, std::shared_ptr<WarmupJob>> running;
    };

    void begin(const std::shared_ptr<WarmupJob>& job, const std::vector<Goal>& goals);
    void add_item(const std::shared_ptr<WarmupJob>& job, InstancePool& pool, std::size_t count);
    /// The pools that rules of this phase name, in groups that have a type. It opens those that are missing.
    std::vector<std::shared_ptr<InstancePool>> ruled_pools(WarmupPhase phase, const Group* only);
    void request_asset(const std::shared_ptr<WarmupItem>& item);
    /// For an item that has its asset, from a mount that is no longer its pool's.
    void request_again(const std::shared_ptr<WarmupItem>& item);
    void make_ready(WarmupItem& item, Result<AnyAsset> asset) noexcept;
    /// Whether a pool of higher priority, in the same group, waits for its asset and may need the places.
    [[nodiscard]] bool must_yield(const WarmupItem& item) const noexcept;
    /// The places of a group that pools which came earlier in this tick have still to fill.
    std::size_t& promised(Group& group) const noexcept;
    /// Whether the coming ticks may take instances whatever the floors say.
    [[nodiscard]] bool drains(Outflow& outflow) const noexcept;
    void advance(WarmupItem& item, BudgetMeter& budget, BudgetMeter& pool_budget);
    /// Changes a job's progress, and its scope's.
    template <class Change>
    void change_progress(WarmupJob& job, Change change) noexcept;
    void count_done(WarmupItem& item, std::size_t done) noexcept;
    void cancel(WarmupJob& job) noexcept;
    void end(WarmupItem& item, const Error* failure) noexcept;
    void finish(WarmupJob& job) noexcept;

    World& world_;
    EventBus& events_;
    Budget budget_;
    /// A tick looks only at those that have their asset, highest priority first.
    Queue waiting_;
    Queue ready_;
    std::unordered_map<std::uint32_t, ScopeWork> scopes_;
    std::vector<std::shared_ptr<WarmupJob>> cancelled_;
    std::optional<std::uint64_t> low_memory_in_;
    std::uint64_t updates_ = 0;
    std::uint64_t ids_ = 0;
    std::uint64_t serials_ = 0;
};

}  // namespace ebb::detail
