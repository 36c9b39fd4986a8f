#pragma once

#include <ebb/event_bus.hpp>

#include <map>

#include "runtime/load_graph.hpp"

namespace ebb::detail {

struct ScopeState {
    Name name;
    /// By key, so that a repeated load holds nothing more.
    std::map<std::uint32_t, AnyAsset> held;
    /// Ordered, so that they are cancelled in the order they were made.
    std::set<std::uint64_t> requests;
    std::size_t ended = 0;
    std::size_t failed = 0;
    /// The assets that its requests have set in motion.
    std::size_t assets_started = 0;
};

/// A ResourceManager's requests and scopes. Tickets and scopes point here weakly, so they may outlive it.
class Runtime {
public:
    Runtime(Host& host, std::vector<AssetObject*>& loaded, ResourceOptions options);

    /// Refuses `call` on another thread and after shutdown.
    [[nodiscard]] Result<> check(std::string_view call) const;
    [[nodiscard]] bool on_own_thread() const noexcept { return thread_ == this_thread(); }

    Result<AnyAsset> load(Name name, TypeId type, const LoadOptions& options);
    /// The request's id, or 0 if it is refused.
    std::uint64_t request(Name name, TypeId type, const LoadOptions& options, ResourceManager::Callback callback);
    [[nodiscard]] Request* find_request(std::uint64_t id) const noexcept { return requests_.find(id); }
    [[nodiscard]] std::size_t pending() const noexcept { return pending_; }
    bool cancel(std::uint64_t id);

    ScopeId open_scope(Name name);
    [[nodiscard]] bool is_open(ScopeId id) const noexcept { return scopes_.contains(id.value); }
    void close_scope(ScopeId id, bool gradually);
    Progress progress(ScopeId id);

    /// Finishes loads and calls callbacks, within the budget.
    void update();
    void shutdown();

    EventBus& events;
    ObjectPoolManager& pools;
    ResourceOptions options;
    Catalog catalog;
    AssetStore store;
    LoadGraph graph;
    ResourceManager::ScopeHooks scope_hooks;
    Duration poll_interval = never;
    Duration next_poll = never;

private:
    [[nodiscard]] Result<> check_scope(Name name, ScopeId id) const;
    void note_in_scope(ScopeId id, const Result<AnyAsset>& outcome);
    void deliver(Request& request, bool cancelled);
    /// Cancels them all, even if a callback throws.
    void cancel_each(std::span<const std::uint64_t> ids);

    ThreadToken thread_ = this_thread();
    FlatIdMap<std::uint64_t, Request> requests_;
    std::map<std::uint32_t, ScopeState> scopes_;
    std::uint64_t request_ids_ = 0;
    std::size_t pending_ = 0;
    bool closed_ = false;
};

/// Asks the mounts for changed files, and reloads those assets and their dependents.
void reload_changed(Runtime& runtime);

}  // namespace ebb::detail
