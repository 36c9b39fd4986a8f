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
    if (free_.empty()) {
        free_.push_back(static_cast<std::uint32_t>(instances_.size()));
        instances_.push_back(nullptr);
    }
    instance.handle = {free_.back()};
    instances_[free_.back()] = &instance;
    free_.pop_back();
}

void HandleTable::remove(Instance& instance) {
    const auto index = static_cast<std::uint32_t>(instance.handle.value & index_mask);
    instances_[index] = nullptr;
    free_.push_back(index);
}

std::vector<EntityHandle> HandleTable::live() const {
    std::vector<EntityHandle> handles;
    for (const Instance* const instance : instances_) {
        if (instance != nullptr && instance->live()) handles.push_back(instance->handle);
    }
    std::ranges::sort(handles, std::greater<>(), [this](EntityHandle handle) { return age(handle, next_serial_); });
    return handles;
}

}  // namespace ebb::detail
