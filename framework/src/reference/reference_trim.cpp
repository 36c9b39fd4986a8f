#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/reference_trim.hpp>

#include <algorithm>

#include "reference/shelf_registry.hpp"
#include "reference/thread_caches.hpp"

namespace ebb::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t objects_per_item = 32;
constexpr std::size_t bytes_per_item = std::size_t{32} * 1024;
constexpr Duration aging_period = 30s;
/// A tick that stands for several frames does the work of as many, up to a limit.
constexpr Duration frame = 16ms;
constexpr Duration::rep most_frames = 16;

constinit std::atomic<std::uint64_t> rounds{0};

}  // namespace

void ReferenceTrim::note_low_memory() noexcept { Shelf::outdate_reserves(); }

void ReferenceTrim::start(Takes takes) noexcept {
    *this = {};
    takes_ = takes;
    running_ = true;
}

void ReferenceTrim::run(const Budget& budget) noexcept {
    for (BudgetMeter meter(budget); running_ && !meter.exhausted();) {
        if (doomed_ != 0) {
            Shelf& shelf = *shelf_registry().at(next_shelf_ - 1);
            const std::size_t fitting = std::clamp<std::size_t>(bytes_per_item / shelf.size(), 1, objects_per_item);
            const std::size_t batch = std::min(doomed_, fitting);
            const auto spare = takes_ == Takes::unneeded ? Shelf::Spare::reserve : Shelf::Spare::recent_reserve;
            doomed_ = shelf.destroy_doomed(batch, spare) == batch ? doomed_ - batch : 0;
            meter.spend();
        } else if (Shelf* const shelf = shelf_registry().at(next_shelf_++)) {
            ThreadCache* const cache = find_thread_cache(*shelf);
            doomed_ = takes_ == Takes::unneeded ? shelf->doom_unneeded(cache) : shelf->doom_all_but(cache, 0);
            if (next_shelf_ % objects_per_item == 0) meter.spend();
        } else {
            running_ = false;
        }
    }
}

ReferenceAging::ReferenceAging() noexcept : next_round_(aging_period), rounds_seen_(rounds.load()) {}

Duration ReferenceAging::update(Duration now, Duration elapsed, const Budget& budget) noexcept {
    if (!trim_.running()) {
        if (now < next_round_) return next_round_;
        if (rounds.compare_exchange_strong(rounds_seen_, rounds_seen_ + 1)) {
            ++rounds_seen_;
            trim_.start(ReferenceTrim::Takes::unneeded);
        }
    }
    const auto frames = static_cast<std::size_t>(std::clamp<Duration::rep>(elapsed / frame, 1, most_frames));
    trim_.run({std::min(budget.count, unlimited / frames) * frames, budget.time});
    next_round_ = after(now, aging_period);
    return trim_.running() ? now : next_round_;
}

}  // namespace ebb::detail
