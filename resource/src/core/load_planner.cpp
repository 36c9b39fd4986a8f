#include <fmt/core.h>

#include <algorithm>

#include "core/load_graph.hpp"

namespace ebb::detail {

std::string chain_text(std::span<const Name> names, std::size_t length) {
    std::string text;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i == chain_end && length > 2 * chain_end) {
            text += fmt::format("({} more) -> ", length - 2 * chain_end);
            i = names.size() - chain_end;
        }
        text.append(names[i].view()).append(" -> ");
    }
    return text;
}

/// Turns one request into tasks. It walks all dependencies before any read starts, so a missing file or a cycle costs
/// no work, and the request holds what is loaded already from its start.
class LoadGraph::Planner {
public:
    Planner(LoadGraph& graph, const LoadOptions& options, ScopeState* scope)
        : graph_(graph), options_(options), scope_(scope) {}
    Planner(const Planner&) = delete;
    Planner& operator=(const Planner&) = delete;
    ~Planner() {
        if (root_ != nullptr) graph_.abandon({root_}, {&scope_, scope_ != nullptr ? 1U : 0U});
    }

    Result<LoadTask*> plan(Source source) {
        if (Result<> opened = open(std::move(source)); !opened) return opened.error();
        while (!path_.empty()) {
            LoadTask& task = *path_.back();
            if (const std::size_t next = task.dependencies.size(); next < task.source.info.dependencies.size()) {
                if (Result<> met = meet(task, task.source.info.dependencies[next]); !met) return met.error();
                continue;
            }
            task.serial = ++graph_.serials_;
            planned_.push_back(&task);
            path_.pop_back();
        }
        for (LoadTask* const task : planned_) {
            Result<Lease<ResourceObject>> bundle = graph_.store_.open_bundle(graph_.catalog_, task->source);
            if (!bundle) {
                for (LoadTask* at = task; at != root_;) path_.push_back(at = at->needed_by.front().task);
                std::ranges::reverse(path_);
                return along_path(bundle.error().within(task->source.path.view()));
            }
            task->bundle = (*bundle)->target();
            task->bundle_lease = std::move(*bundle);
        }
        for (LoadTask* const task : planned_) {
            task->stage = LoadTask::Stage::reading;
            graph_.reads_.push(*task, task->order());
        }
        for (LoadTask* const task : joined_) graph_.raise_priority(*task, options_.priority);
        return std::exchange(root_, nullptr);
    }

    [[nodiscard]] std::size_t planned() const noexcept { return planned_.size(); }

private:
    Result<> open(Source source) {
        LoadTask* const task = ReferencePool::acquire<LoadTask>().detach();
        if (task == nullptr) {
            return along_path({ErrorCode::out_of_memory, fmt::format("{}: no memory to load it", source.path.view())});
        }
        ++graph_.live_tasks_;
        task->source = std::move(source);
        task->priority = options_.priority;
        task->retries = options_.retries;
        graph_.tasks_.insert(task->source.key.id(), *task);
        if (path_.empty()) {
            root_ = task;
        } else {
            connect(*path_.back(), *task);
        }
        path_.push_back(task);
        return {};
    }

    Result<> meet(LoadTask& user, const std::string& spelling) {
        Name key(spelling);
        if (!known(key)) {
            Result<Source> source = graph_.catalog_.locate(spelling);
            if (!source) return along_path(source.error());
            key = source->key;
            if (!known(key)) {
                user.dependencies.push_back(key);
                return open(std::move(*source));
            }
        }
        user.dependencies.push_back(key);
        if (AssetObject* const loaded = graph_.store_.find(key)) {
            user.pins.add(*loaded);
            return {};
        }
        LoadTask& used = *graph_.tasks_.find(key.id());
        if (used.serial == 0) {
            return along_path({ErrorCode::cycle, fmt::format("{}: these assets depend on each other", key.view())});
        }
        if (used.stage != LoadTask::Stage::planning) joined_.push_back(&used);
        connect(user, used);
        return {};
    }

    [[nodiscard]] bool known(Name key) const {
        return graph_.store_.find(key) != nullptr || graph_.tasks_.find(key.id()) != nullptr;
    }

    [[nodiscard]] Error along_path(const Error& cause) const {
        std::vector<Name> names;
        names.reserve(path_.size());
        for (const LoadTask* const task : path_) names.push_back(task->source.path);
        return {cause.code(), chain_text(names, names.size()).append(cause.message())};
    }

    LoadGraph& graph_;
    const LoadOptions& options_;
    ScopeState* scope_;
    /// Set while the plan may still have to be undone.
    LoadTask* root_ = nullptr;
    std::vector<LoadTask*> path_;
    /// Dependencies first.
    std::vector<LoadTask*> planned_;
    std::vector<LoadTask*> joined_;
};

Result<Source> LoadGraph::locate(std::string_view name, Name label) {
    const auto sealed = seal();
    Result<Source> source = catalog_.locate(name, label);
    if (!source || label.empty()) return source;
    // What is loaded stays as it is when a mount is added, so it decides before the mounts do.
    const auto mount_of = [this](Name key) -> std::optional<std::size_t> {
        if (const AssetObject* const loaded = store_.find(key)) return loaded->mount;
        if (const LoadTask* const task = tasks_.find(key.id())) return task->source.mount;
        return std::nullopt;
    };
    const Name labelled = fmt::format("{}//{}", source->info.name, label.view());
    std::optional<std::size_t> usual = mount_of(source->key);
    if (!usual) {
        if (const Result<Source> found = catalog_.locate(source->info.name)) usual = found->mount;
    }
    if (usual != source->mount || mount_of(labelled)) source->key = labelled;
    return source;
}

void LoadGraph::start(Request& request, TypeId type, const LoadOptions& options) {
    const auto sealed = seal();
    Name key = request.name;
    std::optional<Source> source;
    if (!options.mount.empty() || (store_.find(key) == nullptr && tasks_.find(key.id()) == nullptr)) {
        Result<Source> located = locate(request.name.view(), options.mount);
        if (!located) return end(request, located.error());
        key = located->key;
        source = std::move(*located);
    }
    AssetObject* const loaded = store_.find(key);
    LoadTask* task = tasks_.find(key.id());
    const TypeId actual = loaded != nullptr ? loaded->type : (task != nullptr ? task->source : *source).loader->type();
    if (Result<> typed = check_asset_type(key, actual, type); !typed) return end(request, typed.error());
    if (loaded != nullptr) return end(request, AssetStore::hold(*loaded));

    if (task != nullptr) {
        raise_priority(*task, options.priority);
    } else {
        Planner planner(*this, options, request.scope.get());
        const Result<LoadTask*> planned = planner.plan(std::move(*source));
        if (!planned) return end(request, planned.error());
        task = *planned;
        request.assets_to_load = planner.planned();
    }
    request.task = task;
    task->requests.push_back(request);
}

}  // namespace ebb::detail
