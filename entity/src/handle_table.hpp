#pragma once

#include "entity_links.hpp"

namespace ebb::detail {

/// Finds instances by handle. A handle is an instance's index here, which it keeps for life, under a serial number.
class HandleTable {
public:
    static constexpr unsigned index_bits = 24;

    [[nodiscard]] bool full() const noexcept { return free_.empty() && instances_.size() == index_mask + 1; }
    void add(Instance& instance);
    void remove(Instance& instance);

    EBB_INLINE EntityHandle issue(Instance& instance) noexcept {
        if (next_serial_ == last_serial_) [[unlikely]]
            take_serials();
        return instance.handle = {++next_serial_ << index_bits | (instance.handle.value & index_mask)};
    }

    /// Null unless the entity is loading or shown.
    [[nodiscard]] EBB_INLINE Instance* find(EntityHandle handle) const noexcept {
        const std::size_t index = handle.value & index_mask;
        Instance* const instance = index < instances_.size() ? instances_[index] : nullptr;
        return instance != nullptr && instance->handle == handle && instance->live() ? instance : nullptr;
    }

    /// Starts to fetch an entity's bookkeeping, whose lines would otherwise miss one after another.
    EBB_INLINE void prefetch(EntityHandle handle) const noexcept {
        const std::size_t index = handle.value & index_mask;
        if (index >= instances_.size()) return;
        if (const auto* const memory = reinterpret_cast<const std::byte*>(instances_[index])) {
            detail::prefetch(memory);
            detail::prefetch(memory + 64);
            detail::prefetch(memory + 192);
        }
    }

    /// Orders shows: the greater, the longer ago. It holds across the serial's wrap.
    [[nodiscard]] std::uint64_t age(EntityHandle handle, std::uint64_t at_serial) const noexcept {
        return ((at_serial << index_bits) - (handle.value & ~index_mask)) >> index_bits;
    }
    [[nodiscard]] std::uint64_t serial() const noexcept { return next_serial_; }
    /// Whether the handle was issued after `serial()` returned `mark`.
    [[nodiscard]] bool issued_since(EntityHandle handle, std::uint64_t mark) const noexcept {
        return age(handle, next_serial_) < next_serial_ - mark;
    }

    /// Every live entity, oldest first.
    [[nodiscard]] std::vector<EntityHandle> live() const;

private:
    static constexpr std::uint64_t index_mask = (std::uint64_t{1} << index_bits) - 1;

    void take_serials() noexcept;

    std::vector<Instance*> instances_;
    std::vector<std::uint32_t> free_;
    std::uint64_t next_serial_ = 0;
    std::uint64_t last_serial_ = 0;
};

}  // namespace ebb::detail
