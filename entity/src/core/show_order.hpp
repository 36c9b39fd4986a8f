#pragma once

#include "core/instance.hpp"

namespace ebb::detail {

/// Up to 64 uses, in the order of their serials.
struct alignas(Row::places) OrderBlock final : IReference, Hook<OrderBlock> {
    using Update = decltype(EntityType::update_one);

    // A bit for each entry.
    std::uint64_t live = 0;
    std::uint64_t shown = 0;
    /// Their type has `on_update`.
    std::uint64_t updated = 0;
    /// The serial of the last that was added.
    std::uint64_t newest = 0;
    unsigned filled = 0;
    unsigned count = 0;
    /// The passes that stand on it. Its entries do not move under them.
    unsigned pins = 0;
    /// Addresses, as a Pass takes them.
    std::array<std::uintptr_t, Row::places> entities;
    std::array<Update, Row::places> updates{};
    std::array<Instance*, Row::places> instances;

    [[nodiscard]] Entity& entity(unsigned at) const noexcept {
        return *reinterpret_cast<Entity*>(entities[at]);  // NOLINT(performance-no-int-to-ptr)
    }
    void clear() override { live = shown = updated = filled = count = 0; }
};

/// The live entities of a group, in the order of showing. Adding and removing are O(1).
class ShowOrder {
public:
    ShowOrder() = default;
    ShowOrder(const ShowOrder&) = delete;
    ShowOrder& operator=(const ShowOrder&) = delete;
    ~ShowOrder() {
        blocks_.clear_and_dispose([](OrderBlock* block) { give_back_record(*block); });
    }

    EBB_INLINE void make_room() {
        if (blocks_.empty() || blocks_.back().filled == Row::places) [[unlikely]]
            add_block();
    }
    /// For the newest use, after `make_room`.
    void add(Instance& instance, OrderBlock::Update update) noexcept;
    EBB_INLINE static void mark_shown(const Instance& instance) noexcept {
        const Place place(instance.turn());
        place.block.shown |= std::uint64_t{1} << place.at;
    }
    EBB_INLINE void remove(const Instance& instance) noexcept {
        const Place place(instance.turn());
        const std::uint64_t others = ~(std::uint64_t{1} << place.at);
        place.block.live &= others;
        place.block.shown &= others;
        if (--place.block.count <= few) [[unlikely]]
            tidy(place.block);
    }

    /// Moves a pass's pin from a block, or from the start, to the next. Null at the end.
    OrderBlock* step(OrderBlock* from) noexcept;
    void unpin(OrderBlock& block) noexcept;

private:
    using Place = BlockPlace<OrderBlock>;

    /// A block with no more entries than this joins the one before it, so that memory and passes follow what is live.
    static constexpr unsigned few = 16;

    void add_block();
    void tidy(OrderBlock& block) noexcept;
    /// Appends the live entries of `from` to `to`. They may be one block, which is then closed up.
    static void move_entries(OrderBlock& from, OrderBlock& to) noexcept;

    List<OrderBlock> blocks_;
};

}  // namespace ebb::detail
