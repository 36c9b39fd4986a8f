#include "pool/ordered_list.hpp"

#include <algorithm>

namespace ebb::detail {

void OrderedList::insert(List<Ordered>::iterator end, List<Ordered>& items) noexcept {
    constexpr std::uint64_t highest = ~std::uint64_t{0};
    // Items added at an end take no more of the room there than this.
    constexpr std::uint64_t widest_gap = std::uint64_t{1} << 32U;
    if (items.empty()) return;
    std::uint64_t gaps = items.size() + 1;
    auto first = items.begin();
    list_.splice(end, items);

    const auto below = [&] { return first == list_.begin() ? 0 : std::prev(first)->label; };
    const auto above = [&] { return end == list_.end() ? highest : end->label; };
    // The more items must be spread, the more room each is given, so that it is seldom needed again.
    while ((above() - below()) / gaps < gaps && (first != list_.begin() || end != list_.end())) {
        if (first != list_.begin()) --first, ++gaps;
        if (end != list_.end()) ++end, ++gaps;
    }
    const bool at_start = first == list_.begin();
    const bool at_end = end == list_.end();
    const std::uint64_t gap = std::min((above() - below()) / gaps, at_start != at_end ? widest_gap : highest);
    for (std::uint64_t label = at_start && !at_end ? above() - gap * gaps : below(); first != end; ++first)
        first->label = label += gap;
}

}  // namespace ebb::detail
