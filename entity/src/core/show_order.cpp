#include "core/show_order.hpp"

namespace ebb::detail {

namespace {

/// Returns the entry's bit.
std::uint64_t append(OrderBlock& block, Instance& instance, std::uintptr_t entity, OrderBlock::Update update) noexcept {
    const unsigned at = block.filled++;
    const std::uint64_t bit = std::uint64_t{1} << at;
    ++block.count;
    block.live |= bit;
    block.updated |= update != nullptr ? bit : 0;
    block.entities[at] = entity;
    block.updates[at] = update;
    block.instances[at] = &instance;
    instance.set_turn(BlockPlace<OrderBlock>::word(block, at));
    return bit;
}

}  // namespace

void ShowOrder::add_block() { blocks_.push_back(take_record<OrderBlock>()); }

void ShowOrder::add(Instance& instance, OrderBlock::Update update) noexcept {
    append(blocks_.back(), instance, reinterpret_cast<std::uintptr_t>(&instance.entity()), update);
    blocks_.back().newest = instance.serial;
}

OrderBlock* ShowOrder::step(OrderBlock* from) noexcept {
    const auto next = from != nullptr ? std::next(blocks_.iterator_to(*from)) : blocks_.begin();
    OrderBlock* const to = next != blocks_.end() ? &*next : nullptr;
    if (to != nullptr) ++to->pins;
    if (from != nullptr) unpin(*from);
    return to;
}

void ShowOrder::unpin(OrderBlock& block) noexcept {
    --block.pins;
    if (block.count <= few) tidy(block);
}

void ShowOrder::tidy(OrderBlock& block) noexcept {
    if (block.pins != 0) return;
    const auto at = blocks_.iterator_to(block);
    if (block.count != 0) {
        // The last block is still filling.
        if (at == blocks_.begin() || &block == &blocks_.back()) return;
        OrderBlock& before = *std::prev(at);
        if (before.pins != 0 || before.count + block.count > Row::places) return;
        if (before.filled + block.count > Row::places) move_entries(before, before);
        move_entries(block, before);
    }
    blocks_.erase(at);
    give_back_record(block);
}

void ShowOrder::move_entries(OrderBlock& from, OrderBlock& to) noexcept {
    const std::uint64_t live = from.live;
    const std::uint64_t shown = from.shown;
    to.newest = from.newest;
    from.clear();
    for_each_bit(live, [&](unsigned at) {
        const std::uint64_t bit = append(to, *from.instances[at], from.entities[at], from.updates[at]);
        if ((shown >> at & 1U) != 0) to.shown |= bit;
    });
}

}  // namespace ebb::detail
