#pragma once

#include <ebb/allocator.hpp>

#include <boost/intrusive/list.hpp>

#include <cstddef>
#include <cstdint>

namespace ebb::detail {

class Shelf;

Allocator& current_allocator() noexcept;

inline constexpr std::size_t huge_page = std::size_t{2} * 1024 * 1024;

/// The header of a block of equal cells.
struct Slab : boost::intrusive::list_base_hook<> {
    Shelf* shelf;
    Allocator* allocator;
    std::size_t bytes;
    /// Where the first cell is.
    std::size_t start;
    std::size_t capacity;
    /// Cells below this have been handed out at least once.
    std::size_t touched = 0;
    std::size_t taken = 0;
    /// Returned cells, each holding the address of the next.
    std::byte* free_cells = nullptr;
    /// The shelf's: the offset of the first idle object stored here, or 0, and the next slab that has any.
    std::uint32_t first_stored = 0;
    Slab* next_with_stored = nullptr;
};

/// Raw memory for one type. Slabs grow with the type's use, and go back to the allocator as they empty. Not locked.
class SlabStore {
public:
    struct Cell {
        Slab* slab = nullptr;
        std::byte* memory = nullptr;
    };

    SlabStore(Shelf& shelf, std::size_t size, std::size_t alignment) noexcept;

    /// An empty cell if the allocator has no memory.
    Cell take() noexcept;
    void give_back(Cell cell) noexcept;

    /// The cell that holds an address within `slab`.
    [[nodiscard]] Cell cell_at(Slab& slab, const std::byte* inside) const noexcept;
    [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

private:
    bool grow() noexcept;
    static std::byte* first_cell(Slab& slab) noexcept { return reinterpret_cast<std::byte*>(&slab) + slab.start; }

    Shelf& shelf_;
    std::size_t size_;
    std::size_t alignment_;
    std::size_t header_;
    std::size_t bytes_ = 0;
    std::size_t slabs_made_ = 0;
    boost::intrusive::list<Slab> open_;
    boost::intrusive::list<Slab> full_;
};

}  // namespace ebb::detail
