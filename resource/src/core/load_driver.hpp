#pragma once

#include <ebb/detail/budget_meter.hpp>

#include "core/loading.hpp"

namespace ebb::detail {

/// Decides which step of which task is taken next: for a tick by priority, and for one request by its dependencies.
class LoadDriver {
public:
    explicit LoadDriver(Loading& loading) noexcept : loading_(loading) {}

    /// Plans a new request for a few steps, which is enough for most.
    void plan_ahead(Request& request, const Budget& budget);
    /// Does on this thread what a blocking request waits for, until that has its outcome or the budget is spent. It
    /// takes at least one step.
    void complete(Request& request, BudgetMeter& budget);

    /// One unit of a tick's budget. False if there is nothing to do.
    bool step();
    /// Looks for tasks that wait for each other, and fails them. It goes on where it left off.
    void break_cycles(const Budget& budget);

    /// Waits for the workers, and ends every task. It may be called again.
    void stop() noexcept;

private:
    /// Plans depth first from a task, for as long as `go_on` says. That is told whether the next step is work, and
    /// not only a move.
    template <class GoOn>
    void plan(LoadTask& root, bool blocking, GoOn go_on);
    void fail_cycle(LoadTask& user, const LoadTask& used);
    /// Returns whether there was any.
    bool receive_some() noexcept;
    [[nodiscard]] LoadTask* due_to_plan() noexcept;

    Loading& loading_;
    std::uint64_t walks_ = 0;
    /// Where the search for cycles stands, and the number of its walk.
    TaskRef probe_;
    std::uint64_t probe_walk_ = 0;
};

}  // namespace ebb::detail
