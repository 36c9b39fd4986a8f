#include <ebb/diagnostics.hpp>
#include <ebb/resource_manager.hpp>

#include <algorithm>

#include "core/load_planner.hpp"
#include "core/runtime.hpp"

namespace ebb {

ResourceManager::ResourceManager(Host& host, ResourceOptions options)
    : runtime_(std::make_shared<detail::Runtime>(host, loaded_, std::move(options))),
      assets_(runtime_->loading.store.seam()) {
    runtime_->host->on_shutdown([weak = std::weak_ptr(runtime_)] {
        const auto runtime = weak.lock();
        return runtime && runtime->requests.cancel_all();
    });
}

ResourceManager::~ResourceManager() {
    const detail::Guard guard(*runtime_->host);
    runtime_->shutdown();
    // A job that shut the host down from its `decode` has left its own task behind.
    runtime_->driver.stop();
}

Result<> ResourceManager::take_options(ResourceOptions options) {
    if (Result<> usable = runtime_->check("giving a ResourceManager its options"); !usable) return usable;
    return detail::guarded(*runtime_->host, [&] { return runtime_->take_options(std::move(options)); });
}

Result<> ResourceManager::mount(std::unique_ptr<Mount> source, Name label) {
    if (Result<> usable = runtime_->check("ResourceManager::mount"); !usable) return usable;
    return detail::guarded(*runtime_->host, [&] { return runtime_->mount(std::move(source), label); });
}

Result<> ResourceManager::add_any_loader(const std::vector<std::string>& extensions,
                                         const std::shared_ptr<detail::AnyLoader>& loader) {
    if (Result<> usable = runtime_->check("ResourceManager::add_loader"); !usable) return usable;
    return detail::guarded(*runtime_->host, [&] { return runtime_->add_loader(extensions, loader); });
}

Result<AnyAsset> ResourceManager::load(Name name, detail::TypeId type, const LoadOptions& options) {
    if (Result<> usable = runtime_->check("ResourceManager::load"); !usable) return usable.error();
    auto scope = runtime_->scopes.find(options.scope, name);
    if (!scope) return scope.error();
    return detail::guarded(*runtime_->host,
                           [&] { return runtime_->requests.load(name, type, options, std::move(*scope)); });
}

LoadTicket ResourceManager::request(Name name, detail::TypeId type, const LoadOptions& options, Callback on_done) {
    if (!runtime_->check("ResourceManager::load_async")) return {};
    return {runtime_, detail::guarded(*runtime_->host, [&] {
                return runtime_->requests.request(name, type, options, runtime_->scopes.find(options.scope, name),
                                                  std::move(on_done), runtime_->options.tick_budget);
            })};
}

AnyAsset ResourceManager::find_any(Name name, Name mount) {
    if (!runtime_->check_caller("ResourceManager::find")) return {};
    return detail::guarded(*runtime_->host, [&] {
        detail::StoredAsset* const asset = detail::find_loaded(runtime_->loading, name, mount);
        // A shutdown that is about to run would call the handle a leak.
        if (asset == nullptr || runtime_->host->interrupted()) return AnyAsset();
        AnyAsset handle = detail::hold(*asset);
        if (runtime_->loading.store.finishing()) runtime_->loading.store.note_read(*asset);
        return handle;
    });
}

Scope ResourceManager::open_scope(Name name) {
    const ScopeId id = detail::ScopeTable::new_id();
    if (runtime_->check("ResourceManager::open_scope")) runtime_->scopes.open(id, name);
    return {runtime_, id};
}

void ResourceManager::set_hot_reload(Duration poll_interval) {
    if (!runtime_->check("ResourceManager::set_hot_reload")) return;
    if (poll_interval < Duration::zero()) {
        detail::refuse(ErrorCode::invalid_argument, "set_hot_reload: the interval is negative");
        return;
    }
    runtime_->reloader.set_interval(runtime_->pools.now(), poll_interval);
}

Result<Name> ResourceManager::resolve(Name name, Name mount) {
    if (Result<> usable = runtime_->check("ResourceManager::resolve"); !usable) return usable.error();
    return detail::guarded(*runtime_->host, [&] { return detail::resolve_name(runtime_->loading, name, mount); });
}

std::vector<std::string> ResourceManager::list() {
    if (!runtime_->check("ResourceManager::list")) return {};
    return detail::guarded(*runtime_->host, [this] {
        return runtime_->loading.sealed([this] { return runtime_->loading.catalog.list(); });
    });
}

std::size_t ResourceManager::pending_requests() const noexcept {
    return runtime_->check_thread("ResourceManager::pending_requests") ? runtime_->requests.pending() : 0;
}

std::vector<AssetStatus> ResourceManager::assets() const {
    return runtime_->check_thread("ResourceManager::assets") ? runtime_->loading.store.status()
                                                             : std::vector<AssetStatus>();
}

std::vector<Name> ResourceManager::bundles() const {
    std::vector<Name> names;
    if (!runtime_->check_thread("ResourceManager::bundles")) return names;
    const auto& pool = runtime_->loading.bundles.pool();
    for (const ObjectId id : pool.objects()) names.push_back(pool.get(id)->name());
    std::ranges::sort(names, {}, [](Name name) { return name.view(); });
    return names;
}

std::vector<LoadStatus> ResourceManager::loads() const {
    return runtime_->check_thread("ResourceManager::loads") ? runtime_->loading.graph.status()
                                                            : std::vector<LoadStatus>();
}

const AnyPool& ResourceManager::asset_pool() const noexcept { return runtime_->loading.store.pool(); }

const AnyPool& ResourceManager::bundle_pool() const noexcept { return runtime_->loading.bundles.pool(); }

void ResourceManager::update(const Tick& /*tick*/) { runtime_->update(); }

void ResourceManager::shutdown() { runtime_->shutdown(); }

}  // namespace ebb
