#pragma once

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// The passes that are running, and the pools that a pass has to look at.
class Passes {
public:
    /// For a pool that is not `in_passes`.
    void list(InstancePool& pool) noexcept;
    /// Makes passes see an entity, from the next that begins. Its pool is listed.
    EBB_INLINE void enter(InstancePool& pool, const Seat& seat) noexcept {
        if (innermost_ != nullptr) [[unlikely]]
            seat.row.fresh |= seat.bit();
        seat.row.shown |= seat.bit();
        ++pool.shown;
        ++shown_;
    }
    EBB_INLINE void leave(InstancePool& pool, const Seat& seat) noexcept {
        seat.row.shown &= ~seat.bit();
        --pool.shown;
        --shown_;
    }
    /// Makes the running passes skip an entity that has left. One that is visiting it holds its instance.
    EBB_INLINE void disturb(const Seat& seat) noexcept {
        for (Pass* pass = innermost_; pass != nullptr; pass = pass->outer_) {
            if (pass->current_ != nullptr) pass->disturbed_ = std::exchange(pass->current_, nullptr);
            if (pass->disturbed_ != &seat.entity()) continue;
            LayerPool::hold(seat.instance);
            pass->held_ = &seat.instance;
        }
    }
    /// Whether a pass is at this entity now.
    [[nodiscard]] bool visiting(const Instance& instance) const noexcept;

    [[nodiscard]] bool running() const noexcept { return innermost_ != nullptr; }
    [[nodiscard]] bool any_to_update() const noexcept { return !updated_.empty(); }
    [[nodiscard]] std::size_t shown() const noexcept { return shown_; }
    [[nodiscard]] std::size_t shown(const Group& group) noexcept;
    /// `visit(const Instance&)` must not show or hide.
    template <class Visit>
    void for_each_shown(Visit visit) const {
        for (const Turn& each : visited_) {
            for (const Row* row = each.pool->chunks.first_row(); row != nullptr; row = row->next)
                for_each_bit(row->shown, [&](unsigned place) { visit(row->instances[place]); });
        }
    }
    /// Takes a pool that shows nothing off the lists.
    void drop(InstancePool& pool) noexcept;

    /// The first pool from this turn on, of all or of those with `on_update`. Null if there is none.
    [[nodiscard]] const Turn* first_from(std::uint64_t turn, bool updated) noexcept;
    void begin(Pass& pass, std::uint64_t mark) noexcept;
    void end(const Pass& pass) noexcept { innermost_ = pass.outer_; }
    /// The mark of the outermost pass.
    [[nodiscard]] std::uint64_t oldest_mark() const noexcept { return oldest_mark_; }

private:
    Pass* innermost_ = nullptr;
    std::size_t shown_ = 0;
    std::uint64_t oldest_mark_ = 0;
    /// They have every pool that shows an entity.
    Turns visited_;
    Turns updated_;
    /// What `first_from` last gave, from which the next is one step away.
    const Turn* last_ = nullptr;
};

}  // namespace ebb::detail
