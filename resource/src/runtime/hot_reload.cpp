#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "runtime/runtime.hpp"

namespace ebb::detail {
namespace {

/// Files looked at per mount and poll.
constexpr std::size_t poll_limit = 2048;

/// Reloads changed assets and their dependents, all within one tick, so that the game never sees half of a change.
class Reload {
public:
    explicit Reload(Runtime& runtime) : runtime_(runtime), store_(runtime.store) {}
    Reload(const Reload&) = delete;
    Reload& operator=(const Reload&) = delete;
    ~Reload() {
        // Dependents were replaced last, and go first.
        while (!retired_.empty()) retired_.pop_back();
    }

    void run(const std::set<std::pair<std::size_t, std::string>>& changed) {
        const std::vector<AssetObject*> assets = dependencies_first();
        for (AssetObject* const asset : assets) pins_.add(*asset);
        std::unordered_set<Name> seen;
        for (AssetObject* const asset : assets) {
            const bool edited = changed.contains({asset->mount, asset->path.string()});
            const bool outdated =
                std::ranges::any_of(asset->dependencies, [&](Name n) { return swapped_.contains(n); });
            if (edited) seen.insert(asset->path);
            if (edited || outdated) reload(*asset);
        }
        for (const auto& [mount, name] : changed) {
            if (!seen.contains(name)) runtime_.events.post(AssetFileChanged{name});
        }
    }

private:
    [[nodiscard]] std::vector<AssetObject*> dependencies_first() const {
        std::vector<AssetObject*> order;
        std::unordered_set<const AssetObject*> met;
        std::vector<std::pair<AssetObject*, std::size_t>> path;
        const auto meet = [&](AssetObject* asset) {
            if (asset != nullptr && met.insert(asset).second) path.emplace_back(asset, 0);
        };
        for (const ObjectId id : store_.assets().objects()) {
            meet(store_.assets().get(id));
            while (!path.empty()) {
                AssetObject* const asset = path.back().first;
                if (const std::size_t next = path.back().second++; next < asset->dependencies.size()) {
                    meet(store_.find(asset->dependencies[next]));
                } else {
                    order.push_back(asset);
                    path.pop_back();
                }
            }
        }
        return order;
    }

    void reload(AssetObject& asset) {
        // The value that stays may point into those that its dependencies have just lost.
        Finally keep_old([&] { asset.outdated.insert(asset.outdated.end(), retired_.begin(), retired_.end()); });
        if (const Result<> swapped = swap(asset); !swapped) {
            report(Severity::error, swapped.error().code(),
                   fmt::format("{} keeps its last good value: {}", asset.path.view(), swapped.error().message()));
            return;
        }
        keep_old.dismiss();
        swapped_.insert(asset.name());
        runtime_.events.post(AssetReloaded{asset.path, asset.version});
    }

    Result<> swap(AssetObject& asset) {
        Result<Source> source = runtime_.catalog.locate_in(asset.mount, asset.path.view());
        if (!source) return source.error();
        if (Result<> typed = check_asset_type(asset.path, source->loader->type(), asset.type); !typed) return typed;
        std::vector<Name> dependencies;
        for (const std::string& name : source->info.dependencies) {
            const Result<AnyAsset> dependency = runtime_.load(name, TypeId::of<void>(), {});
            if (!dependency) return dependency.error();
            AssetObject& used = *dependency->object();
            const bool is_new = std::ranges::find(asset.dependencies, used.name()) == asset.dependencies.end();
            if (is_new && reaches(ObjectAccess::entry(used), ObjectAccess::entry(asset))) {
                return Error(ErrorCode::cycle, fmt::format("it needs {}, which needs it", name));
            }
            pins_.add(used);
            dependencies.push_back(used.name());
        }
        const Result<Lease<ResourceObject>> bundle = store_.open_bundle(runtime_.catalog, *source);
        if (!bundle) return bundle.error();
        ReadJob job{.source = std::move(*source), .bundle = (*bundle)->target()};
        job.run();
        if (!*job.result) return job.result->error();
        Result<std::shared_ptr<Payload>> value = store_.finish(job.source, std::move(**job.result), dependencies);
        if (!value) return value.error();
        std::ranges::move(std::exchange(asset.outdated, {}), std::back_inserter(retired_));
        retired_.push_back(store_.replace(asset, job.source, std::move(*value), **bundle, dependencies));
        return {};
    }

    Runtime& runtime_;
    AssetStore& store_;
    /// Nothing is unloaded meanwhile, whatever the loaders do.
    Pins pins_;
    std::unordered_set<Name> swapped_;
    std::vector<std::shared_ptr<Payload>> retired_;
};

}  // namespace

void reload_changed(Runtime& runtime) {
    // A load in flight may have read the old file; its change is noticed once it has finished.
    if (!runtime.graph.idle()) return;
    runtime.next_poll = after(runtime.pools.now(), runtime.poll_interval);
    std::set<std::pair<std::size_t, std::string>> changed;
    for (std::size_t mount = 0; mount < runtime.catalog.mount_count(); ++mount) {
        for (std::string& name : runtime.catalog.mount(mount).poll_changes(poll_limit)) {
            changed.emplace(mount, std::move(name));
        }
    }
    if (!changed.empty()) Reload(runtime).run(changed);
}

}  // namespace ebb::detail
