#include "core/hide.hpp"

namespace ebb::detail {
namespace {

std::uint64_t first_turn_after(const Group& group) { return (std::uint64_t{group.number} + 1) << 32U; }

/// A pool that shows an entity can tell whether its type is asked for.
bool is_asked_for(const InstancePool& pool, const Query* query) {
    if (query == nullptr) return true;
    if (query->includes == nullptr) return pool.type.id == query->type;
    const Row* row = pool.chunks.first_row();
    while (row->shown == 0) row = row->next;
    return pool.answers(query, row->entity(static_cast<unsigned>(std::countr_zero(row->shown))));
}

}  // namespace

Pass::Pass(World& world, std::optional<Name> group, const Query* query) : query_(query) {
    if (!world.check("for_each")) return;
    if (group) {
        const Result<Group*> found = world.groups.find(*group, "for_each");
        if (!found) return;
        turn_ = std::uint64_t{(*found)->number} << 32U;
        end_turn_ = first_turn_after(**found);
    }
    guard_.emplace(world.core);
    world_ = &world;
    world.passes.begin(*this, world.handles.serial());
}

Pass::Pass(World& world) noexcept : updating_(true), world_(&world) {
    world.passes.begin(*this, world.handles.serial());
}

void Pass::leave() noexcept {
    if (world_ == nullptr) return;
    current_ = disturbed_ = nullptr;
    if (held_ != nullptr) let_go(*std::exchange(held_, nullptr));
    if (block_ != nullptr) order_->unpin(*block_);
    std::exchange(world_, nullptr)->passes.end(*this);
}

void Pass::end() {
    leave();
    if (guard_) guard_->end();
}

void Pass::update_all(const Tick& tick) {
    while (next()) row_ != nullptr ? row_->pool->type.update(*this, tick) : update_in_order(tick);
}

void Pass::update_in_order(const Tick& tick) {
    // The types are mixed, so most calls are mispredicted. That costs half as much if the target is in a register
    // already.
    const OrderBlock& block = *block_;
    const auto first_of = [](std::uint64_t bits) {
        return static_cast<unsigned>(std::countr_zero(bits | std::uint64_t{1} << 63U));
    };
    std::uint64_t left = mask_;
    for (OrderBlock::Update coming = block.updates[first_of(left)]; left != 0;) {
        current_ = &block.entity(first_of(left));
        left &= left - 1;
        std::exchange(coming, block.updates[first_of(left)])(*current_, tick);
        if (current_ == nullptr) [[unlikely]] {
            left &= settle();
            coming = block.updates[first_of(left)];
        }
    }
}

inline std::uint64_t Pass::due_in(Row& row) const noexcept {
    std::uint64_t due = row.shown;
    if (row.fresh == 0) [[likely]]
        return due;
    row.fresh &= due;
    for_each_bit(row.fresh, [&](unsigned place) {
        const Instance& instance = row.instances[place];
        if (instance.serial > mark_) due &= ~instance.bit();
        if (instance.serial <= world_->passes.oldest_mark()) row.fresh &= ~instance.bit();
    });
    return due;
}

inline std::uint64_t Pass::due_in(const OrderBlock& block) const {
    std::uint64_t due = updating_ ? block.shown & block.updated : block.shown;
    if (block.newest <= mark_ && query_ == nullptr) [[likely]]
        return due;
    for_each_bit(due, [&](unsigned at) {
        const Entity& entity = block.entity(at);
        const bool fresh = block.newest > mark_ && block.instances[at]->serial > mark_;
        if (fresh || !Instance::row_of(entity).pool->answers(query_, entity)) due &= ~(std::uint64_t{1} << at);
    });
    return due;
}

bool Pass::next() {
    current_ = nullptr;
    if (row_ != nullptr) {
        row_ = row_->next;
    } else if (block_ != nullptr) {
        block_ = order_->step(block_);
    }
    do {
        for (; row_ != nullptr; row_ = row_->next) {
            base_ = reinterpret_cast<std::uintptr_t>(row_->entities);
            if (mask_ = due_in(*row_); mask_ != 0) return true;
        }
        for (; block_ != nullptr; block_ = order_->step(block_)) {
            offsets_ = block_->entities.data();
            if (mask_ = due_in(*block_); mask_ != 0) return true;
        }
    } while (next_pool());
    return false;
}

bool Pass::next_pool() {
    if (world_ == nullptr) return false;
    for (;;) {
        const Turn* const next = world_->passes.first_from(turn_, updating_);
        if (next == nullptr || next->turn >= end_turn_) return false;
        InstancePool& pool = *next->pool;
        turn_ = next->turn + 1;
        if (pool.shown == 0) {
            world_->passes.drop(pool);
        } else if (is_asked_for(pool, query_)) {
            if (pool.group.ordered) {
                turn_ = first_turn_after(pool.group);
                base_ = 0;
                order_ = &pool.group.order;
                block_ = order_->step(nullptr);
            } else {
                row_ = pool.chunks.first_row();
                offsets_ = pool.type.offsets;
            }
            return true;
        }
    }
}

std::uint64_t Pass::settle() {
    current_ = disturbed_ = nullptr;
    if (held_ != nullptr) let_go(*std::exchange(held_, nullptr));
    // An entry of a block is never used twice, but a place in a row may be.
    return row_ != nullptr ? due_in(*row_) : block_->shown;
}

}  // namespace ebb::detail
