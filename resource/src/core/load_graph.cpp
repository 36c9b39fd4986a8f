#include "core/load_graph.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

using Stage = LoadTask::Stage;
using Edges = std::vector<LoadTask::Edge> LoadTask::*;

/// Removes the last edge in `from.*near`, and its mirror in the other task's `far`.
LoadTask& cut_last(LoadTask& from, Edges near, Edges far) {
    const LoadTask::Edge edge = (from.*near).back();
    (from.*near).pop_back();
    std::vector<LoadTask::Edge>& mirrors = edge.task->*far;
    const LoadTask::Edge moved = mirrors.back();
    mirrors.pop_back();
    if (edge.mirror < mirrors.size()) {
        mirrors[edge.mirror] = moved;
        (moved.task->*near)[moved.mirror].mirror = edge.mirror;
    }
    return *edge.task;
}

Error failure_of(const LoadTask& task, const Error& cause) {
    std::vector<Name> names;
    const LoadTask* at = &task;
    while (at->failed_through != nullptr) {
        names.push_back(at->source.path);
        const bool skip = names.size() == chain_end && at->failure_distance > chain_end;
        at = skip ? at->failure_tail : at->failed_through;
    }
    const Error named = about(at->source.path.view(), cause);
    return {cause.code(), chain_text(names, task.failure_distance).append(named.message())};
}

}  // namespace

void LoadGraph::connect(LoadTask& user, LoadTask& used) {
    user.needs.push_back({&used, used.needed_by.size()});
    used.needed_by.push_back({&user, user.needs.size() - 1});
}

LoadTask& LoadGraph::cut_need(LoadTask& user) { return cut_last(user, &LoadTask::needs, &LoadTask::needed_by); }

LoadTask& LoadGraph::cut_user(LoadTask& used) { return cut_last(used, &LoadTask::needed_by, &LoadTask::needs); }

void LoadGraph::end(Request& request, Result<AnyAsset> outcome) {
    if (std::exchange(request.task, nullptr) != nullptr) unlink<Request>(request);
    request.outcome = std::move(outcome);
    if (!request.blocking) ended.push_back(request);
}

void LoadGraph::withdraw(Request& request) {
    LoadTask* const task = std::exchange(request.task, nullptr);
    if (task != nullptr || (request.outcome && !request.blocking)) unlink<Request>(request);
    if (task == nullptr || task->wanted() || task->stage == Stage::finishing) return;
    ScopeState* const scope = request.scope.get();
    abandon({task}, {&scope, scope != nullptr ? 1U : 0U});
}

void LoadGraph::abandon(std::vector<LoadTask*> tasks, std::span<ScopeState* const> scopes) {
    for (LoadTask* const task : tasks) task->stage = Stage::abandoned;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        LoadTask& task = *tasks[i];
        tasks_.erase(task);
        ready_.erase(task);
        while (!task.needs.empty()) {
            LoadTask& used = cut_need(task);
            if (used.wanted() || used.stage == Stage::finishing || used.stage == Stage::abandoned) continue;
            used.stage = Stage::abandoned;
            tasks.push_back(&used);
        }
    }
    // Only once every job is back may the destructors of decoded data and of bundles run.
    std::vector<Lease<ResourceObject>> bundles;
    bundles.reserve(tasks.size());
    std::erase_if(tasks, [&](LoadTask* task) {
        for (ScopeState* const scope : scopes) {
            for (const ObjectId asset : task->pins.pinned()) scope->add_leftover(asset);
            scope->add_leftover(task->bundle_lease.id());
        }
        task->pins.clear();
        bundles.push_back(std::move(task->bundle_lease));
        return !reads_.withdraw(*task);
    });
    for (LoadTask* const task : tasks) recycle(*task);
}

void LoadGraph::recycle(LoadTask& task) {
    --live_tasks_;
    const Ref<LoadTask> released(&task);
}

void LoadGraph::raise_priority(LoadTask& task, std::int32_t priority) {
    if (task.priority >= priority) return;
    std::vector<LoadTask*> open{&task};
    while (!open.empty()) {
        LoadTask& next = *open.back();
        open.pop_back();
        if (next.priority >= priority) continue;
        next.priority = priority;
        reads_.reorder(next, next.order());
        if (ready_.contains(next)) ready_.set(next, next.order());
        for (const LoadTask::Edge& edge : next.needs) open.push_back(edge.task);
    }
}

std::vector<LoadTask*> LoadGraph::closure(std::span<LoadTask* const> roots) {
    const std::uint64_t visit = ++visits_;
    std::vector<LoadTask*> found;
    const auto meet = [&](LoadTask* task) {
        if (std::exchange(task->visit, visit) != visit) found.push_back(task);
    };
    std::ranges::for_each(roots, meet);
    for (std::size_t i = 0; i < found.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
        for (const LoadTask::Edge& edge : found[i]->needs) meet(edge.task);
    }
    // A task gets its serial after those of its dependencies.
    std::ranges::sort(found, {}, &LoadTask::serial);
    return found;
}

void LoadGraph::complete(Request& request) {
    if (request.task == nullptr) return;
    // Loaders may end or drop any task, so each is looked up again by name.
    std::vector<Name> keys;
    for (const LoadTask* const task : closure({&request.task, 1})) {
        if (task->stage == Stage::finishing) {
            withdraw(request);
            return end(request, refuse(ErrorCode::cycle, fmt::format("{}: the loader of {} is waiting for this load",
                                                                     request.name.view(), task->source.path.view())));
        }
        keys.push_back(task->source.key);
    }
    for (const Name key : keys) {
        if (request.task == nullptr) return;
        if (LoadTask* const task = tasks_.find(key.id()); task != nullptr && task->stage == Stage::reading) {
            reads_.complete(*task);
            receive(*task);
        }
        if (LoadTask* const task = tasks_.find(key.id()); task != nullptr && ready_.contains(*task)) finish(*task);
    }
}

bool LoadGraph::step() {
    // All that is decoded competes by priority.
    while (ReadJob* const job = reads_.collect(false)) receive(static_cast<LoadTask&>(*job));
    if (ready_.empty()) {
        ReadJob* const job = reads_.collect(true);
        if (job == nullptr) return false;
        receive(static_cast<LoadTask&>(*job));
    }
    if (!ready_.empty()) finish(ready_.top());
    return true;
}

void LoadGraph::receive(LoadTask& task) {
    if (task.stage == Stage::abandoned) return recycle(task);
    task.stage = Stage::decoded;
    if (!*task.result) return fail(task, Error(task.result->error()));
    if (task.needs.empty()) ready_.set(task, task.order());
}

void LoadGraph::finish(LoadTask& task) {
    ready_.erase(task);
    task.stage = Stage::finishing;
    if (!store_.assets()) return fail(task, closed_error());
    ++finishing_;
    const Finally leave([this] { --finishing_; });
    Finally on_throw([&] { fail(task, Error::literal(ErrorCode::failed, "its loader threw an exception")); });
    Result<std::shared_ptr<Payload>> value = store_.finish(task.source, std::move(**task.result), task.dependencies);
    on_throw.dismiss();
    if (!value) return fail(task, value.error());
    Result<AnyAsset> asset = store_.add(task.source, std::move(*value), *task.bundle_lease, task.dependencies);
    if (!asset) return fail(task, asset.error());

    tasks_.erase(task);
    while (!task.needed_by.empty()) {
        LoadTask& user = cut_user(task);
        user.pins.add(*AssetAccess::object(*asset));
        if (user.needs.empty() && user.stage == Stage::decoded) ready_.set(user, user.order());
    }
    while (!task.requests.empty()) {
        Request& request = task.requests.front();
        end(request, &request == &task.requests.back() ? std::move(*asset) : AnyAsset(*asset));
    }
    recycle(task);
}

void LoadGraph::fail(LoadTask& task, const Error& cause) {
    std::vector<LoadTask*> failed{&task};
    std::vector<ScopeState*> scopes;
    for (std::size_t i = 0; i < failed.size(); ++i) {
        LoadTask& next = *failed[i];
        for (const LoadTask::Edge& edge : next.needed_by) {
            if (edge.task->failed_through != nullptr) continue;
            edge.task->failed_through = &next;
            edge.task->failure_distance = next.failure_distance + 1;
            edge.task->failure_tail = next.failure_distance < chain_end ? edge.task : next.failure_tail;
            failed.push_back(edge.task);
        }
        while (!next.requests.empty()) {
            Request& request = next.requests.front();
            if (request.scope) scopes.push_back(request.scope.get());
            end(request, failure_of(next, cause));
        }
    }
    std::ranges::sort(scopes);
    scopes.erase(std::unique(scopes.begin(), scopes.end()), scopes.end());
    abandon(std::move(failed), scopes);
}

std::vector<LoadStatus> LoadGraph::status() const {
    using Shown = LoadStatus::Stage;
    std::vector<const LoadTask*> tasks;
    tasks_.for_each([&](const LoadTask& task) { tasks.push_back(&task); });
    std::ranges::sort(tasks, {}, &LoadTask::order);
    std::vector<LoadStatus> rows;
    for (const LoadTask* const task : tasks) {
        const Shown unread = reads_.running(*task) ? Shown::reading : Shown::queued;
        const Shown read = task->needs.empty() ? Shown::ready : Shown::waiting_for_dependencies;
        rows.push_back(
            {task->source.key, task->stage <= Stage::reading ? unread : read, task->priority, task->requests.size()});
    }
    return rows;
}

std::set<std::pair<std::size_t, std::string>> LoadGraph::files() const {
    std::set<std::pair<std::size_t, std::string>> files;
    tasks_.for_each([&](const LoadTask& task) { files.emplace(task.source.mount, task.source.info.name); });
    return files;
}

void LoadGraph::stop() {
    reads_.stop();
    // A task that is still wanted belongs to a call further up the stack, which ends it.
    while (auto* const task = static_cast<LoadTask*>(reads_.collect(false))) {
        if (task->stage == Stage::abandoned) recycle(*task);
    }
}

}  // namespace ebb::detail
