#include <ebb/detail/slot.hpp>

#include <bit>
#include <mutex>
#include <utility>

namespace ebb::detail {
namespace {

struct BlockStore {
    std::mutex mutex;
    SlotBlock* spare = nullptr;
};

/// Never destroyed: a static handle may be checked after main has returned.
BlockStore& store() {
    static auto* const instance = new BlockStore();
    return *instance;
}

SlotBlock* take_block() {
    const std::lock_guard lock(store().mutex);
    SlotBlock* const block = store().spare;
    if (block == nullptr) return new SlotBlock();
    store().spare = block->next;
    return block;
}

bool retired(const Slot& slot) { return (slot.current() & Slot::life_mask) == Slot::life_mask; }

}  // namespace

SlotTable::~SlotTable() {
    const std::lock_guard lock(store().mutex);
    for (const Row& row : rows_) row.block->next = std::exchange(store().spare, row.block);
}

std::uint32_t SlotTable::take(PoolEntry& entry, PoolCore& pool) {
    while (first_open_ == none) {
        if (rows_.size() == rows_.capacity()) rows_.reserve(2 * rows_.size() + 1);
        Row& row = rows_.emplace_back(Row{take_block()});
        row.block->pool = &pool;
        for (std::uint32_t i = 0; i < SlotBlock::size; ++i) row.free |= retired(row.block->slots[i]) ? 0 : 1U << i;
        if (row.free != 0) first_open_ = static_cast<std::uint32_t>(rows_.size() - 1);
    }
    Row& row = rows_[first_open_];
    const std::uint32_t index = first_open_ * SlotBlock::size + static_cast<std::uint32_t>(std::countr_zero(row.free));
    row.free &= row.free - 1;
    if (row.free == 0) first_open_ = row.next_open;
    (*this)[index].entry = &entry;
    return index;
}

void SlotTable::free(std::uint32_t index) noexcept {
    Slot& slot = (*this)[index];
    slot.advance(1);
    slot.entry = nullptr;
    if (retired(slot)) return;
    Row& row = rows_[index / SlotBlock::size];
    if (row.free == 0) row.next_open = std::exchange(first_open_, index / SlotBlock::size);
    row.free |= 1U << index % SlotBlock::size;
}

std::vector<SlotRef> SlotTable::occupied() const {
    std::vector<SlotRef> result;
    for (const Row& row : rows_) {
        for (Slot& slot : row.block->slots) {
            if (slot.entry != nullptr) result.push_back({&slot, slot.current()});
        }
    }
    return result;
}

}  // namespace ebb::detail
