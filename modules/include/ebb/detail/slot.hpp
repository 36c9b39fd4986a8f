#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ebb::detail {

class HostCore;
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

/// Aligned to its size, so that a handle finds it without touching anything that can be freed.
struct alignas(512) SlotBlock {
    /// The indexes that it spans. The last has no slot.
    static constexpr std::uint32_t size = 32;

    std::array<Slot, size - 1> slots;
    union {
        /// While a pool has it. An unspawn finds this in the cache more often than an object's own way to its pool.
        PoolCore* pool;
        SlotBlock* next = nullptr;
    };
    /// Its pool's, or its last pool's. Any thread may read it.
    std::atomic<HostCore*> host{nullptr};

    static SlotBlock& of(Slot& slot) noexcept {
        auto* const inside = reinterpret_cast<std::byte*>(&slot);
        return *reinterpret_cast<SlotBlock*>(inside - reinterpret_cast<std::uintptr_t>(inside) % alignof(SlotBlock));
    }
};

/// One pool's slots. Its blocks go back to a process-wide store with the pool.
class SlotTable {
public:
    SlotTable() = default;
    SlotTable(const SlotTable&) = delete;
    SlotTable& operator=(const SlotTable&) = delete;
    ~SlotTable() { clear(); }

    [[nodiscard]] Slot& operator[](std::uint32_t index) const noexcept {
        return rows_[index / SlotBlock::size].block->slots[index % SlotBlock::size];
    }
    std::uint32_t take(PoolEntry& entry, PoolCore& pool);
    /// Makes every handle to the slot's object stale.
    void free(std::uint32_t index) noexcept;
    /// Gives the blocks back. No slot may be taken.
    void clear() noexcept;
    /// The same if there are many.
    void shrink() noexcept;
    /// Calls `visit(PoolEntry&)` for each object, in the order of `occupied`. It may release any.
    template <class Visit>
    void for_each(Visit visit) const {
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (rows_[row].free == all_free) continue;
            for (std::size_t i = 0; i < SlotBlock::size - 1 && row < rows_.size(); ++i) {
                if (PoolEntry* const entry = rows_[row].block->slots[i].entry) visit(*entry);
            }
        }
    }
    /// The objects, in an order that depends only on the calls made.
    [[nodiscard]] std::vector<SlotRef> occupied() const;

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};
    static constexpr std::uint32_t all_free = ~std::uint32_t{0} >> 1U;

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
