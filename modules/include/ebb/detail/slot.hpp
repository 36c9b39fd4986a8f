#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace ebb::detail {

class PoolCore;
struct PoolEntry;

/// What handles point at. Slots are never freed, so a handle may be checked at any time, even after its host is gone.
///
/// The generation's low 24 bits count the objects that the slot has held; a slot that runs out of them is retired.
/// Its high 40 bits count uses.
struct Slot {
    static constexpr std::uint64_t use_step = std::uint64_t{1} << 24U;
    static constexpr std::uint64_t life_mask = use_step - 1;

    std::atomic<std::uint64_t> generation{0};
    /// Null while the slot is free.
    PoolEntry* entry = nullptr;

    [[nodiscard]] std::uint64_t current() const noexcept { return generation.load(std::memory_order_relaxed); }
    void advance(std::uint64_t step) noexcept { generation.store(current() + step, std::memory_order_relaxed); }
};

/// A slot as it was at one moment.
struct SlotRef {
    Slot* slot = nullptr;
    std::uint64_t generation = 0;

    /// The object, if the use has not ended.
    [[nodiscard]] PoolEntry* in_use() const noexcept {
        return slot != nullptr && slot->current() == generation ? slot->entry : nullptr;
    }
    /// The object, if it has not been released.
    [[nodiscard]] PoolEntry* alive() const noexcept {
        return slot != nullptr && ((slot->current() ^ generation) & Slot::life_mask) == 0 ? slot->entry : nullptr;
    }
    friend bool operator==(const SlotRef&, const SlotRef&) = default;
};

struct SlotBlock {
    static constexpr std::uint32_t size = 32;

    std::array<Slot, size> slots;
    union {
        /// While a pool has it. An unspawn finds this in the cache more often than an object's own way to its pool.
        PoolCore* pool;
        SlotBlock* next = nullptr;
    };

    /// `index` is the slot's in its table.
    static SlotBlock& of(Slot& slot, std::uint32_t index) noexcept {
        return *reinterpret_cast<SlotBlock*>(&slot - index % size);
    }
};

/// One pool's slots. Its blocks go back to a process-wide store with the pool.
class SlotTable {
public:
    SlotTable() = default;
    SlotTable(const SlotTable&) = delete;
    SlotTable& operator=(const SlotTable&) = delete;
    ~SlotTable();

    [[nodiscard]] Slot& operator[](std::uint32_t index) const noexcept {
        return rows_[index / SlotBlock::size].block->slots[index % SlotBlock::size];
    }
    std::uint32_t take(PoolEntry& entry, PoolCore& pool);
    /// Makes every handle to the slot's object stale.
    void free(std::uint32_t index) noexcept;
    /// The objects, in an order that depends only on the calls made.
    [[nodiscard]] std::vector<SlotRef> occupied() const;

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    struct Row {
        SlotBlock* block = nullptr;
        /// A bit for each slot.
        std::uint32_t free = 0;
        std::uint32_t next_open = none;
    };

    std::vector<Row> rows_;
    /// The rows with a free slot form a list.
    std::uint32_t first_open_ = none;
};

}  // namespace ebb::detail
