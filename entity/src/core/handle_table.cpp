#include "core/handle_table.hpp"

#include <algorithm>

namespace ebb::detail {
namespace {

/// Stands under id 0, so that no handle is null, and under the free ids.
constinit Row vacant_row;

constinit std::atomic<std::uint32_t> handle_tables{0};

}  // namespace

// Steps of the golden ratio leave any number of hosts about evenly spread.
HandleTable::HandleTable()
    : salt_(std::uint64_t{handle_tables++} * 0x9E3779B97F4A7C15U >> index_bits), rows_{&vacant_row} {}

void HandleTable::reserve(std::size_t rows) {
    rows_.reserve(std::bit_ceil(rows_.size() + rows));
    free_.reserve(rows_.capacity());
}

void HandleTable::add(Row& row) noexcept {
    if (free_.empty()) {
        row.id = static_cast<std::uint32_t>(row_count_++);
        rows_.push_back(&row);
    } else {
        row.id = free_.back();
        free_.pop_back();
        rows_[row.id] = &row;
    }
}

void HandleTable::remove(const Row& row) noexcept {
    rows_[row.id] = &vacant_row;
    free_.push_back(row.id);
}

std::vector<EntityHandle> HandleTable::by_age(const std::vector<Instance*>& instances) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> live;
    for (const Instance* const instance : instances) {
        if (instance->live()) live.emplace_back(instance->serial, handle_of(*instance).value);
    }
    std::ranges::sort(live);
    std::vector<EntityHandle> handles;
    handles.reserve(live.size());
    for (const auto& [serial, value] : live) handles.push_back({value});
    return handles;
}

}  // namespace ebb::detail
