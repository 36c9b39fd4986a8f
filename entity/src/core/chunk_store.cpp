#include "core/chunk_store.hpp"

#include <ebb/diagnostics.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

constexpr std::size_t chunk_entity_bytes = std::size_t{64} * 1024;

constexpr std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

/// Chunks double, up to whole rows in some 64 KiB.
std::size_t next_capacity(std::size_t in_pool, std::size_t entity_size) {
    const std::size_t wanted = std::max<std::size_t>(std::min(in_pool, chunk_entity_bytes / entity_size), 1);
    return wanted > Row::places ? wanted - wanted % Row::places : wanted;
}

}  // namespace

Result<> ChunkStore::grow() {
    const std::size_t capacity = next_capacity(size_, type_.size);
    const std::size_t row_count = round_up(capacity, Row::places) / Row::places;
    if (!handles_.has_room(row_count)) {
        return refuse(ErrorCode::limit_exceeded, "a host has room for about 67 million instances");
    }
    handles_.reserve(row_count);
    const std::size_t alignment = std::max(alignof(Row), type_.alignment);
    const std::size_t rows_at = round_up(sizeof(Chunk), alignof(Row));
    const std::size_t nodes_at = rows_at + row_count * sizeof(Row);
    const std::size_t instances_at = round_up(nodes_at + capacity * sizeof(NodeId), alignof(Instance));
    const std::size_t entities_at = round_up(instances_at + capacity * sizeof(Instance), alignment);
    const Ledger ledger = type_.ledger();
    const Ledger::Block block = ledger.allocate(entities_at + capacity * type_.size, alignment);
    if (block.memory == nullptr) {
        return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for an instance");
    }

    auto* const rows = reinterpret_cast<Row*>(block.memory + rows_at);
    auto* const chunk =
        ::new (block.memory) Chunk{.ledger = ledger, .block = block, .rows = {rows, row_count}, .capacity = capacity};
    for (std::size_t i = 0; i < row_count; ++i) {
        ::new (rows + i) Row{.entities = type_.locate(block.memory + entities_at + i * Row::places * type_.size),
                             .stride = static_cast<std::uint32_t>(type_.size),
                             .instances = reinterpret_cast<Instance*>(block.memory + instances_at) + i * Row::places,
                             .pool = &pool_,
                             .next = i + 1 < row_count ? rows + i + 1 : nullptr,
                             .chunk = chunk,
                             .nodes = reinterpret_cast<NodeId*>(block.memory + nodes_at) + i * Row::places};
        handles_.add(rows[i]);
    }
    Ledger::poison(block.memory + instances_at, block.size - instances_at, true);
    if (!chunks_.empty()) chunks_.back().rows.back().next = rows;
    chunks_.push_back(*chunk);
    empty_.push_back(*chunk);
    return {};
}

Result<Instance*> ChunkStore::add() {
    if (partial_.empty()) {
        if (empty_.empty()) {
            if (Result<> grown = grow(); !grown) return grown.error();
        }
        partial_.splice(partial_.end(), empty_, empty_.begin());
    }
    Chunk& chunk = partial_.front();
    if (++chunk.used == chunk.capacity) partial_.pop_front();
    ++size_;
    Row& row = *std::ranges::find_if(chunk.rows, [](const Row& each) { return ~each.occupied != 0; });
    const auto place = static_cast<unsigned>(std::countr_one(row.occupied));
    Ledger::poison(reinterpret_cast<std::byte*>(row.instances + place), sizeof(Instance), false);
    Instance& instance = *std::construct_at(row.instances + place, place);
    chunk.ledger.enter(instance, reinterpret_cast<std::byte*>(&row));
    row.occupied |= instance.bit();
    std::construct_at(row.nodes + place);
    Ledger::poison(storage(instance), type_.size, false);
    return &instance;
}

std::byte* ChunkStore::storage(const Instance& instance) const noexcept {
    const Chunk& chunk = *instance.row().chunk;
    const auto behind = chunk.capacity - static_cast<std::size_t>(&instance - chunk.rows.front().instances);
    return chunk.block.memory + chunk.block.size - behind * type_.size;
}

void ChunkStore::remove(Instance& instance, bool walked) noexcept {
    Chunk& chunk = *instance.row().chunk;
    instance.row().occupied &= ~instance.bit();
    Ledger::poison(storage(instance), type_.size, true);
    std::destroy_at(&instance);
    Ledger::poison(reinterpret_cast<std::byte*>(&instance), sizeof(Instance), true);
    chunk.ledger.leave();
    --size_;
    if (chunk.used-- == chunk.capacity) partial_.push_back(chunk);
    if (chunk.used != 0) return;
    unlink<HasRoom>(chunk);
    const bool spare = walked || empty_.empty();
    spare ? empty_.push_back(chunk) : free(chunk);
}

void ChunkStore::trim(std::size_t spares) noexcept {
    for (std::size_t left = empty_.size(); left > spares; --left) {
        Chunk& chunk = empty_.back();
        empty_.pop_back();
        free(chunk);
    }
}

void ChunkStore::free(Chunk& chunk) noexcept {
    const auto at = chunks_.iterator_to(chunk);
    if (at != chunks_.begin()) std::prev(at)->rows.back().next = chunk.rows.back().next;
    chunks_.erase(at);
    for (const Row& row : chunk.rows) handles_.remove(row);
    const Ledger ledger = chunk.ledger;
    for (const Ledger::Block& column : chunk.columns) ledger.deallocate(column);
    ledger.deallocate(Ledger::Block(chunk.block));
}

void ChunkStore::list(std::vector<Instance*>& instances, std::uint64_t Row::*mask) const {
    for (const Row* row = first_row(); row != nullptr; row = row->next) {
        for_each_bit(row->*mask, [&](unsigned place) {
            if (!row->instances[place].has(Instance::destroying)) instances.push_back(row->instances + place);
        });
    }
}

}  // namespace ebb::detail
