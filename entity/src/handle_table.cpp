#include "handle_table.hpp"

#include <algorithm>

namespace ebb::detail {
namespace {

/// Hosts take serials from one source, in blocks, so that one host's handle is stale in another.
constinit std::atomic<std::uint64_t> serial_source{0};
constexpr std::uint64_t serial_block = 4096;

}  // namespace

void HandleTable::take_serials() noexcept {
    next_serial_ = serial_source.fetch_add(serial_block, std::memory_order_relaxed);
    // The block's last serial is left out: it is the only one that can wrap to 0, and so give the null handle.
    last_serial_ = next_serial_ + serial_block - 1;
}

void HandleTable::add(Instance& instance) {
    const auto address = reinterpret_cast<std::uintptr_t>(&instance);
    const std::size_t line = address / line_size % region_lines;
    const auto [found, is_new] = region_by_base_.try_emplace(address - line * line_size);
    if (is_new) {
        if (free_.empty()) {
            free_.push_back(static_cast<std::uint32_t>(regions_.size()));
            regions_.emplace_back();
        }
        found->second = free_.back();
        free_.pop_back();
        regions_[found->second].base = found->first;
    }
    regions_[found->second].starts[line] = true;
    instance.handle = {found->second * region_lines + line};
}

void HandleTable::remove(Instance& instance) {
    const std::size_t index = instance.handle.value & index_mask;
    Region& region = regions_[index / region_lines];
    region.starts[index % region_lines] = false;
    if (region.starts.any()) return;
    region_by_base_.erase(region.base);
    free_.push_back(static_cast<std::uint32_t>(index / region_lines));
}

std::vector<EntityHandle> HandleTable::live() const {
    std::vector<EntityHandle> handles;
    for (const Region& region : regions_) {
        for (std::size_t line = 0; line < region_lines; ++line) {
            if (region.starts[line] && region.at(line)->live()) handles.push_back(region.at(line)->handle);
        }
    }
    std::ranges::sort(handles, std::greater<>(), [this](EntityHandle handle) { return age(handle, next_serial_); });
    return handles;
}

}  // namespace ebb::detail
