#pragma once

#include <ebb/allocator.hpp>
#include <ebb/reference_pool.hpp>

// The seam of the ReferencePool: records for a layer's own bookkeeping, and references that a layer places itself.
namespace ebb::detail {

/// A record as its `clear` left it. Calls without a Result need these, so if the allocator has no memory, which is
/// reported, it comes from `operator new`.
template <class T>
EBB_INLINE T& take_record() {
    T* const pooled = ReferencePool::acquire<T>().detach();
    return pooled != nullptr ? *pooled : *new T();
}

template <class T>
EBB_INLINE void give_back_record(T& record) noexcept {
    if (ReferenceAccess::state(record) == unpooled_state) [[unlikely]] {
        record.clear();
        delete &record;
    } else {
        const Ref<T> released(&record);
    }
}

/// The memory and the counts of a type of reference that a layer lays out by itself. They appear in the
/// ReferencePool's statistics like any other's. Any thread.
class Ledger {
public:
    struct Block {
        /// Null if the allocator had no memory.
        std::byte* memory = nullptr;
        Allocator* source = nullptr;
        std::size_t size = 0;
        std::size_t alignment = 0;
    };

    /// The ledger under the name of `Tag`, for objects of `size` bytes.
    template <class Tag, std::size_t size>
    EBB_PER_BINARY static Ledger of() {
        static const ShelfLink link({type_name<Tag>(), type_index<Tag>(), size, 1, nullptr, nullptr, false});
        static Shelf* const linked = link.watch_exit();
        return Ledger(*linked);
    }

    /// From the game's Allocator. A failure is reported.
    [[nodiscard]] Block allocate(std::size_t size, std::size_t alignment) const;
    /// The same, but like a record it comes from `operator new` if need be.
    [[nodiscard]] Block allocate_surely(std::size_t size, std::size_t alignment) const;
    /// Does nothing for a block without memory.
    void deallocate(const Block& block) const noexcept;

    /// Counts an object that the layer has just constructed. `home` is any address shortly before it.
    void enter(IReference& object, const std::byte* home) const noexcept;
    /// Counts an object that the layer has destroyed.
    void leave() const noexcept;
    [[nodiscard]] static std::byte* home_of(const IReference& object) noexcept {
        auto& placed = const_cast<IReference&>(object);
        return reinterpret_cast<std::byte*>(&placed) - ReferenceAccess::slab_offset(placed);
    }

    /// Makes AddressSanitizer catch, or allow again, any use of this memory.
    static void poison([[maybe_unused]] const std::byte* memory, [[maybe_unused]] std::size_t size,
                       [[maybe_unused]] bool poisoned) noexcept {
#if EBB_ASAN
        poisoned ? __asan_poison_memory_region(memory, size) : __asan_unpoison_memory_region(memory, size);
#endif
    }

private:
    explicit Ledger(Shelf& shelf) noexcept : shelf_(&shelf) {}

    Shelf* shelf_;
};

}  // namespace ebb::detail
