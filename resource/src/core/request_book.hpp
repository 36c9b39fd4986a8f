#pragma once

#include <ebb/detail/budget_meter.hpp>

#include "core/load_driver.hpp"
#include "core/scope_state.hpp"

namespace ebb::detail {

/// A ResourceManager's requests, from the call that makes one to its callback. What can reach user code needs a Guard.
class RequestBook {
public:
    using ScopeOrError = Result<std::shared_ptr<ScopeState>>;

    RequestBook(HostCore& host, const ObjectPoolManager& pools, Loading& loading, LoadDriver& driver) noexcept
        : host_(host), pools_(pools), loading_(loading), driver_(driver) {}

    Result<AnyAsset> load(Name name, TypeId type, const LoadOptions& options, std::shared_ptr<ScopeState> scope);
    /// Returns the request's id.
    std::uint64_t request(Name name, TypeId type, const LoadOptions& options, ScopeOrError scope,
                          ResourceManager::Callback callback, const Budget& budget);
    [[nodiscard]] Request* find(std::uint64_t id) const noexcept { return requests_.find(id); }
    [[nodiscard]] std::size_t pending() const noexcept { return pending_; }
    [[nodiscard]] std::uint64_t newest() const noexcept { return ids_; }
    /// Whether all that the scopes' requests up to this one need is known.
    [[nodiscard]] bool planned_up_to(std::uint64_t id) noexcept;
    static float progress(Request& request);

    bool cancel(std::uint64_t id);
    /// Cancels without a callback; from a mount or a `decode`, in the next tick.
    void abandon(std::uint64_t id);
    /// Returns whether there was any request.
    bool cancel_all();

    /// Takes steps of loads and calls callbacks, in turns.
    void advance(BudgetMeter& budget);

private:
    /// Takes a request out of the books and the graph, and frees it. Returns its callback.
    ResourceManager::Callback retire(Request& request) noexcept;
    void deliver(Request& request, bool cancelled);

    HostCore& host_;
    const ObjectPoolManager& pools_;
    Loading& loading_;
    LoadDriver& driver_;
    IdMap<Request> requests_;
    /// Oldest first.
    Chain<Request, InBook> in_order_;
    /// Those of scopes that may not be planned yet, oldest first.
    Chain<Request, Unplanned> unplanned_;
    Chain<Request, Abandoned> abandoned_;
    std::uint64_t ids_ = 0;
    std::size_t pending_ = 0;
    /// Callbacks and loads take turns, across ticks too, so that neither starves the other.
    bool callbacks_turn_ = true;
};

}  // namespace ebb::detail
