#include "reference/slab_store.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace ebb::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t smallest_slab = std::size_t{4} * 1024;
constexpr std::size_t largest_slab = huge_page;

}  // namespace

SlabStore::SlabStore(Shelf& shelf, std::size_t size, std::size_t alignment) noexcept
    : shelf_(shelf),
      size_(size),
      alignment_(std::max(alignment, cache_line)),
      header_((sizeof(Slab) + alignment_ - 1) / alignment_ * alignment_) {}

bool SlabStore::grow() noexcept {
    // Slabs start at different lines, or one member of all objects of a round size would crowd into few cache sets.
    const std::size_t start = header_ + (alignment_ == cache_line ? slabs_made_++ % 8 * cache_line : 0);
    const std::size_t bytes = std::max(std::clamp(std::bit_floor(bytes_), smallest_slab, largest_slab), start + size_);
    Allocator& allocator = current_allocator();
    std::byte* const memory = allocator.allocate(bytes, alignment_);
    if (memory == nullptr) return false;
    open_.push_front(*new (memory) Slab{{}, &shelf_, &allocator, bytes, start, (bytes - start) / size_});
    bytes_ += bytes;
    return true;
}

SlabStore::Cell SlabStore::take() noexcept {
    if (open_.empty() && !grow()) return {};
    Slab& slab = open_.front();
    std::byte* memory = slab.free_cells;
    if (memory != nullptr) {
        std::memcpy(&slab.free_cells, memory, sizeof(std::byte*));
    } else {
        memory = first_cell(slab) + slab.touched++ * size_;
    }
    if (++slab.taken == slab.capacity) full_.splice(full_.begin(), open_, open_.begin());
    return {&slab, memory};
}

void SlabStore::give_back(Cell cell) noexcept {
    Slab& slab = *cell.slab;
    if (slab.taken-- == slab.capacity) open_.splice(open_.begin(), full_, full_.iterator_to(slab));
    if (slab.taken != 0) {
        std::memcpy(cell.memory, &slab.free_cells, sizeof(std::byte*));
        slab.free_cells = cell.memory;
        return;
    }
    open_.erase(open_.iterator_to(slab));
    bytes_ -= slab.bytes;
    slab.allocator->deallocate(reinterpret_cast<std::byte*>(&slab), slab.bytes, alignment_);
}

SlabStore::Cell SlabStore::cell_at(Slab& slab, const std::byte* inside) const noexcept {
    std::byte* const first = first_cell(slab);
    return {&slab, first + static_cast<std::size_t>(inside - first) / size_ * size_};
}

}  // namespace ebb::detail
