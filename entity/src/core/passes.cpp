#include "core/passes.hpp"

namespace ebb::detail {

void Passes::list(InstancePool& pool) noexcept {
    const auto insert = [&pool](Turns& turns, Turn& own) {
        own.turn = pool.turn();
        own.pool = &pool;
        turns.insert(own);
    };
    insert(visited_, pool.visit_turn);
    if (pool.type.update != nullptr) insert(updated_, pool.update_turn);
    pool.in_passes = true;
}

void Passes::drop(InstancePool& pool) noexcept {
    if (!std::exchange(pool.in_passes, false)) return;
    last_ = nullptr;
    visited_.erase(visited_.iterator_to(pool.visit_turn));
    if (pool.type.update != nullptr) updated_.erase(updated_.iterator_to(pool.update_turn));
}

bool Passes::visiting(const Instance& instance) const noexcept {
    for (const Pass* pass = innermost_; pass != nullptr; pass = pass->outer_) {
        if (pass->current_ == &instance.entity() || pass->disturbed_ == &instance.entity()) return true;
    }
    return false;
}

std::size_t Passes::shown(const Group& group) noexcept {
    std::size_t sum = 0;
    auto at = visited_.lower_bound(std::uint64_t{group.number} << 32U);
    while (at != visited_.end() && &at->pool->group == &group) {
        InstancePool& pool = *(at++)->pool;
        sum += pool.shown;
        if (pool.shown == 0) drop(pool);
    }
    return sum;
}

const Turn* Passes::first_from(std::uint64_t turn, bool updated) noexcept {
    const Turns& turns = updated ? updated_ : visited_;
    const bool follows = last_ != nullptr && last_->turn + 1 == turn && (last_ == &last_->pool->update_turn) == updated;
    const auto at = follows ? std::next(turns.iterator_to(*last_)) : turns.lower_bound(turn);
    return last_ = at != turns.end() ? &*at : nullptr;
}

void Passes::begin(Pass& pass, std::uint64_t mark) noexcept {
    pass.mark_ = mark;
    pass.outer_ = std::exchange(innermost_, &pass);
    if (pass.outer_ == nullptr) oldest_mark_ = mark;
}

}  // namespace ebb::detail
