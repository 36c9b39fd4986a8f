#pragma once

#include <ebb/detail/resource_seam.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/event_bus.hpp>

#include <map>

#include "core/hot_reload.hpp"
#include "core/load_graph.hpp"

namespace ebb::detail {

/// A ResourceManager's requests and scopes. Tickets and scopes point here weakly, so they may outlive it.
/// What can reach user code needs a Guard.
class Runtime {
public:
    Runtime(Host& owner, std::vector<AssetObject*>& loaded, ResourceOptions options);

    /// Refuses `call` on another thread.
    [[nodiscard]] Result<> check_thread(std::string_view call) const { return host->check_thread(call); }
    /// Also from a mount, a bundle or a `decode`.
    [[nodiscard]] Result<> check_caller(std::string_view call) const;
    /// Also after shutdown.
    [[nodiscard]] Result<> check(std::string_view call) const;

    Result<AnyAsset> load(Name name, TypeId type, const LoadOptions& options);
    /// Returns the request's id.
    std::uint64_t request(Name name, TypeId type, const LoadOptions& options, ResourceManager::Callback callback);
    [[nodiscard]] Request* find_request(std::uint64_t id) const noexcept { return requests_.find(id); }
    [[nodiscard]] std::size_t pending() const noexcept { return pending_; }
    bool cancel(std::uint64_t id);
    /// Cancels without a callback; from a mount or a `decode`, in the next update.
    void abandon(std::uint64_t id);
    /// Returns whether there was any request.
    bool cancel_all();

    ScopeId open_scope(Name name);
    [[nodiscard]] bool is_open(ScopeId id) const noexcept { return scopes_.contains(id.value); }
    void close_scope(ScopeId id, bool gradually);
    Progress progress(ScopeId id);

    /// Finishes loads and calls callbacks, within the budget, then reloads what has changed.
    void update();
    void shutdown();

    std::shared_ptr<HostCore> host;
    EventBus& events;
    ObjectPoolManager& pools;
    ResourceOptions options;
    Catalog catalog;
    AssetStore store;
    LoadGraph graph;
    std::vector<ScopeListener*> listeners;
    HotReload reloader{*this};

private:
    [[nodiscard]] std::vector<Name> scopes_holding(Name key) const;
    /// Null for no scope.
    [[nodiscard]] Result<std::shared_ptr<ScopeState>> find_scope(Name name, ScopeId id) const;
    /// Takes a request out of the books and the graph, and frees it. Returns its callback.
    ResourceManager::Callback retire(Request& request);
    void deliver(Request& request, bool cancelled);
    void advance_loads();

    IdMap<Request> requests_;
    std::vector<std::uint64_t> abandoned_;
    std::map<std::uint32_t, std::shared_ptr<ScopeState>> scopes_;
    std::uint64_t request_ids_ = 0;
    std::size_t pending_ = 0;
    /// Callbacks and loads take turns, across ticks too, so that neither starves the other.
    bool callbacks_turn_ = true;
    bool closed_ = false;
};

}  // namespace ebb::detail
