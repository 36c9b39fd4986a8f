#pragma once

#include "core/instance.hpp"

namespace ebb::detail {

/// Counts a host's shows, and finds instances by handle. A handle is an instance's index under its use's serial, to
/// which each host adds a number of its own.
class HandleTable {
public:
    HandleTable();
    HandleTable(const HandleTable&) = delete;
    HandleTable& operator=(const HandleTable&) = delete;

    [[nodiscard]] bool has_room(std::size_t rows) const noexcept {
        return rows_.size() - free_.size() + rows <= (index_mask + 1) / Row::places;
    }
    /// Makes the next `add`s of that many allocate nothing.
    void reserve(std::size_t rows);
    void add(Row& row) noexcept;
    void remove(const Row& row) noexcept;

    /// The last one given out.
    [[nodiscard]] std::uint64_t serial() const noexcept { return serial_; }
    EBB_INLINE std::uint64_t next_serial() noexcept { return ++serial_; }

    /// Of the current or last use.
    [[nodiscard]] EBB_INLINE EntityHandle handle_of(const Seat& seat) const noexcept {
        return {(seat.instance.serial + salt_) << index_bits | (std::size_t{seat.row.id} * Row::places + seat.place)};
    }
    [[nodiscard]] EntityHandle handle_of(const Instance& instance) const noexcept {
        return handle_of(Seat(const_cast<Instance&>(instance)));
    }
    /// The serial of a recent use.
    [[nodiscard]] std::uint64_t serial_of(EntityHandle handle) const noexcept {
        return serial_ - ((((serial_ + salt_) << index_bits) - (handle.value & ~index_mask)) >> index_bits);
    }
    /// The instance that a handle's index names, if there is one. It reads no instance.
    [[nodiscard]] EBB_INLINE std::optional<Seat> seat_of(EntityHandle handle) const noexcept {
        const std::size_t id = (handle.value & index_mask) / Row::places;
        if (id >= row_count_ || (rows_[id]->occupied >> handle.value % Row::places & 1U) == 0) [[unlikely]]
            return {};
        return Seat(*rows_[id], handle.value % Row::places);
    }
    /// Whether the handle that led to an instance is that of its current or last use.
    [[nodiscard]] EBB_INLINE bool is_current(const Instance& instance, EntityHandle handle) const noexcept {
        return (instance.serial + salt_) << index_bits == (handle.value & ~index_mask);
    }
    /// Null unless the entity is live.
    [[nodiscard]] EBB_INLINE Instance* find(EntityHandle handle) const noexcept {
        const std::optional<Seat> seat = seat_of(handle);
        return seat && is_current(seat->instance, handle) && seat->instance.live() ? &seat->instance : nullptr;
    }
    /// The instance must exist.
    [[nodiscard]] Instance& at(std::uint32_t index) const noexcept {
        return rows_[index / Row::places]->instances[index % Row::places];
    }

    /// How many instances the present rows could hold.
    [[nodiscard]] std::size_t places() const noexcept { return (rows_.size() - free_.size() - 1) * Row::places; }
    /// `visit(Instance&)` must not add or remove one.
    template <class Visit>
    void for_each(Visit visit) const {
        for (const Row* const row : rows_)
            for_each_bit(row->occupied, [&](unsigned place) { visit(row->instances[place]); });
    }
    /// The handles of live instances, oldest first.
    [[nodiscard]] std::vector<EntityHandle> by_age(const std::vector<Instance*>& instances) const;

private:
    static constexpr unsigned index_bits = 26;
    static constexpr std::uint64_t index_mask = (std::uint64_t{1} << index_bits) - 1;

    std::uint64_t serial_ = 0;
    std::uint64_t salt_;
    /// The size of `rows_`, which each lookup would otherwise have to work out.
    std::size_t row_count_ = 1;
    std::vector<Row*> rows_;
    std::vector<std::uint32_t> free_;
};

}  // namespace ebb::detail
