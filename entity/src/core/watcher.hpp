#pragma once

#include "core/links.hpp"

namespace ebb::detail {

/// The conditions on which entities hide, other than time: distance, predicates and signals. They belong to one use.
class Watcher {
public:
    /// With no origin, the place where it is first checked counts.
    void watch_distance(Instance& instance, float distance, std::optional<Vec3> origin);
    /// Returns the earlier one, for the caller to destroy, since that runs user code.
    std::function<bool(Entity&)> watch_predicate(Instance& instance, std::function<bool(Entity&)> predicate);
    static void listen(Instance& instance, Signal signal) { links_of(instance).signals |= bit_of(signal); }
    [[nodiscard]] static bool listens(const Instance& instance, Signal signal) noexcept {
        return instance.links() != nullptr && (instance.links()->signals & bit_of(signal)) != 0;
    }
    /// Leaves the predicate for the caller to destroy.
    static void forget(Links& links) noexcept;

    /// Calls `check(Instance&)` once for each shown entity that is watched now.
    template <class Check>
    void check_each(Check check) {
        unchecked_.splice(unchecked_.end(), watched_);
        while (!unchecked_.empty()) {
            watched_.splice(watched_.end(), unchecked_, unchecked_.begin());
            if (Instance& instance = *watched_.back().instance; instance.use == Use::shown) check(instance);
        }
    }
    /// Whether a condition is met. It runs user code, so the instance is held.
    static bool is_due(Instance& instance);

private:
    static std::uint8_t bit_of(Signal signal) { return static_cast<std::uint8_t>(1U << static_cast<unsigned>(signal)); }
    Links& watch(Instance& instance);

    List<Links, Watched> watched_;
    List<Links, Watched> unchecked_;
};

}  // namespace ebb::detail
