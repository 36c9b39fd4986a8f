#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace ebb::detail {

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

struct SlotBlock;

/// One pool's slots. Its blocks go back to a process-wide store with the pool.
class SlotTable {
public:
    SlotTable() = default;
    SlotTable(const SlotTable&) = delete;
    SlotTable& operator=(const SlotTable&) = delete;
    ~SlotTable();

    Slot& take(PoolEntry& entry);
    /// Makes every handle to the slot's object stale.
    void free(Slot& slot);
    /// The objects, in an order that depends only on the calls made.
    [[nodiscard]] std::vector<SlotRef> occupied() const;

private:
    std::vector<SlotBlock*> blocks_;
    std::vector<Slot*> free_;
};

}  // namespace ebb::detail
