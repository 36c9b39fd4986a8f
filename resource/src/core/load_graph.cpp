#include "core/load_graph.hpp"

#include <algorithm>

#include "core/load_failure.hpp"
#include "core/scope_state.hpp"

namespace ebb::detail {
namespace {

using Stage = LoadTask::Stage;

/// Puts an edge into the list of its user that fits its other end.
void file(Need& need) noexcept {
    leave<OfUser>(need);
    LoadTask& user = *need.user;
    (need.task == nullptr ? user.loaded : need.task->planned() ? user.waiting : user.unplanned).push_back(need);
}

void point(Need& need, LoadTask& used) noexcept {
    leave<OfUsed>(need);
    need.task = &used;
    used.users.push_back(need);
    file(need);
}

void point(Need& need, StoredAsset& used) noexcept {
    leave<OfUsed>(need);
    need.task = nullptr;
    need.asset = used.id();
    LayerPool::pin(used);
    ++used.needed_by_loads;
    file(need);
}

Need& next_need(LoadTask& user) {
    auto& need = take_record<Need>();
    need.user = &user;
    need.position = user.met++;
    return need;
}

void free_need(Need& need) noexcept {
    leave<OfUser>(need);
    leave<OfUsed>(need);
    give_back_record(need);
}

template <class Visit>
void for_each_awaited(LoadTask& task, Visit visit) {
    for (const Need& need : task.unplanned) visit(*need.task);
    for (const Need& need : task.waiting) visit(*need.task);
}

void leave_meters(LoadTask& task, bool done) noexcept {
    for (const std::shared_ptr<LoadMeter>& meter : task.meters) {
        meter->done += meter->waiting.erase(&task) != 0 && done ? 1 : 0;
        meter->unplanned.erase(&task);
    }
    task.meters.clear();
}

bool has_job(const LoadTask& task) noexcept {
    return task.stage == Stage::searching_away || task.stage == Stage::reading;
}

}  // namespace

TaskRef LoadGraph::open(Name key, Lookup lookup, const LoadTask* user) {
    LoadTask* const task = ReferencePool::acquire<LoadTask>().detach();
    if (task == nullptr) return nullptr;
    // The graph's own, until the task ends.
    intrusive_ptr_add_ref(task);
    task->key = key;
    task->lookup = std::move(lookup);
    task->number = task->origin = ++numbers_;
    if (user != nullptr) {
        task->origin = user->origin;
        static_cast<Urgency&>(*task) = user->passed_on();
        task->retries = user->retries;
    }
    tasks.push_back(*task);
    suspects.push_back(*task);
    return task;
}

void LoadGraph::list(LoadTask& task, Name key) {
    unlist(task);
    task.key = key;
    listed_.insert(key.id(), task);
    task.listed = true;
}

void LoadGraph::unlist(LoadTask& task) noexcept {
    if (std::exchange(task.listed, false)) listed_.erase(task);
}

void LoadGraph::attach(Request& request, LoadTask& task) noexcept {
    leave<Request>(request);
    request.task = &task;
    task.requests.push_back(request);
}

void LoadGraph::end(Request& request, Result<AnyAsset> outcome) noexcept {
    leave<Request>(request);
    request.task = nullptr;
    request.outcome = std::move(outcome);
    if (!request.blocking) ended.push_back(request);
}

void LoadGraph::withdraw(Request& request) noexcept {
    leave<Request>(request);
    LoadTask* const task = std::exchange(request.task, nullptr);
    if (task != nullptr && !task->wanted() && task->stage != Stage::finishing) drop(*task, request.scope.get());
}

void LoadGraph::connect(LoadTask& user, LoadTask& used) {
    point(next_need(user), used);
    hasten(used, user.passed_on());
    if (!user.ChainHook<Suspects>::is_linked()) suspects.push_back(user);
    review(user);
    // By index, since a cycle leads back to the user.
    for (std::size_t i = 0; i < user.meters.size(); ++i)
        count(used, std::shared_ptr(user.meters[i]));  // NOLINT(*-loop-convert)
}

void LoadGraph::connect(LoadTask& user, StoredAsset& used) {
    point(next_need(user), used);
    review(user);
}

void LoadGraph::merge(LoadTask& task, LoadTask& into) noexcept {
    while (!task.users.empty()) {
        Need& need = task.users.front();
        point(need, into);
        review(*need.user);
    }
    while (!task.requests.empty()) attach(task.requests.front(), into);
    hasten(into, task);
    if_memory_allows([&] {
        for (const std::shared_ptr<LoadMeter>& meter : task.meters) count(into, meter);
    });
    leave_meters(task, false);
    drop(task);
}

void LoadGraph::hasten(LoadTask& task, Urgency urgency) noexcept {
    Visit open;
    const auto raise = [&](LoadTask& next) {
        if (next.priority >= urgency.priority && next.lateness >= urgency.lateness) return;
        leave<Turn>(next);
        next.priority = std::max(next.priority, urgency.priority);
        next.lateness = std::max(next.lateness, urgency.lateness);
        review(next);
        if (has_job(next)) jobs_.reorder(next, next);
        open.push_back(next);
    };
    for (raise(task); !open.empty(); open.pop_front()) for_each_awaited(open.front(), raise);
}

void LoadGraph::review(LoadTask& task) noexcept {
    leave<Turn>(task);
    if (task.stage == Stage::searching || task.unmet() != nullptr ||
        (task.stage == Stage::planning && task.unplanned.empty())) {
        to_plan_.insert(task);
    } else if (task.ready()) {
        to_finish_.insert(task);
    }
}

void LoadGraph::set_stage(LoadTask& task, Stage stage) noexcept {
    const bool was_planned = task.planned();
    task.stage = stage;
    review(task);
    if (was_planned || !task.planned()) return;
    task.serial = ++numbers_;
    leave<Suspects>(task);
    for (const std::shared_ptr<LoadMeter>& meter : task.meters) meter->unplanned.erase(&task);
    for (Need& need : task.users) {
        file(need);
        if (need.user->unplanned.empty()) review(*need.user);
    }
}

void LoadGraph::succeed(LoadTask& task, StoredAsset& asset, bool loaded) noexcept {
    // They are counted once, however many wanted them.
    std::size_t arrived = loaded ? task.arrived + 1 : 0;
    while (!task.users.empty()) {
        Need& need = task.users.front();
        point(need, asset);
        need.user->arrived += std::exchange(arrived, 0);
        if (need.user->unplanned.empty()) review(*need.user);
    }
    while (!task.requests.empty()) {
        Request& request = task.requests.front();
        request.assets_loaded = std::exchange(arrived, 0);
        // A reload is no use of its asset.
        end(request, task.replaces ? AnyAsset() : hold(asset));
    }
    leave_meters(task, loaded);
    drop(task);
}

void LoadGraph::fail(LoadTask& task, const Error& cause, bool complete, std::span<const Sighting> reads) noexcept {
    Visit failed;
    failed.push_back(task);
    ScopeState* heir = nullptr;
    for (LoadTask& next : failed) {
        for (const Need& need : next.users) {
            LoadTask& user = *need.user;
            if (user.ChainHook<Visited>::is_linked()) continue;
            user.failed_through = &next;
            user.failure_distance = next.failure_distance + 1;
            user.failure_tail = next.failure_distance < chain_end ? &user : next.failure_tail;
            failed.push_back(user);
        }
        while (!next.requests.empty()) {
            Request& request = next.requests.front();
            if (heir == nullptr) heir = request.scope.get();
            if (request.culprits != nullptr) {
                if_memory_allows([&] {
                    for (const LoadTask* at = &next; at != nullptr; at = at->failed_through) {
                        request.culprits->push_back(sighting_of(*at));
                    }
                    request.culprits->insert(request.culprits->end(), reads.begin(), reads.end());
                });
            }
            end(request, failure_of(next, cause, complete));
        }
    }
    end_tasks(failed, heir);
}

void LoadGraph::drop(LoadTask& task, ScopeState* heir) noexcept {
    Visit ending;
    ending.push_back(task);
    end_tasks(ending, heir);
}

void LoadGraph::end_tasks(Visit& ending, ScopeState* heir) noexcept {
    for (LoadTask& task : ending) {
        for (Chain<Need, OfUser>* const needs : {&task.unplanned, &task.waiting}) {
            while (!needs->empty()) {
                LoadTask& used = *needs->front().task;
                free_need(needs->front());
                if (used.wanted() || used.stage == Stage::finishing || used.ChainHook<Visited>::is_linked()) continue;
                ending.push_back(used);
            }
        }
        for (; !task.loaded.empty(); free_need(task.loaded.front())) {
            const ObjectId id = task.loaded.front().asset;
            if (heir != nullptr) heir->add_leftover(id);
            if (auto* const asset = LayerPool::find<StoredAsset>(id)) {
                --asset->needed_by_loads;
                LayerPool::unpin(*asset);
            }
        }
        if (heir != nullptr) heir->add_leftover(task.bundle_lease.id());
        unlist(task);
        leave<AllTasks>(task);
        leave<Suspects>(task);
        leave<Turn>(task);
        leave_meters(task, true);
        if (has_job(task) && !jobs_.withdraw(task)) {
            intrusive_ptr_add_ref(&task);
            ++with_workers_;
        } else {
            jobs_.make_room(task);
        }
        task.stage = Stage::ended;
    }
    while (!ending.empty()) {
        const TaskRef task(&ending.front(), false);
        ending.pop_front();
        task->bundle_lease.reset();
    }
}

void LoadGraph::let_go(LoadTask& task) noexcept {
    --with_workers_;
    jobs_.make_room(task);
    intrusive_ptr_release(&task);
}

void LoadGraph::count(LoadTask& task, const std::shared_ptr<LoadMeter>& meter) {
    Visit open;
    const auto meet = [&](LoadTask& next) {
        if (meter->waiting.contains(&next)) return;
        next.meters.push_back(meter);
        meter->waiting.insert(&next);
        if (!next.planned()) meter->unplanned.insert(&next);
        meter->done += next.arrived;
        open.push_back(next);
    };
    for (meet(task); !open.empty(); open.pop_front()) for_each_awaited(open.front(), meet);
}

std::vector<LoadStatus> LoadGraph::status() const {
    using Shown = LoadStatus::Stage;
    std::vector<const LoadTask*> sorted;
    for (const LoadTask& task : tasks) sorted.push_back(&task);
    std::ranges::stable_sort(sorted, {}, [](const LoadTask* task) {
        return std::tuple(-std::int64_t{task->priority}, !task->planned(), task->serial);
    });
    std::vector<LoadStatus> rows;
    for (const LoadTask* const task : sorted) {
        const Shown unread = task->stage == Stage::reading && jobs_.started(*task) ? Shown::reading : Shown::queued;
        const Shown read = task->settled() && task->waiting.empty() ? Shown::ready : Shown::waiting_for_dependencies;
        rows.push_back({task->key, task->stage < Stage::read ? unread : read, task->priority, task->requests.size()});
    }
    return rows;
}

}  // namespace ebb::detail
