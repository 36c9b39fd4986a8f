#pragma once

#include <tuple>

#include "core/job_queue.hpp"
#include "core/load_task.hpp"
#include "core/stored_asset.hpp"

namespace ebb::detail {

/// The assets in flight, the edges among them, and whose turn it is. It gives requests their outcomes, but calls no
/// mount, loader or callback. A call that ends a task may run the destructors of its data and of its bundle, once the
/// graph is whole again.
class LoadGraph {
public:
    explicit LoadGraph(JobQueue& jobs) noexcept : jobs_(jobs) {}

    /// Null if the key leads to no task.
    [[nodiscard]] LoadTask* find(Name key) const noexcept { return listed_.find(key.id()); }
    /// A task that nobody wants yet, and to which no key leads. `user` is null for a request's own. Null if the
    /// allocator has no memory.
    TaskRef open(Name key, Lookup lookup, const LoadTask* user);
    /// Makes a key that is free lead to the task.
    void list(LoadTask& task, Name key);
    void unlist(LoadTask& task) noexcept;

    void attach(Request& request, LoadTask& task) noexcept;
    void end(Request& request, Result<AnyAsset> outcome) noexcept;
    /// Takes a request off its task or off the ended ones, and drops the work that nobody else wants.
    void withdraw(Request& request) noexcept;

    /// Gives the user's next dependency its edge.
    void connect(LoadTask& user, LoadTask& used);
    void connect(LoadTask& user, StoredAsset& used);
    /// Hands all that wants a task, whose file is not yet known, to the task that has that file, and ends it.
    void merge(LoadTask& task, LoadTask& into) noexcept;
    /// Makes it, and all that it waits for, at least this urgent.
    void hasten(LoadTask& task, Urgency urgency) noexcept;

    /// Moves a task on, and gives it its turn if it has a step to take.
    void set_stage(LoadTask& task, LoadTask::Stage stage) noexcept;
    /// Gives all that wants the task its asset, and ends it. `loaded` says whether that is the task's own work.
    void succeed(LoadTask& task, StoredAsset& asset, bool loaded) noexcept;
    /// Ends it and all that need it. See `failure_of` for `complete`; `reads` are the files that its `finish` asked
    /// for.
    void fail(LoadTask& task, const Error& cause, bool complete = false, std::span<const Sighting> reads = {}) noexcept;
    /// Ends a task that nobody wants.
    void drop(LoadTask& task, ScopeState* heir = nullptr) noexcept;
    /// Lets go of an ended task that a worker has brought back.
    void let_go(LoadTask& task) noexcept;

    /// Null if none has a step of that kind to take.
    [[nodiscard]] LoadTask* next_to_plan() noexcept { return to_plan_.empty() ? nullptr : &*to_plan_.begin(); }
    [[nodiscard]] LoadTask* next_to_finish() noexcept { return to_finish_.empty() ? nullptr : &*to_finish_.begin(); }

    /// Has the meter count the task and all that it waits for, now and later.
    static void count(LoadTask& task, const std::shared_ptr<LoadMeter>& meter);
    [[nodiscard]] std::vector<LoadStatus> status() const;
    [[nodiscard]] bool idle() const noexcept { return tasks.empty() && with_workers_ == 0; }

    /// Oldest first.
    Chain<LoadTask, AllTasks> tasks;
    /// Those that may wait for themselves: they are not planned, or `decode` has added to their dependencies.
    Chain<LoadTask, Suspects> suspects;
    /// Requests with an outcome, oldest first.
    Chain<Request, Request> ended;

private:
    /// The newest task of the oldest request, which goes depth first.
    struct PlanOrder {
        using type = std::tuple<std::int64_t, std::uint64_t, std::uint64_t>;
        type operator()(const LoadTask& task) const noexcept {
            return {-std::int64_t{task.priority}, task.origin, ~task.number};
        }
    };
    struct FinishOrder {
        using type = std::pair<std::int64_t, std::uint64_t>;
        type operator()(const LoadTask& task) const noexcept { return {-std::int64_t{task.priority}, task.serial}; }
    };
    using Visit = Chain<LoadTask, Visited>;

    void review(LoadTask& task) noexcept;
    /// Ends these tasks, with those that only they wanted. What they held is left to the scope.
    void end_tasks(Visit& ending, ScopeState* heir) noexcept;

    JobQueue& jobs_;
    IdMap<LoadTask> listed_;
    Tree<LoadTask, Turn, PlanOrder> to_plan_;
    Tree<LoadTask, Turn, FinishOrder> to_finish_;
    /// Ended tasks that a worker still has.
    std::size_t with_workers_ = 0;
    std::uint64_t numbers_ = 0;
};

}  // namespace ebb::detail
