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

    [[nodiscard]] bool in_batch() const noexcept { return in_batch_; }
    /// For a shutdown: it ends the batch where it stands.
    void stop() noexcept;

    /// Goes on with a batch that earlier ticks began.
    void resume(BudgetMeter& budget);
    /// Looks for changed files if it is time to, and begins a batch when it has seen them all.
    void look(Duration now, BudgetMeter& budget, std::size_t budget_count);

private:
    /// The next version of one asset, on its way.
    struct Reload {
        explicit Reload(StoredAsset& reloaded) noexcept : asset(reloaded), pin(reloaded) {}

        StoredAsset& asset;
        Pin pin;
        std::vector<Sighting> culprits;
        Request request;
    };

    /// Whether a loader further up the stack is building on the present values.
    [[nodiscard]] bool held_up() const noexcept { return loading_.store.finishing() || loading_.store.staged.lifted(); }
    void begin_reload(StoredAsset& asset);
    /// Takes the outcome of the reload that is on its way. If it throws, it can be called again.
    void conclude_reload();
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
    std::optional<Reload> reload_;
};

}  // namespace ebb::detail
