#include "core/runtime.hpp"

#include <ebb/diagnostics.hpp>

#include <boost/container/static_vector.hpp>

#include <fmt/core.h>

#include "core/load_planner.hpp"
#include "core/overrides.hpp"

namespace ebb::detail {
namespace {

ResourceOptions checked(ResourceOptions options) {
    const ResourceOptions defaults;
    const auto reject = [](std::string_view why) {
        refuse(ErrorCode::invalid_argument, fmt::format("ResourceOptions: {}; using the default", why));
    };
    if (options.tick_budget.count == 0) {
        reject("a tick budget of 0 would finish nothing");
        options.tick_budget = defaults.tick_budget;
    }
    if (options.asset_expiry < Duration::zero()) {
        reject("asset_expiry is negative");
        options.asset_expiry = defaults.asset_expiry;
    }
    if (options.bundle_expiry < Duration::zero()) {
        reject("bundle_expiry is negative");
        options.bundle_expiry = defaults.bundle_expiry;
    }
    return options;
}

Budget half_of(const Budget& budget) noexcept {
    return {budget.count / 2 + budget.count % 2, budget.time == never ? never : budget.time / 2};
}

}  // namespace

Runtime::Runtime(Host& owner, LoadedAssets& loaded, ResourceOptions options)
    : host(HostCore::of(owner)),
      events(owner.add<EventBus>()),
      pools(owner.add<ObjectPoolManager>()),
      options(checked(std::move(options))),
      // The pool may outlive this, but is empty by then, so nothing asks.
      loading(pools, loaded, this->options, [this](const ObjectBase& asset) { return scopes.holding(asset); }) {}

Result<> Runtime::check_caller(std::string_view call) const {
    if (Result<> own = check_thread(call); !own || !loading.sealed()) return own;
    return refuse(ErrorCode::invalid_state,
                  fmt::format("{} was called from a mount, a bundle or a loader's decode; call it from finish", call));
}

Result<> Runtime::check(std::string_view call) const {
    if (Result<> allowed = check_caller(call); !allowed || !closed_) return allowed;
    return refuse(ErrorCode::closed, fmt::format("{} was called after shutdown", call));
}

Result<> Runtime::take_options(ResourceOptions chosen) {
    options = checked(std::move(chosen));
    loading.jobs.configure(options);
    PoolOptions assets = loading.store.pool().options();
    assets.expire_after = options.asset_expiry;
    assets.byte_budget = options.byte_budget;
    if (Result<> set = loading.store.pool().configure(assets); !set) return set;
    return loading.bundles.pool().set_expire_after(options.bundle_expiry);
}

Result<> Runtime::mount(std::unique_ptr<Mount> source, Name label) {
    if (Result<> fit = loading.catalog.check_mount(source.get(), label); !fit) return fit;
    scopes.free_postponed(true);
    // All that can throw comes first, so that the mount is added with all its effects or not at all.
    const bool on_workers = loading.sealed([&] { return source->finds_on_workers(); });
    const std::vector<StoredAsset*> shadowed = loading.sealed([&] { return shadowed_by(*source, loading.store); });
    const std::vector<ObjectId> overridden = with_users(loading.store, shadowed);
    loading.catalog.add_mount(std::move(source), label, on_workers);

    for (StoredAsset* const asset : shadowed) asset->shadowed = true;
    mark_overridden(overridden);
    for (StoredAsset& asset : loading.store.all) loading.store.sweep_later(asset);
    give_way(overridden);
    return {};
}

Result<> Runtime::add_loader(const std::vector<std::string>& extensions, const std::shared_ptr<AnyLoader>& loader) {
    loader->host = host;
    if (Result<> added = loading.catalog.add_loader(extensions, loader); !added) return added;
    std::vector<StoredAsset*> mistyped;
    for (StoredAsset& asset : loading.store.all) {
        if (asset.table != nullptr && loading.catalog.loader_for(asset.path.view()) == loader)
            mistyped.push_back(&asset);
    }
    // They are of another type, so even one that is in use gives way.
    for (StoredAsset* const asset : mistyped) set_aside(loading.store, *asset);
    const std::vector<ObjectId> overridden = with_users(loading.store, std::move(mistyped));
    mark_overridden(overridden);
    change_loaders(loading);
    give_way(overridden);
    return {};
}

void Runtime::mark_overridden(const std::vector<ObjectId>& assets) const noexcept {
    for (const ObjectId id : assets) LayerPool::find<StoredAsset>(id)->overridden = true;
    for (const ObjectId id : assets) {
        StoredAsset& asset = *LayerPool::find<StoredAsset>(id);
        asset.shadowed = asset.shadowed || has_read_overridden(loading.store, asset);
    }
}

void Runtime::give_way(const std::vector<ObjectId>& assets) {
    for (const ObjectId id : assets) {
        // By index, since a hook may add a module.
        for (std::size_t i = 0; i < listeners.size() && id; ++i) {
            host->call([&] { listeners[i]->on_outdated(LayerPool::find<StoredAsset>(id)->path); });
        }
        ObjectBase* const asset = LayerPool::find(id);
        if (asset != nullptr && LayerPool::unused(*asset)) loading.store.seam().discard(*asset);
    }
}

void Runtime::update() {
    const bool over_budget = loading.store.seam().over_budget();
    const bool loads = requests.pending() != 0 || !loading.graph.idle() || scopes.has_postponed();
    if (!(loads || over_budget || reloader.active()) || closed_ || loading.sealed()) return;

    // A long batch of reloads does not hold up the loads.
    const bool shared = reloader.in_batch() && requests.pending() != 0;
    BudgetMeter budget(shared ? half_of(options.tick_budget) : options.tick_budget);
    reloader.resume(budget);
    if (shared) budget = BudgetMeter(half_of(options.tick_budget));
    driver.break_cycles(options.tick_budget);
    requests.advance(budget);
    scopes.free_postponed();
    reloader.look(pools.now(), budget, options.tick_budget.count);
    if (!over_budget || loading.store.seam().has_unused()) return;
    for (std::size_t i = 0; i < listeners.size(); ++i) listeners[i]->shed_assets();  // NOLINT(*-loop-convert): as above
}

void Runtime::shutdown() {
    if (std::exchange(closed_, true)) return;
    requests.cancel_all();
    scopes.close_all();
    reloader.stop();
    driver.stop();
    boost::container::static_vector<LayerPool, 3> owned{loading.bundles.seam(), loading.store.seam()};
    if (loading.store.earlier_versions()) owned.push_back(*loading.store.earlier_versions());
    LayerPool::shut_down(pools, {owned.data(), owned.size()});
}

}  // namespace ebb::detail
