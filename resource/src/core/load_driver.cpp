#include "core/load_driver.hpp"

#include <ebb/diagnostics.hpp>

#include <boost/container/small_vector.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/load_finisher.hpp"
#include "core/load_planner.hpp"

namespace ebb::detail {
namespace {

using Stage = LoadTask::Stage;
using Path = boost::container::small_vector<TaskRef, 16>;

/// About two dozen assets; two, however little time the budget gives.
constexpr std::size_t steps_ahead = 96;
constexpr std::size_t fewest_steps_ahead = 5;
/// They are far cheaper than a `finish`.
constexpr int plan_steps_per_unit = 4;
constexpr int jobs_per_unit = 32;
constexpr std::size_t fewest_probe_steps = 64;
constexpr std::size_t most_probe_steps = 1024;

}  // namespace

void LoadDriver::fail_cycle(LoadTask& user, const LoadTask& used) {
    loading_.fail(user,
                  {ErrorCode::cycle,
                   fmt::format("{} -> {}: these assets depend on each other", user.path.view(), used.path.view())},
                  true);
}

template <class GoOn>
void LoadDriver::plan(LoadTask& root, bool blocking, GoOn go_on) {
    // A task leaves the path only when it is settled or has ended, so one that has this mark and is neither is on it.
    const std::uint64_t walk = root.plan_walk = ++walks_;
    for (Path path{TaskRef(&root)}; !path.empty() && root.stage != Stage::ended;) {
        LoadTask& task = *path.back();
        if (task.stage == Stage::ended || task.settled()) {
            path.pop_back();
        } else if (!go_on(task.unplanned.empty()) || (task.stage == Stage::searching_away && !blocking)) {
            return;
        } else if (task.stage == Stage::searching_away) {
            loading_.jobs.recall(task);
            receive(loading_, task);
        } else if (task.unplanned.empty()) {
            plan_step(loading_, task, blocking);
        } else if (LoadTask& used = *task.unplanned.front().task; std::exchange(used.plan_walk, walk) == walk) {
            fail_cycle(task, used);
        } else {
            path.emplace_back(&used);
        }
    }
}

void LoadDriver::plan_ahead(Request& request, const Budget& budget) {
    BudgetMeter meter({.count = steps_ahead, .time = budget.time});
    std::size_t taken = 0;
    plan(*request.task, false, [&](bool /*works*/) {
        if (taken++ >= fewest_steps_ahead && meter.exhausted()) return false;
        meter.spend();
        return true;
    });
}

void LoadDriver::complete(Request& request, BudgetMeter& budget) {
    if (request.task == nullptr) return;
    const StagedValues::Curtain curtain(loading_.store.staged);
    bool spent = false;
    const auto spend = [&] {
        budget.spend();
        spent = budget.exhausted();
    };
    int plan_steps = 0;
    const auto go_on = [&](bool works) {
        if (spent) return false;
        if (works && ++plan_steps % plan_steps_per_unit == 0) spend();
        return true;
    };
    const std::uint64_t walk = ++walks_;
    for (Path path; request.task != nullptr && !spent;) {
        if (path.empty()) path.emplace_back(request.task)->load_walk = walk;
        LoadTask& task = *path.back();
        if (task.stage == Stage::ended) {
            path.pop_back();
        } else if (task.stage == Stage::finishing) {
            Error error = refuse(ErrorCode::cycle, fmt::format("{}: the loader of {} is waiting for this load",
                                                               request.name.view(), task.path.view()));
            loading_.graph.withdraw(request);
            loading_.graph.end(request, std::move(error));
        } else if (!task.settled()) {
            plan(task, true, go_on);
        } else if (!task.waiting.empty()) {
            LoadTask& used = *task.waiting.front().task;
            std::exchange(used.load_walk, walk) == walk ? fail_cycle(task, used) : void(path.emplace_back(&used));
        } else if (task.stage == Stage::reading) {
            loading_.jobs.complete(task);
            receive(loading_, task);
        } else {
            finish(loading_, task);
            spend();
        }
    }
}

bool LoadDriver::receive_some() noexcept {
    int received = 0;
    for (Job* job = nullptr; received < jobs_per_unit && (job = loading_.jobs.collect()) != nullptr; ++received) {
        receive(loading_, static_cast<LoadTask&>(*job));
    }
    return received != 0;
}

LoadTask* LoadDriver::due_to_plan() noexcept {
    // At equal priority planning goes first, so that progress knows its total early.
    LoadTask* const task = loading_.graph.next_to_plan();
    if (task == nullptr) return nullptr;
    const LoadTask* const ready = loading_.graph.next_to_finish();
    if (ready != nullptr && ready->priority > task->priority) return nullptr;
    return loading_.jobs.left_to_tick().value_or(task->priority) > task->priority ? nullptr : task;
}

bool LoadDriver::step() {
    JobQueue& jobs = loading_.jobs;
    // What is decoded competes by priority.
    receive_some();
    int planned = 0;
    for (LoadTask* task = nullptr; planned < plan_steps_per_unit && (task = due_to_plan()) != nullptr; ++planned) {
        plan_step(loading_, *task, false);
    }
    if (planned != 0) return true;

    if (loading_.graph.next_to_finish() == nullptr) {
        if (loading_.graph.tasks.empty()) return false;
        jobs.unblock();
        jobs.wake();
        if (jobs.left_to_tick()) jobs.run_in_tick();
        if (!receive_some()) return false;
    }
    if (LoadTask* const task = loading_.graph.next_to_finish()) finish(loading_, *task);
    return true;
}

void LoadDriver::break_cycles(const Budget& budget) {
    Chain<LoadTask, Suspects>& suspects = loading_.graph.suspects;
    const LoadTask* first = nullptr;
    for (std::size_t left = std::clamp(budget.count, fewest_probe_steps, most_probe_steps); left != 0; --left) {
        if (!probe_ || probe_->stage == Stage::ended) {
            probe_.reset();
            if (suspects.empty() || &suspects.front() == first) return;
            probe_ = &suspects.front();
            suspects.splice(suspects.end(), suspects, suspects.begin());
            if (first == nullptr) first = probe_.get();
            probe_->probe_walk = probe_walk_ = ++walks_;
        }
        // Each task on this walk waits for the next, and none can be finished before the last.
        const TaskRef task = std::move(probe_);
        const Chain<Need, OfUser>& needs = task->unplanned.empty() ? task->waiting : task->unplanned;
        if (needs.empty()) continue;
        LoadTask& used = *needs.front().task;
        if (std::exchange(used.probe_walk, probe_walk_) == probe_walk_) {
            fail_cycle(*task, used);
        } else {
            probe_ = &used;
        }
    }
    // So that no task is kept past its end.
    if (suspects.empty()) probe_.reset();
}

void LoadDriver::stop() noexcept {
    probe_.reset();
    // No request is left, so these only want each other.
    while (!loading_.graph.tasks.empty()) loading_.graph.fail(loading_.graph.tasks.front(), closed_error());
    loading_.jobs.stop();
    while (receive_some()) continue;
}

}  // namespace ebb::detail
