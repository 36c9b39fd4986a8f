#pragma once

#include <ebb/detail/resource_seam.hpp>
#include <ebb/event_bus.hpp>

#include "core/file_watch.hpp"
#include "core/load_driver.hpp"

namespace ebb::detail {

/// Loads the next versions of changed assets and of their users, under the budget, and shows the game all of them in
/// one tick, so that it never sees half of a change.
class HotReload {
public:
    HotReload(HostCore& host, EventBus& events, Loading& loading, LoadDriver& driver,
              const std::vector<ScopeListener*>& listeners) noexcept
        : host_(host), events_(events), loading_(loading), driver_(driver), listeners_(listeners) {}

    void set_interval(Duration now, Duration interval) noexcept;
    [[nodiscard]] bool active() const noexcept { return interval_ != never || watch_.in_round() || in_batch_; }

    /// Goes on with a batch that earlier ticks began.
    void resume(BudgetMeter& budget);
    /// Looks for changed files if it is time to, and begins a batch when it has seen them all.
    void look(Duration now, BudgetMeter& budget, std::size_t budget_count);

private:
    /// Whether a loader further up the stack is building on the present values.
    [[nodiscard]] bool held_up() const noexcept { return loading_.store.finishing() || loading_.staged.revealed(); }
    void reload(StoredAsset& asset);
    void mark_users(StoredAsset& asset);
    void keep_value(StoredAsset& asset, const Error& error, std::span<const Sighting> culprits);
    void commit(BudgetMeter& budget);

    HostCore& host_;
    EventBus& events_;
    Loading& loading_;
    LoadDriver& driver_;
    const std::vector<ScopeListener*>& listeners_;
    FileWatch watch_{loading_};
    Duration interval_ = never;
    Duration next_round_ = never;
    std::uint64_t batches_ = 0;
    bool in_batch_ = false;
    /// The versions that this batch has replaced.
    std::vector<ObjectId> earlier_;
    /// A reloaded asset whose users are yet to be marked.
    ObjectId unspread_;
};

}  // namespace ebb::detail
