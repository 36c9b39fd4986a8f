#include "pool/low_memory.hpp"

#include <ebb/detail/finally.hpp>

#include "pool/pool_set.hpp"
#include "pool/sweep.hpp"

namespace ebb::detail {
namespace {

constexpr int most_rounds = 9;

}  // namespace

void LowMemory::signal() noexcept {
    moment_ = {set_.now, set_.uses};
    if (++signals_ == 0) signals_ = 1;
    rounds_left_ = most_rounds;
    round_at_ = set_.now;
    // A round goes on to its end first, or frequent signals would keep it from the later pools.
    signalled_in_round_ = next_.has_value();
    owes_trim_ = true;
    just_signalled_ = true;
}

bool LowMemory::has_work() const noexcept { return trim_.running() || (rounds_left_ != 0 && round_at_ <= set_.now); }

bool LowMemory::is_cascading() const noexcept { return set_.cascade == &lists_[turn_]; }

std::uint32_t LowMemory::signal_to_spare_from() const noexcept {
    return rounds_left_ != 0 && !is_cascading() ? signals_ : 0;
}

void LowMemory::ask_again(SlotRef object) noexcept {
    met_veto_ = true;
    if (rounds_left_ > 1) attempt([&] { lists_[1 - turn_].push_back(object); });
}

void LowMemory::revisit_from(PoolRank rank) noexcept {
    if (next_ && rank < *next_) next_ = rank;
}

void LowMemory::run(BudgetMeter& budget, const Budget& for_references) {
    if (std::exchange(running_, true)) return;
    const Finally done([this] { running_ = false; });
    just_signalled_ = false;
    while (rounds_left_ != 0 && round_at_ <= set_.now && walk(budget)) {
        owes_trim_ |= set_.release_chains(left_unused(), budget, ReleaseCause::low_memory) != 0;
        if (!left_unused().empty() || !set_.graph.unfinished.empty()) break;
        end_round();
    }
    just_signalled_ &= rounds_left_ != 0;
    trim_.run(for_references);
}

bool LowMemory::walk(BudgetMeter& budget) {
    const CascadeInto cascading(set_, left_unused());
    if (!next_) next_ = lowest_rank;
    while (PoolCore* const pool = set_.first_from(*next_)) {
        if (budget.exhausted()) return false;
        const PoolRank rank = PoolSet::rank_of(*pool);
        next_ = rank;
        if (pool->options().trim_on_low_memory) {
            const bool begun = std::exchange(begun_, rank) == rank;
            Sweep sweep(*pool, budget, begun ? Sweep::Occasion::resume : Sweep::Occasion::retry);
            sweep.idle_since(moment_, signals_);
            met_veto_ |= sweep.met_veto();
            owes_trim_ |= sweep.released() != 0;
            if (sweep.cut_short()) return false;
        }
        if (next_ == rank) ++next_->second;
        budget.step();
    }
    return true;
}

void LowMemory::end_round() noexcept {
    next_ = begun_ = std::nullopt;
    turn_ = 1 - turn_;
    if (std::exchange(owes_trim_, signalled_in_round_)) trim_.start(ReferenceTrim::Takes::everything);
    const bool met_veto = std::exchange(met_veto_, false);
    if (std::exchange(signalled_in_round_, false)) return;
    rounds_left_ = met_veto ? rounds_left_ - 1 : 0;
    round_at_ = after(set_.now, veto_retry);
}

}  // namespace ebb::detail
