#pragma once

#include <ebb/detail/budget_meter.hpp>

#include "core/loading.hpp"

namespace ebb::detail {

/// Finds the assets whose files have changed. A round asks each mount for its changes, and then looks for files that
/// have appeared; it is spread over as many ticks as the budget makes it take.
class FileWatch {
public:
    explicit FileWatch(Loading& loading) noexcept : loading_(loading) {}

    void begin_round() noexcept;
    [[nodiscard]] bool in_round() const noexcept { return in_round_; }
    /// Takes at least one step of the round.
    void look(BudgetMeter& budget, std::size_t budget_count);

    void mark(StoredAsset& asset) noexcept;

    struct TurnOfAsset {
        using type = std::uint64_t;
        type operator()(const StoredAsset& asset) const noexcept { return asset.turn; }
    };
    /// The assets to reload, dependencies first.
    Tree<StoredAsset, ToReload, TurnOfAsset> outdated;

private:
    // Each returns how many files it looked at.
    std::size_t poll(std::size_t budget_count);
    std::size_t sweep(StoredAsset& asset);
    std::size_t sweep(std::uint32_t failed_file);
    /// Whether a higher mount has the file now, or the one that a label named.
    bool has_appeared(Sighting& file, std::size_t& looks);

    void take_change(const Mounted& mount, const std::string& name);

    Loading& loading_;
    bool in_round_ = false;
    /// The mount that is being polled, and how many of its files are left; empty until it has been asked.
    std::uint32_t level_ = 0;
    std::optional<std::size_t> files_left_;
    /// What the last poll gave, and of which mount.
    std::vector<std::string> changes_;
    std::uint32_t changes_level_ = 0;
    Chain<StoredAsset, ToSweep> unswept_;
    /// The last of the failed files that was looked for.
    std::uint32_t last_failed_ = 0;
};

}  // namespace ebb::detail
