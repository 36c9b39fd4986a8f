#pragma once

#include <ebb/detail/budget_meter.hpp>

#include "core/links.hpp"

namespace ebb::detail {

/// The conditions on which entities hide, other than time: distance, predicates and signals. They belong to one use,
/// and each is added to those that it has.
class Watcher {
public:
    void watch_range(Instance& instance, const Range& range);
    void watch_predicate(Instance& instance, std::function<bool(Entity&)> predicate);
    static void listen(Instance& instance, Signal signal) { links_of(instance).signals |= bit_of(signal); }
    [[nodiscard]] static bool listens(const Instance& instance, Signal signal) noexcept {
        return instance.links() != nullptr && (instance.links()->signals & bit_of(signal)) != 0;
    }
    /// The two steps of ending a use. The second destroys the predicates, which runs user code.
    static void forget(Links& links) noexcept;
    static void drop_conditions(Links& links) noexcept;

    /// Calls `check(Instance&)` once for each shown entity that is watched now, while the budget lasts. Those that it
    /// does not reach come first next time.
    template <class Check>
    void check_each(const BudgetMeter& budget, Check check) {
        unchecked_.splice(unchecked_.end(), watched_);
        while (!unchecked_.empty() && !budget.exhausted()) {
            watched_.splice(watched_.end(), unchecked_, unchecked_.begin());
            if (Instance& instance = *watched_.back().instance; instance.use == Use::shown) check(instance);
        }
    }
    /// Whether a condition is met. It runs user code, so the instance is held.
    static bool is_due(Instance& instance);
    /// Whether conditions come before timers in this tick. They take turns while the budget runs out.
    bool takes_first_turn() noexcept { return first_ = !first_ && !unchecked_.empty(); }

private:
    static std::uint8_t bit_of(Signal signal) { return static_cast<std::uint8_t>(1U << static_cast<unsigned>(signal)); }
    Links& watch(Instance& instance);

    List<Links, Watched> watched_;
    List<Links, Watched> unchecked_;
    bool first_ = false;
};

}  // namespace ebb::detail
