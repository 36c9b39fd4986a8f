#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/pool_core.hpp>
#include <ebb/detail/reference_trim.hpp>

#include <array>
#include <limits>

namespace ebb::detail {

/// A pool's priority and serial.
using PoolRank = std::pair<std::int32_t, std::uint64_t>;
inline constexpr PoolRank lowest_rank{std::numeric_limits<std::int32_t>::min(), 0};

/// Answers a low-memory signal over the coming ticks. A round walks the pools by rank and releases what was unused
/// when the signal came, then what that has left unused; after it, the ReferencePool is trimmed. A round that met a
/// veto is repeated a few times. It counts work and not time, so the length of the ticks changes nothing.
class LowMemory {
public:
    explicit LowMemory(PoolSet& set) noexcept : set_(set) {}

    /// O(1), and it allocates nothing.
    void signal() noexcept;
    void run(BudgetMeter& budget, const Budget& for_references);

    [[nodiscard]] bool active() const noexcept { return rounds_left_ != 0 || trim_.running(); }
    [[nodiscard]] bool has_work() const noexcept;
    /// The signal that must leave an object which becomes unused now, though its last use is older. Zero for none.
    [[nodiscard]] std::uint32_t signal_to_spare_from() const noexcept;
    [[nodiscard]] bool is_cascading() const noexcept;
    /// Between a signal and its first work, where to note what the leases in the host's inbox leave unused: the game
    /// had let go of those. Otherwise null.
    [[nodiscard]] WorkList* list_for_dropped() noexcept { return just_signalled_ ? &left_unused() : nullptr; }
    /// For an object that a round has left unused, and that vetoes. No walk would find it.
    void ask_again(SlotRef object) noexcept;
    /// So that a round does not miss a pool that changes its rank.
    void revisit_from(PoolRank rank) noexcept;

private:
    /// Returns whether it came to the end.
    bool walk(BudgetMeter& budget);
    void end_round() noexcept;
    [[nodiscard]] WorkList& left_unused() noexcept { return lists_[turn_]; }

    PoolSet& set_;
    UseStamp moment_;
    std::uint32_t signals_ = 0;
    /// With the present one.
    int rounds_left_ = 0;
    Duration round_at_{};
    /// The pool to go on with. Empty before the round's first.
    std::optional<PoolRank> next_;
    /// The pool that the budget stopped in.
    std::optional<PoolRank> begun_;
    bool just_signalled_ = false;
    bool signalled_in_round_ = false;
    bool met_veto_ = false;
    bool owes_trim_ = false;
    bool running_ = false;
    /// What is left unused for this round, and for the next. They trade places.
    std::array<WorkList, 2> lists_;
    std::size_t turn_ = 0;
    ReferenceTrim trim_;
};

}  // namespace ebb::detail
