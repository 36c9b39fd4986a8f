#pragma once

#include <ebb/detail/entity_type.hpp>
#include <ebb/detail/pool_seam.hpp>

namespace ebb::detail {

struct Chunk;
struct Links;
struct ScopeTie;

/// Up to 64 places of one pool. A place has an instance, an entity, and an entry in each column.
struct alignas(64) Row {
    static constexpr unsigned places = 64;

    // A bit for each place.
    std::uint64_t shown = 0;
    /// Shown while a pass ran, which may still have to leave them out.
    std::uint64_t fresh = 0;
    std::uint64_t occupied = 0;

    /// The Entity of place 0.
    std::byte* entities = nullptr;
    std::uint32_t stride = 0;
    /// In the HandleTable.
    std::uint32_t id = 0;
    Instance* instances = nullptr;
    InstancePool* pool = nullptr;
    /// The pool's next row in memory.
    Row* next = nullptr;
    Chunk* chunk = nullptr;
    /// The ScopeBook's: the scope that it was last used in, and places that are known to be listed there.
    ScopeId scope;
    std::uint64_t listed_in_scope = 0;

    // Columns. A chunk gets each but the first when one of its instances first needs it.
    NodeId* nodes = nullptr;
    Links** links = nullptr;
    ScopeTie* ties = nullptr;
    /// The entity whose origin it is joined to, if any.
    const Entity** above = nullptr;

    [[nodiscard]] EBB_INLINE Entity& entity(std::size_t place) const noexcept {
        return *reinterpret_cast<Entity*>(entities + place * stride);
    }
};

/// Where an instance's current use is. It is live from `loading` to `shown`.
enum class Use : std::uint8_t { none, loading, preparing, shown, hiding, ended };

/// The pooled object behind an entity: what only show, hide and eviction need. It spawns its asset.
class Instance final : public ObjectBase {
public:
    enum Flag : std::uint16_t {
        // For its life.
        constructed = 1U << 0U,
        /// Its creation has not succeeded, so there is nothing to recycle.
        unready = 1U << 1U,
        one_shot = 1U << 2U,
        has_snapshot = 1U << 3U,
        /// It is in the list of the scope that it was made for.
        homed = 1U << 4U,
        /// It has Links.
        linked = 1U << 5U,
        discard = 1U << 6U,
        discard_asset = 1U << 7U,
        destroying = 1U << 8U,

        // What the engine and the entity were last told.
        engine_active = 1U << 9U,
        asleep = 1U << 10U,
        /// The node's last parent was its pool's.
        knows_pool_node = 1U << 11U,
        /// It has a scale that a show or a parent gave it, which a type that places itself would not take back.
        scaled = 1U << 15U,

        // For one use.
        in_scope = 1U << 12U,
        timer_near = 1U << 13U,
        timer_far = 1U << 14U,
    };

    explicit Instance(unsigned place_in_row) noexcept : place(place_in_row % Row::places) {}

    [[nodiscard]] static Instance& of(const Entity& entity) noexcept {
        return row_of(entity).instances[place_of(entity)];
    }
    [[nodiscard]] static std::size_t place_of(const Entity& entity) noexcept { return code(entity) % Row::places; }
    [[nodiscard]] static Row& row_of(const Entity& entity) noexcept {
        auto* const address = reinterpret_cast<std::byte*>(const_cast<Entity*>(&entity));
        return *reinterpret_cast<Row*>(address - code(entity) / Row::places * alignof(Entity));
    }
    /// Lets a new entity find its row and its instance.
    void introduce(Entity& entity) const noexcept {
        const auto distance = static_cast<std::size_t>(reinterpret_cast<std::byte*>(&entity) - Ledger::home_of(*this));
        EntityAccess::place(entity) = static_cast<std::uint32_t>(distance / alignof(Entity) * Row::places + place);
    }

    [[nodiscard]] EBB_INLINE Row& row() const noexcept { return *reinterpret_cast<Row*>(Ledger::home_of(*this)); }
    [[nodiscard]] EBB_INLINE InstancePool& pool() const noexcept { return *row().pool; }
    /// It must be `constructed`.
    [[nodiscard]] EBB_INLINE Entity& entity() const noexcept { return row().entity(place); }
    [[nodiscard]] EBB_INLINE std::uint64_t bit() const noexcept { return std::uint64_t{1} << place; }
    /// Names it in its host, for life. Never zero.
    [[nodiscard]] EBB_INLINE std::uint32_t index() const noexcept { return row().id * Row::places + place; }
    /// Null once the engine has destroyed it.
    [[nodiscard]] EBB_INLINE NodeId& node() const noexcept { return row().nodes[place]; }
    /// Null if it has none.
    [[nodiscard]] EBB_INLINE Links* links() const noexcept { return has(linked) ? row().links[place] : nullptr; }

    /// While it is live: its places in the TimerWheel and in its group's ShowOrder, if it has them.
    [[nodiscard]] EBB_INLINE std::byte* timer() const noexcept { return LayerPool::spare_word<0>(*this); }
    EBB_INLINE void set_timer(std::byte* word) noexcept { LayerPool::set_spare_word<0>(*this, word); }
    [[nodiscard]] EBB_INLINE std::byte* turn() const noexcept { return LayerPool::spare_word<1>(*this); }
    EBB_INLINE void set_turn(std::byte* word) noexcept { LayerPool::set_spare_word<1>(*this, word); }

    /// Whether its handle works.
    [[nodiscard]] EBB_INLINE bool live() const noexcept { return use >= Use::loading && use <= Use::shown; }
    [[nodiscard]] EBB_INLINE bool has(unsigned mask) const noexcept { return (flags_ & mask) != 0; }
    /// Whether it has all of `on` and none of `off`.
    [[nodiscard]] EBB_INLINE bool is(unsigned on, unsigned off) const noexcept { return (flags_ & (on | off)) == on; }
    EBB_INLINE void set(unsigned mask, bool on = true) noexcept {
        flags_ = static_cast<std::uint16_t>((flags_ & ~mask) | mask * static_cast<unsigned>(on));
    }

    void on_release(ReleaseCause cause) override;

    /// Of the current or last use. Zero before the first.
    std::uint64_t serial = 0;
    std::uint32_t place : 6;
    /// The EngineLink's.
    std::uint32_t next_by_node : 26 = 0;
    Use use = Use::none;
    /// Which of its pool's Editions it holds. Zero is none.
    std::uint8_t edition = 0;

private:
    static std::size_t code(const Entity& entity) noexcept { return EntityAccess::place(const_cast<Entity&>(entity)); }

    void dispose() override;
    [[nodiscard]] ObjectId held_object() const override;

    std::uint16_t flags_ = unready;
};

static_assert(sizeof(Instance) + sizeof(NodeId) <= instance_size);

/// An instance with its place. The steps of a show or a hide pass it on, so that none has to find that again.
struct Seat {
    EBB_INLINE Seat(Row& in, std::size_t at) noexcept : instance(in.instances[at]), row(in), place(at) {}
    EBB_INLINE explicit Seat(Instance& of) noexcept : instance(of), row(of.row()), place(of.place) {}

    [[nodiscard]] EBB_INLINE Entity& entity() const noexcept { return row.entity(place); }
    [[nodiscard]] EBB_INLINE std::uint64_t bit() const noexcept { return std::uint64_t{1} << place; }

    Instance& instance;
    Row& row;
    std::size_t place;
};

/// These start to fetch what a show or a hide touches, which would otherwise miss one line after another.
EBB_INLINE void prefetch_instance(const std::byte* instance) noexcept {
    prefetch(instance + sizeof(IReference) - 1);
    prefetch(instance + sizeof(Instance) - 1);
}
EBB_INLINE void prefetch_flags(const Seat& seat) noexcept {
    prefetch(seat.row.entities + seat.place * seat.row.stride + sizeof(Entity) - sizeof(std::uint64_t));
}

/// Calls `visit(place)` for each bit.
template <class Visit>
EBB_INLINE void for_each_bit(std::uint64_t bits, Visit visit) {
    for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

/// A place in an aligned block, as one word.
template <class Block>
struct BlockPlace {
    EBB_INLINE explicit BlockPlace(std::byte* word) noexcept
        : at(static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(word) % alignof(Block))),
          block(*reinterpret_cast<Block*>(word - at)) {}
    EBB_INLINE static std::byte* word(Block& block, unsigned at) noexcept {
        return reinterpret_cast<std::byte*>(&block) + at;
    }

    unsigned at;
    Block& block;
};

}  // namespace ebb::detail
