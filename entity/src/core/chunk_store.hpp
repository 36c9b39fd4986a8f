#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "core/handle_table.hpp"

namespace ebb::detail {

struct HasRoom;

/// One block of memory: this header, its rows, its nodes, its instances, then its entities side by side.
struct Chunk : Hook<Chunk>, Hook<HasRoom> {
    Ledger ledger;
    Ledger::Block block;
    std::span<Row> rows;
    std::size_t capacity = 0;
    std::size_t used = 0;
    std::array<Ledger::Block, 3> columns{};

    template <class T>
    EBB_COLD void add_column(T* Row::*column) {
        Ledger::Block& added = *std::find_if(columns.begin(), columns.end(), [](auto& each) { return !each.memory; });
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a column may be of pointers
        added = ledger.allocate_surely(capacity * sizeof(T), alignof(T));
        auto* const first = reinterpret_cast<T*>(added.memory);
        std::uninitialized_value_construct_n(first, capacity);
        for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*column = first + i * Row::places;
    }
};

/// An instance's entry in a column, which is made if need be.
template <class T>
EBB_INLINE T& cell(const Seat& seat, T* Row::*column) {
    if (seat.row.*column == nullptr) [[unlikely]]
        seat.row.chunk->add_column(column);
    return (seat.row.*column)[seat.place];
}

/// The memory of one pool's instances and entities. Neither ever moves.
class ChunkStore {
public:
    ChunkStore(InstancePool& pool, const EntityType& type, HandleTable& handles) noexcept
        : pool_(pool), type_(type), handles_(handles) {}
    ChunkStore(const ChunkStore&) = delete;
    ChunkStore& operator=(const ChunkStore&) = delete;

    /// A new instance, with room for its entity.
    Result<Instance*> add();
    /// Destroys an instance whose entity is gone. One empty chunk is kept as a spare, and all are while `walked`.
    void remove(Instance& instance, bool walked) noexcept;
    /// Frees the empty chunks, but for this many.
    void trim(std::size_t spares) noexcept;

    [[nodiscard]] bool has_spare() const noexcept { return !empty_.empty(); }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// Where the instance's entity is constructed.
    [[nodiscard]] std::byte* storage(const Instance& instance) const noexcept;
    /// Null if there is none.
    [[nodiscard]] Row* first_row() const noexcept { return chunks_.empty() ? nullptr : chunks_.front().rows.data(); }
    /// `visit(Instance&)` must not add or remove one.
    template <class Visit>
    void for_each(Visit visit) const {
        for (const Row* row = first_row(); row != nullptr; row = row->next)
            for_each_bit(row->occupied, [&](unsigned place) { visit(row->instances[place]); });
    }
    /// Adds those of a mask that are not being destroyed.
    void list(std::vector<Instance*>& instances, std::uint64_t Row::*mask = &Row::occupied) const;

private:
    Result<> grow();
    void free(Chunk& chunk) noexcept;

    InstancePool& pool_;
    const EntityType& type_;
    HandleTable& handles_;
    /// In the order of their rows.
    List<Chunk> chunks_;
    /// A chunk that is not full is in one of these.
    List<Chunk, HasRoom> partial_;
    List<Chunk, HasRoom> empty_;
    std::size_t size_ = 0;
};

}  // namespace ebb::detail
