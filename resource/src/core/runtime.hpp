#pragma once

#include "core/hot_reload.hpp"
#include "core/scope_table.hpp"

namespace ebb::detail {

/// The parts of a ResourceManager. Tickets and scopes point here weakly, so they may outlive it. What can reach user
/// code needs a Guard.
class Runtime {
public:
    Runtime(Host& owner, LoadedAssets& loaded, ResourceOptions options);

    /// Refuses `call` on another thread.
    [[nodiscard]] Result<> check_thread(std::string_view call) const { return host->check_thread(call); }
    /// Also from a mount, a bundle or a `decode`.
    [[nodiscard]] Result<> check_caller(std::string_view call) const;
    /// Also after shutdown.
    [[nodiscard]] Result<> check(std::string_view call) const;

    Result<> take_options(ResourceOptions chosen);
    Result<> mount(std::unique_ptr<Mount> source, Name label);
    Result<> add_loader(const std::vector<std::string>& extensions, const std::shared_ptr<AnyLoader>& loader);

    void update();
    void shutdown();

    std::shared_ptr<HostCore> host;
    EventBus& events;
    ObjectPoolManager& pools;
    ResourceOptions options;
    std::vector<ScopeListener*> listeners;
    Loading loading;
    LoadDriver driver{loading};
    RequestBook requests{*host, pools, loading, driver};
    ScopeTable scopes{*host, pools, loading.store, requests, listeners};
    HotReload reloader{*host, events, loading, driver, listeners};

private:
    void mark_overridden(const std::vector<ObjectId>& assets) const noexcept;
    /// Tells the listeners of these overridden assets, which are sorted users first, and frees the unused ones.
    void give_way(const std::vector<ObjectId>& assets);

    bool closed_ = false;
};

}  // namespace ebb::detail
