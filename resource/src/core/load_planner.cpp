#include "core/load_planner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/overrides.hpp"

namespace ebb::detail {
namespace {

using Stage = LoadTask::Stage;

/// The level of the mount that a key's asset is, or is being, loaded from; 0 if that is not known.
std::uint32_t level_of(Loading& loading, Name key) {
    if (const StoredAsset* const asset = current_asset(loading.store, key)) return asset->level;
    const LoadTask* const task = loading.graph.find(key);
    return task != nullptr && task->identified() ? task->lookup.home->level : 0;
}

/// The key of a name in one mount. What is loaded stays as it is when a mount is added, so it decides before the mounts
/// do; `usual` is their word on whether the name alone stands for this file.
Name key_in(Loading& loading, Name name, const Mounted& mount, bool usual) {
    const Name labelled = labelled_key(name.view(), mount);
    if (level_of(loading, labelled) != 0) return labelled;
    const std::uint32_t level = level_of(loading, name);
    return (level != 0 ? level == mount.level : usual) ? name : labelled;
}

/// The key as far as it can be told without asking a mount.
Name presumed_key(Loading& loading, Name name, Name label) {
    if (label.empty()) return name;
    const Mounted* const mount = loading.catalog.labelled(label);
    return mount != nullptr ? key_in(loading, name, *mount, false) : Name();
}

Name key_of(Loading& loading, const Lookup& lookup, Name path) {
    if (lookup.only == nullptr) return path;
    return key_in(loading, path, *lookup.only, !lookup.hidden && lookup.levels == loading.catalog.levels());
}

bool was_found(const Lookup& lookup) noexcept { return lookup.found && *lookup.found; }

/// Ends a task's requests for another type. Returns whether it is still wanted.
bool check_types(Loading& loading, LoadTask& task, Name key, TypeId actual) {
    for (auto next = task.requests.begin(); next != task.requests.end();) {
        Request& request = *next++;
        if (Result<> typed = check_asset_type(key, actual, request.type); !typed)
            loading.graph.end(request, typed.error());
    }
    if (task.wanted()) return true;
    loading.graph.drop(task);
    return false;
}

/// False if nothing is known by that key.
bool join(Loading& loading, Request& request, Name key, std::int32_t priority) {
    StoredAsset* const asset = current_asset(loading.store, key);
    LoadTask* const task = asset == nullptr ? loading.graph.find(key) : nullptr;
    if (asset == nullptr && task == nullptr) return false;
    const TypeId actual = asset != nullptr ? asset->type : task->identified() ? task->loader->type() : request.type;
    if (Result<> typed = check_asset_type(key, actual, request.type); !typed) {
        loading.graph.end(request, typed.error());
    } else if (asset != nullptr) {
        loading.graph.end(request, hold(*asset));
    } else {
        loading.graph.attach(request, *task);
        loading.graph.hasten(*task, {priority});
    }
    return true;
}

void queue_read(Loading& loading, LoadTask& task) noexcept {
    task.kind = Job::Kind::read;
    loading.graph.set_stage(task, Stage::reading);
    loading.jobs.push(task, task, task.serial);
}

void conclude(Loading& loading, LoadTask& task) {
    Result<Lease<ResourceObject>> bundle =
        loading.sealed([&] { return loading.bundles.open(*task.lookup.home, task.info().bundle); });
    if (!bundle) return loading.fail(task, bundle.error());
    task.bundle = (*bundle)->target();
    task.bundle_lease = std::move(*bundle);
    queue_read(loading, task);
}

/// Gives a task the key and the loader of its file. False if it has ended, as when that file had another spelling.
bool identify(Loading& loading, LoadTask& task) {
    const Name key = key_of(loading, task.lookup, task.path);
    if (StoredAsset* const asset = current_asset(loading.store, key)) {
        if (check_types(loading, task, key, asset->type)) loading.graph.succeed(task, *asset, false);
        return false;
    }
    if (LoadTask* const other = loading.graph.find(key); other != nullptr && other != &task) {
        if (!other->identified() || check_types(loading, task, key, other->loader->type()))
            loading.graph.merge(task, *other);
        return false;
    }
    task.loader = loading.catalog.loader_for(task.path.view());
    if (key != task.key) loading.graph.list(task, key);
    return check_types(loading, task, key, task.loader->type());
}

void search(Loading& loading, LoadTask& task, bool blocking) {
    Lookup& lookup = task.lookup;
    loading.sealed([&] { blocking ? lookup.complete() : lookup.ask(false); });
    if (lookup.next != nullptr) {
        task.kind = Job::Kind::look_up;
        loading.graph.set_stage(task, Stage::searching_away);
        return loading.jobs.push(task, task, task.number);
    }
    if (!was_found(lookup)) return loading.fail(task, lookup.error(lookup.name), true);
    const std::string& spelling = task.info().name;
    task.path = spelling == task.key.view() ? task.key : Name(spelling);
    if (!task.replaces && !identify(loading, task)) return;
    if (task.info().dependencies.empty()) return conclude(loading, task);
    loading.graph.set_stage(task, Stage::planning);
}

void meet(Loading& loading, LoadTask& user, const std::string& spelling) {
    LoadGraph& graph = loading.graph;
    const Name key(spelling);
    if (StoredAsset* const asset = current_asset(loading.store, key)) return graph.connect(user, *asset);
    if (LoadTask* const task = graph.find(key)) return graph.connect(user, *task);

    const auto fail = [&](const Error& cause) {
        loading.fail(user, {cause.code(), fmt::format("{} -> {}", user.path.view(), cause.message())}, true);
    };
    Result<Lookup> lookup = loading.catalog.begin_lookup(spelling, {});
    if (!lookup) return fail(lookup.error());
    const TaskRef task = graph.open(key, std::move(*lookup), &user);
    if (!task) return fail(memory_error().within(spelling));
    const Finally unwanted([&] { task->wanted() ? graph.set_stage(*task, Stage::searching) : graph.drop(*task); });
    graph.list(*task, key);
    graph.connect(user, *task);
}

/// Null, and the request has ended, if there is no memory.
TaskRef open_for(Loading& loading, Request& request, Name key, Lookup lookup, const LoadOptions& options) {
    TaskRef task = loading.graph.open(key, std::move(lookup), nullptr);
    if (!task) {
        loading.graph.end(request, memory_error().within(request.name.view()));
        return nullptr;
    }
    task->priority = options.priority;
    task->retries = options.retries;
    loading.graph.attach(request, *task);
    loading.graph.set_stage(*task, Stage::searching);
    return task;
}

}  // namespace

bool start_load(Loading& loading, Request& request, const LoadOptions& options) {
    Name key = presumed_key(loading, request.name, options.mount);
    if (join(loading, request, key, options.priority)) return false;
    Result<Lookup> lookup = loading.catalog.begin_lookup(request.name.view(), options.mount);
    if (!lookup) {
        loading.graph.end(request, lookup.error());
        return false;
    }
    if (lookup->name != request.name.view()) {
        key = presumed_key(loading, lookup->name, options.mount);
        if (join(loading, request, key, options.priority)) return false;
    }
    const TaskRef task = open_for(loading, request, key, std::move(*lookup), options);
    if (task) loading.graph.list(*task, key);
    return task != nullptr;
}

void start_reload(Loading& loading, Request& request, StoredAsset& asset) {
    const Name label = asset.file.labelled ? loading.catalog.at(asset.file.level).label : Name();
    Result<Lookup> lookup = loading.catalog.begin_lookup(asset.path.view(), label);
    if (!lookup) return loading.graph.end(request, lookup.error());
    if (const TaskRef task = open_for(loading, request, asset.name(), std::move(*lookup), {})) {
        task->replaces = asset.id();
        task->loader = asset.loader;
    }
}

void plan_step(Loading& loading, LoadTask& task, bool blocking) {
    loading.attempt(task, Error::literal(ErrorCode::io, "its mount threw an exception"), [&] {
        if (task.stage == Stage::searching) return search(loading, task, blocking);
        const std::string* const dependency = task.unmet();
        dependency != nullptr ? meet(loading, task, *dependency) : conclude(loading, task);
    });
}

void change_loaders(Loading& loading) {
    std::vector<TaskRef> changed;
    for (LoadTask& task : loading.graph.tasks) {
        if (task.listed && task.identified() && task.loader != loading.catalog.loader_for(task.path.view())) {
            changed.emplace_back(&task);
        }
    }
    const auto names_type = [](const Request& request) { return request.type != TypeId::of<void>(); };
    for (const TaskRef& task : changed) {
        if (task->stage == Stage::ended) continue;
        if (task->stage == Stage::finishing || task->met > task->info().dependencies.size() ||
            std::ranges::any_of(task->requests, names_type)) {
            // It goes on for those who have it, and the next request starts anew.
            loading.graph.unlist(*task);
            continue;
        }
        std::shared_ptr<AnyLoader> loader = loading.catalog.loader_for(task->path.view());
        loading.jobs.recall(*task);
        task->loader = std::move(loader);
        if (!task->planned()) continue;
        loading.jobs.make_room(*task);
        const auto decoded = std::move(task->decoded);
        task->forget_read();
        queue_read(loading, *task);
    }
}

StoredAsset* find_loaded(Loading& loading, Name name, Name label) {
    const Name key = presumed_key(loading, name, label);
    if (StoredAsset* const asset = current_asset(loading.store, key)) return asset;
    if (const LoadTask* const task = loading.graph.find(key); task != nullptr && task->identified()) return nullptr;
    Result<Lookup> lookup = loading.catalog.begin_lookup(name.view(), label);
    if (!lookup || loading.store.records_like(lookup->name).empty()) return nullptr;
    loading.sealed([&] { lookup->complete(); });
    return was_found(*lookup) ? current_asset(loading.store, key_of(loading, *lookup, (*lookup->found)->name))
                              : nullptr;
}

Result<Name> resolve_name(Loading& loading, Name name, Name label) {
    Result<Lookup> lookup = loading.catalog.begin_lookup(name.view(), label);
    if (!lookup) return lookup.error();
    loading.sealed([&] { lookup->complete(); });
    if (!was_found(*lookup)) return lookup->error(name.view());
    return Name((*lookup->found)->name);
}

}  // namespace ebb::detail
