#include <ebb/detail/pool_core.hpp>

#include <bit>
#include <mutex>
#include <utility>

namespace ebb::detail {
namespace {

static_assert(sizeof(SlotBlock) == alignof(SlotBlock));  // NOLINT(misc-redundant-expression)

/// An empty pool keeps this many, so that one that empties all the time takes no lock for it.
constexpr std::size_t most_idle_blocks = 32;

/// Blocks are made many at a time, or aligning them would waste as much again.
struct BlockBatch {
    std::array<SlotBlock, 128> blocks;
};

struct BlockStore {
    std::mutex mutex;
    SlotBlock* spare = nullptr;
    /// Lets a leak checker see that they are kept on purpose.
    std::vector<BlockBatch*> batches;
};

/// Never destroyed: a static handle may be checked after main has returned.
BlockStore& store() {
    static auto* const instance = new BlockStore();
    return *instance;
}

SlotBlock* take_block() {
    BlockStore& all = store();
    const std::lock_guard lock(all.mutex);
    if (all.spare == nullptr) {
        auto made = std::make_unique<BlockBatch>();
        all.batches.push_back(made.get());
        auto& blocks = made.release()->blocks;
        for (std::size_t i = blocks.size(); i-- > 0;) blocks[i].next = std::exchange(all.spare, &blocks[i]);
    }
    return std::exchange(all.spare, all.spare->next);
}

bool retired(const Slot& slot) { return (slot.current() & Slot::life_mask) == Slot::life_mask; }

}  // namespace

void SlotTable::clear() noexcept {
    if (rows_.empty()) return;
    const std::lock_guard lock(store().mutex);
    for (const Row& row : rows_) row.block->next = std::exchange(store().spare, row.block);
    rows_.clear();
    first_open_ = none;
}

void SlotTable::shrink() noexcept {
    if (rows_.size() > most_idle_blocks) clear();
}

std::uint32_t SlotTable::take(PoolEntry& entry, PoolCore& pool) {
    while (first_open_ == none) {
        if (rows_.size() == rows_.capacity()) rows_.reserve(2 * rows_.size() + 1);
        Row& row = rows_.emplace_back(Row{take_block()});
        row.block->pool = &pool;
        row.block->host.store(&pool.host(), std::memory_order_release);
        for (std::uint32_t i = 0; i < SlotBlock::size - 1; ++i) row.free |= retired(row.block->slots[i]) ? 0 : 1U << i;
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
        if (row.free == all_free) continue;
        for (Slot& slot : row.block->slots) {
            if (slot.entry != nullptr) result.push_back({&slot, slot.current()});
        }
    }
    return result;
}

}  // namespace ebb::detail
