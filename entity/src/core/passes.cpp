#include "core/passes.hpp"

#include <algorithm>

namespace ebb::detail {

void Passes::list(InstancePool& pool) {
    const auto insert = [&](std::vector<Turn>& turns) {
        const auto at = std::ranges::lower_bound(turns, pool.turn(), {}, &Turn::turn);
        if (at == turns.end() || at->pool != &pool) turns.insert(at, {pool.turn(), &pool});
    };
    insert(visited_);
    if (pool.type.update != nullptr) insert(updated_);
    pool.in_passes = true;
}

void Passes::drop_empty_pools(std::uint64_t from, std::uint64_t to) noexcept {
    const auto drop = [](const Turn& each) { return !(each.pool->in_passes = each.pool->shown != 0); };
    for (std::vector<Turn>* const turns : {&visited_, &updated_}) {
        const auto end = std::ranges::lower_bound(*turns, to, {}, &Turn::turn);
        turns->erase(std::remove_if(std::ranges::lower_bound(*turns, from, {}, &Turn::turn), end, drop), end);
    }
}

bool Passes::visiting(const Instance& instance) const noexcept {
    for (const Pass* pass = innermost_; pass != nullptr; pass = pass->outer_) {
        if (pass->current_ == &instance.entity() || pass->disturbed_ == &instance.entity()) return true;
    }
    return false;
}

std::size_t Passes::shown(const Group& group) const noexcept {
    std::size_t sum = 0;
    auto at = std::ranges::lower_bound(visited_, std::uint64_t{group.number} << 32U, {}, &Turn::turn);
    for (; at != visited_.end() && &at->pool->group == &group; ++at) sum += at->pool->shown;
    return sum;
}

const Passes::Turn* Passes::first_from(std::uint64_t turn, bool updated) const noexcept {
    const std::vector<Turn>& turns = updated ? updated_ : visited_;
    const auto at = std::ranges::lower_bound(turns, turn, {}, &Turn::turn);
    return at != turns.end() ? &*at : nullptr;
}

void Passes::begin(Pass& pass, std::uint64_t mark) noexcept {
    pass.mark_ = mark;
    pass.outer_ = std::exchange(innermost_, &pass);
    if (pass.outer_ == nullptr) oldest_mark_ = mark;
}

}  // namespace ebb::detail
