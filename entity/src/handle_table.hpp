#pragma once

#include <bitset>
#include <unordered_map>

#include "entity_links.hpp"

namespace ebb::detail {

/// Finds instances by handle. A handle is an instance's index here, which it keeps for life, under a serial number.
///
/// The index is a region of memory and a cache line in it. A table of pointers would be simpler, but with many entities
/// it costs every lookup a second cache miss; the regions take under a byte for each instance.
class HandleTable {
public:
    static constexpr unsigned index_bits = 26;

    [[nodiscard]] bool full() const noexcept { return free_.empty() && regions_.size() * region_lines > index_mask; }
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
        if (index / region_lines >= regions_.size()) return nullptr;
        const Region& region = regions_[index / region_lines];
        if (!region.starts[index % region_lines]) return nullptr;
        Instance* const instance = region.at(index % region_lines);
        prefetch_instance(instance);
        return instance->handle == handle && instance->live() ? instance : nullptr;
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

    static constexpr std::size_t line_size = 64;
    static constexpr std::size_t region_lines = 256;

    struct Region {
        std::uintptr_t base = 0;
        /// The lines at which an instance starts.
        std::bitset<region_lines> starts;

        [[nodiscard]] Instance* at(std::size_t line) const noexcept {
            return reinterpret_cast<Instance*>(base + line * line_size);  // NOLINT(performance-no-int-to-ptr)
        }
    };

    void take_serials() noexcept;

    std::vector<Region> regions_;
    std::unordered_map<std::uintptr_t, std::uint32_t> region_by_base_;
    std::vector<std::uint32_t> free_;
    std::uint64_t next_serial_ = 0;
    std::uint64_t last_serial_ = 0;
};

}  // namespace ebb::detail
