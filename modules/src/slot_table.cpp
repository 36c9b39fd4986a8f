#include <ebb/detail/slot.hpp>

#include <array>
#include <mutex>

namespace ebb::detail {

struct SlotBlock {
    std::array<Slot, 31> slots;
    SlotBlock* next = nullptr;
};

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
    for (SlotBlock* const block : blocks_) {
        block->next = store().spare;
        store().spare = block;
    }
}

Slot& SlotTable::take(PoolEntry& entry) {
    while (free_.empty()) {
        SlotBlock& block = *blocks_.emplace_back(take_block());
        for (auto slot = block.slots.rbegin(); slot != block.slots.rend(); ++slot) {
            if (!retired(*slot)) free_.push_back(&*slot);
        }
    }
    Slot& slot = *free_.back();
    free_.pop_back();
    slot.entry = &entry;
    return slot;
}

void SlotTable::free(Slot& slot) {
    slot.advance(1);
    slot.entry = nullptr;
    if (!retired(slot)) free_.push_back(&slot);
}

std::vector<SlotRef> SlotTable::occupied() const {
    std::vector<SlotRef> result;
    for (SlotBlock* const block : blocks_) {
        for (Slot& slot : block->slots) {
            if (slot.entry != nullptr) result.push_back({&slot, slot.current()});
        }
    }
    return result;
}

}  // namespace ebb::detail
