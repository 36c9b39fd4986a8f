#include "core/hot_reload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/runtime.hpp"

namespace ebb::detail {
namespace {

/// Files looked at per mount and poll.
constexpr std::size_t poll_limit = 2048;

}  // namespace

void HotReload::set_interval(Duration interval) noexcept {
    interval_ = interval;
    next_poll_ = after(runtime_.pools.now(), interval);
}

void HotReload::update() {
    // A `finish` further up the stack is building on the present values.
    if (!on() || runtime_.pools.now() < next_poll_ || runtime_.graph.finishing()) return;
    next_poll_ = after(runtime_.pools.now(), interval_);
    poll();
    if (!changed_.empty()) mark_edited();
    // A file can gain a dependency that changed as well but comes later in the order; the next pass sees that.
    while (has_work_) has_work_ = reload_outdated();
}

void HotReload::poll() {
    const auto sealed = runtime_.graph.seal();
    for (std::size_t mount = 0; mount < runtime_.catalog.mount_count(); ++mount) {
        for (std::string& name : runtime_.catalog.mount(mount).poll_changes(poll_limit)) {
            changed_.emplace(mount, std::move(name));
        }
    }
}

void HotReload::mark_edited() {
    const std::vector<AssetObject*> assets = dependencies_first();
    auto not_loaded = changed_;
    for (AssetObject* const asset : assets) {
        const std::pair file(asset->mount, asset->path.string());
        if (!changed_.contains(file)) continue;
        asset->edited = has_work_ = true;
        not_loaded.erase(file);
    }
    changed_.clear();
    const auto in_flight = runtime_.graph.files();
    std::vector<Name> announced;
    for (const auto& file : not_loaded) {
        if (in_flight.contains(file)) {
            changed_.insert(file);
        } else {
            announced.emplace_back(file.second);
        }
    }
    if (announced.empty()) return;
    for (AssetObject* const asset : assets) {
        if (asset->lacks_dependency) asset->edited = has_work_ = true;
    }
    for (const Name name : announced) runtime_.events.post(AssetFileChanged{name});
}

bool HotReload::reload_outdated() {
    const AssetStore& store = runtime_.store;
    const std::vector<AssetObject*> assets = dependencies_first();
    // Nothing is unloaded meanwhile, whatever the loaders do.
    Pins pins;
    for (AssetObject* const asset : assets) pins.add(*asset);
    bool any = false;
    for (AssetObject* const asset : assets) {
        const std::uint64_t versions = store.versions_of(asset->dependencies);
        if (!asset->edited && asset->seen_versions == versions) continue;
        any = true;
        asset->edited = asset->lacks_dependency = false;
        asset->seen_versions = versions;
        const AssetReloaded event{asset->path, asset->version + 1};
        if (const Result<> swapped = swap(*asset); swapped) {
            runtime_.events.post(event);
        } else {
            report(Severity::error, swapped.error().code(),
                   fmt::format("{} keeps its last good value: {}", event.name.view(), swapped.error().message()));
        }
    }
    return any;
}

std::vector<AssetObject*> HotReload::dependencies_first() const {
    const AssetStore& store = runtime_.store;
    std::vector<AssetObject*> order;
    std::unordered_set<const AssetObject*> met;
    std::vector<std::pair<AssetObject*, std::size_t>> path;
    const auto meet = [&](AssetObject* asset) {
        if (asset != nullptr && met.insert(asset).second) path.emplace_back(asset, 0);
    };
    for (const ObjectId id : store.assets().objects()) {
        meet(store.assets().get(id));
        while (!path.empty()) {
            AssetObject* const asset = path.back().first;
            if (const std::size_t next = path.back().second++; next < asset->dependencies.size()) {
                meet(store.find(asset->dependencies[next]));
            } else {
                order.push_back(asset);
                path.pop_back();
            }
        }
    }
    return order;
}

Result<> HotReload::swap(AssetObject& asset) {
    AssetStore& store = runtime_.store;
    const auto sealed = [&](auto call) {
        const auto seal = runtime_.graph.seal();
        return call();
    };

    Result<Source> source = sealed([&] { return runtime_.catalog.locate_in(asset.mount, asset.path.view()); });
    if (!source) return source.error();
    if (Result<> typed = check_asset_type(asset.path, source->loader->type(), asset.type); !typed) return typed;
    const std::unordered_set<Name> before(asset.dependencies.begin(), asset.dependencies.end());
    std::vector<Name> dependencies;
    Pins pins;
    for (const std::string& name : source->info.dependencies) {
        const Result<AnyAsset> dependency = runtime_.load(name, TypeId::of<void>(), {});
        if (!dependency) {
            asset.lacks_dependency = true;
            return dependency.error();
        }
        AssetObject& used = *AssetAccess::object(*dependency);
        if (!before.contains(used.name()) && LayerPool::depends_on(used, asset)) {
            return Error(ErrorCode::cycle, fmt::format("it needs {}, which needs it", name));
        }
        pins.add(used);
        dependencies.push_back(used.name());
    }
    const Result<Lease<ResourceObject>> bundle = sealed([&] { return store.open_bundle(runtime_.catalog, *source); });
    if (!bundle) return bundle.error();
    ReadJob job{.source = std::move(*source), .bundle = (*bundle)->target()};
    Result<std::shared_ptr<Payload>> value = sealed([&] {
        job.run();
        return std::move(*job.result);
    });
    if (value) value = store.finish(job.source, std::move(*value), dependencies);
    if (!value) return value.error();
    store.replace(asset, job.source, std::move(*value), **bundle, dependencies);
    return {};
}

}  // namespace ebb::detail
