#include "core/load_finisher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "core/overrides.hpp"

namespace ebb::detail {
namespace {

using Stage = LoadTask::Stage;

void take_read(Loading& loading, LoadTask& task) noexcept {
    if (task.decoded && !*task.decoded) return loading.fail(task, task.decoded->error());
    loading.graph.set_stage(task, Stage::read);
}

/// In the order in which the file names them. One is null if a shutdown has taken it.
std::vector<AssetObject*> dependencies_of(const LoadTask& task) {
    std::vector<AssetObject*> assets(task.met);
    for (const Need& need : task.loaded) assets[need.position] = LayerPool::find<AssetObject>(need.asset);
    if (task.added.empty()) return assets;
    std::unordered_set<const AssetObject*> met;
    std::erase_if(assets, [&](const AssetObject* asset) { return !met.insert(asset).second; });
    return assets;
}

/// A new dependency that needs the asset, or null.
StoredAsset* closing_cycle(StoredAsset& asset, std::span<AssetObject* const> dependencies) {
    const std::vector<ObjectBase*> edges = LayerPool::used_by(asset);
    const std::unordered_set<const ObjectBase*> before(edges.begin(), edges.end());
    for (AssetObject* const used : dependencies) {
        if (!before.contains(used) && LayerPool::depends_on(*used, asset)) return static_cast<StoredAsset*>(used);
    }
    return nullptr;
}

/// Whether a mount that came after its look-up has its file, or may have.
bool is_shadowed(Loading& loading, const LoadTask& task) {
    if (task.lookup.levels == loading.catalog.levels() || task.key != task.path) return false;
    return loading.sealed([&] { return loading.catalog.find_above(task.lookup.levels, task.path.view()); })
               .value_or(1) != 0;
}

void add(Loading& loading, LoadTask& task, NewVersion version) {
    const bool shadowed = is_shadowed(loading, task);
    const Result<AnyAsset> added = loading.store.add(task.key, task.listed, task.loader, std::move(version));
    if (!added) return loading.fail(task, added.error());
    auto& asset = static_cast<StoredAsset&>(*AssetAccess::object(*added));
    asset.shadowed = shadowed || has_read_overridden(loading.store, asset);
    asset.overridden = asset.overridden || asset.shadowed;
    asset.retry = task.outdated;
    if (!task.listed) set_aside(loading.store, asset);
    loading.graph.succeed(task, asset, true);
}

void replace(Loading& loading, LoadTask& task, StoredAsset& asset, NewVersion version) {
    const Result<AssetVersion*> earlier = loading.store.replace(asset, std::move(version));
    if (!earlier) return loading.fail(task, earlier.error());
    task.requests.front().earlier = *earlier;
    loading.graph.succeed(task, asset, true);
}

void make_version(Loading& loading, LoadTask& task) {
    loading.graph.set_stage(task, Stage::finishing);
    loading.jobs.make_room(task);
    const std::vector<AssetObject*> dependencies = dependencies_of(task);
    if (!loading.store.pool() || std::ranges::count(dependencies, nullptr) != 0)
        return loading.fail(task, closed_error());
    auto* const reloaded = LayerPool::find<StoredAsset>(task.replaces);
    if (const StoredAsset* const used = reloaded != nullptr ? closing_cycle(*reloaded, dependencies) : nullptr) {
        const Error error(ErrorCode::cycle, fmt::format("it needs {}, which needs it", used->path.view()));
        return loading.fail(task, error, false, std::array<Sighting, 1>{used->file});
    }

    const StagedValues::Curtain curtain(loading.store.staged);
    const bool labelled = reloaded != nullptr ? reloaded->file.labelled : task.key != task.path;
    NewVersion version{
        {task.path, task.lookup.home->level, labelled}, task.info().size, *task.bundle_lease, dependencies};
    if (Result<> made = loading.store.finish(*task.loader, std::move(**task.decoded), version); !made) {
        return loading.fail(task, made.error(), false, version.reads);
    }
    reloaded != nullptr ? replace(loading, task, *reloaded, std::move(version))
                        : add(loading, task, std::move(version));
}

}  // namespace

void receive(Loading& loading, LoadTask& task) noexcept {
    if (task.stage == Stage::ended) return loading.graph.let_go(task);
    if (task.stage == Stage::searching_away) return loading.graph.set_stage(task, Stage::searching);
    const TaskRef kept(&task);
    take_read(loading, task);
}

void finish(Loading& loading, LoadTask& task) {
    loading.attempt(task, Error::literal(ErrorCode::failed, "its loader threw an exception"), [&] {
        if (task.bytes) {
            loading.sealed([&] { task.decode_here(); });
            take_read(loading, task);
        }
        if (task.ready()) make_version(loading, task);
    });
}

}  // namespace ebb::detail
