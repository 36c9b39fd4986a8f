#pragma once

#include <ebb/detail/budget_meter.hpp>

#include "core/asset_users.hpp"

namespace ebb::detail {

/// Brings the assets back within their byte budget, by destroying the idle instances that alone hold one. It spares
/// what a pool has `reserved`, and resident assets.
///
/// No hide pays for an order of last use. Instead a survey of the assets takes as many ticks as it needs.
class AssetShedder {
public:
    AssetShedder(const HostCore& host, AssetUsers& users, const ResourceSeam& resources,
                 ObjectPoolManager& objects) noexcept
        : host_(host), users_(users), resources_(resources), objects_(objects) {}

    /// One tick's work. It needs a Guard.
    void shed();

private:
    struct Candidate {
        /// The highest priority and the latest use among its pools. The least goes first.
        std::pair<std::int32_t, Duration> rank;
        Name name;
        ObjectId asset;
    };

    /// Unset unless its idle instances may go, and that would free it.
    [[nodiscard]] std::optional<Candidate> judge(Name name, BudgetMeter& budget) const;
    /// Returns whether it has come to the end.
    bool survey(BudgetMeter& budget);
    /// Returns false if the budget did not last.
    bool unload(const Candidate& candidate, BudgetMeter& budget);

    const HostCore& host_;
    AssetUsers& users_;
    const ResourceSeam& resources_;
    ObjectPoolManager& objects_;
    /// A heap.
    std::vector<Candidate> candidates_;
    /// The last asset that the survey in progress has seen.
    Name surveyed_;
};

}  // namespace ebb::detail
