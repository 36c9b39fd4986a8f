#include <ebb/diagnostics.hpp>
#include <ebb/resource_manager.hpp>

#include <algorithm>

#include "core/runtime.hpp"

namespace ebb {

ResourceManager::ResourceManager(Host& host, ResourceOptions options)
    : runtime_(std::make_shared<detail::Runtime>(host, loaded_, std::move(options))),
      assets_(runtime_->store.asset_seam()) {
    runtime_->host->on_shutdown([weak = std::weak_ptr(runtime_)] {
        const auto runtime = weak.lock();
        return runtime && runtime->cancel_all();
    });
}

ResourceManager::~ResourceManager() {
    const detail::Guard guard(*runtime_->host);
    runtime_->shutdown();
    // A job that shut the host down from its `decode` has left its own task behind.
    runtime_->graph.stop();
}

Result<> ResourceManager::mount(std::unique_ptr<Mount> source, Name label) {
    if (Result<> usable = runtime_->check("ResourceManager::mount"); !usable) return usable;
    return runtime_->catalog.add_mount(std::move(source), label);
}

Result<> ResourceManager::add_any_loader(const std::vector<std::string>& extensions,
                                         const std::shared_ptr<detail::AnyLoader>& loader) {
    if (Result<> usable = runtime_->check("ResourceManager::add_loader"); !usable) return usable;
    loader->host = runtime_->host;
    return runtime_->catalog.add_loader(extensions, loader);
}

Result<AnyAsset> ResourceManager::load(Name name, detail::TypeId type, const LoadOptions& options) {
    if (Result<> usable = runtime_->check("ResourceManager::load"); !usable) return usable.error();
    return detail::guarded(*runtime_->host, [&] { return runtime_->load(name, type, options); });
}

LoadTicket ResourceManager::request(Name name, detail::TypeId type, const LoadOptions& options, Callback on_done) {
    if (!runtime_->check("ResourceManager::load_async")) return {};
    return {runtime_, detail::guarded(*runtime_->host,
                                      [&] { return runtime_->request(name, type, options, std::move(on_done)); })};
}

AnyAsset ResourceManager::find_any(Name name, Name mount) {
    if (!runtime_->check_caller("ResourceManager::find")) return {};
    detail::AssetObject* asset = mount.empty() ? runtime_->store.find(name) : nullptr;
    if (asset == nullptr) {
        const auto source =
            detail::guarded(*runtime_->host, [&] { return runtime_->graph.locate(name.view(), mount); });
        if (source) asset = runtime_->store.find(source->key);
    }
    return asset != nullptr ? detail::AssetStore::hold(*asset) : AnyAsset();
}

Scope ResourceManager::open_scope(Name name) { return {runtime_, runtime_->open_scope(name)}; }

void ResourceManager::set_hot_reload(Duration poll_interval) {
    if (!runtime_->check("ResourceManager::set_hot_reload")) return;
    if (poll_interval < Duration::zero()) {
        detail::refuse(ErrorCode::invalid_argument, "set_hot_reload: the interval is negative");
        return;
    }
    runtime_->reloader.set_interval(poll_interval);
}

Result<Name> ResourceManager::resolve(Name name, Name mount) {
    if (Result<> usable = runtime_->check("ResourceManager::resolve"); !usable) return usable.error();
    const auto source = detail::guarded(*runtime_->host, [&] { return runtime_->graph.locate(name.view(), mount); });
    if (!source) return source.error();
    return source->path;
}

std::vector<std::string> ResourceManager::list() {
    if (!runtime_->check("ResourceManager::list")) return {};
    return detail::guarded(*runtime_->host, [this] {
        const auto sealed = runtime_->graph.seal();
        return runtime_->catalog.list();
    });
}

std::size_t ResourceManager::pending_requests() const noexcept {
    return runtime_->check_thread("ResourceManager::pending_requests") ? runtime_->pending() : 0;
}

std::vector<AssetStatus> ResourceManager::assets() const {
    return runtime_->check_thread("ResourceManager::assets") ? runtime_->store.status() : std::vector<AssetStatus>();
}

std::vector<Name> ResourceManager::bundles() const {
    std::vector<Name> names;
    if (!runtime_->check_thread("ResourceManager::bundles")) return names;
    const auto& pool = runtime_->store.bundles();
    for (const ObjectId id : pool.objects()) names.push_back(pool.get(id)->name());
    std::ranges::sort(names, {}, [](Name name) { return name.view(); });
    return names;
}

std::vector<LoadStatus> ResourceManager::loads() const {
    return runtime_->check_thread("ResourceManager::loads") ? runtime_->graph.status() : std::vector<LoadStatus>();
}

const AnyPool& ResourceManager::asset_pool() const noexcept { return runtime_->store.assets(); }

const AnyPool& ResourceManager::bundle_pool() const noexcept { return runtime_->store.bundles(); }

void ResourceManager::update(const Tick& /*tick*/) { runtime_->update(); }

void ResourceManager::shutdown() { runtime_->shutdown(); }

}  // namespace ebb
