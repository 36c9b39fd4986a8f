#pragma once

#include <ebb/entity.hpp>

#include <bit>

namespace ebb::detail {

class InstancePool;
struct EntityLinks;

/// An engine's node with its Entity, in a single-spawn pool. It spawns its asset, and is also the record of the entity
/// that uses it, so that a show or a hide touches one block of memory.
struct EntityInstanceObject : ObjectBase {
    /// Where the current use is.
    enum class Use : std::uint8_t { none, loading, preparing, shown, hiding, ended };

    InstancePool* pool = nullptr;
    /// Null until the asset is there.
    Entity* entity = nullptr;
    /// The current or last use.
    EntityHandle handle;
    NodeId node;
    /// Made on first need, and kept.
    EntityLinks* links = nullptr;
    std::uint32_t member = 0;
    ScopeId use_scope;
    /// The scope it was made for.
    ScopeId home_scope;
    Use use = Use::none;
    HideMode fate = HideMode::recycle;
    bool engine_active : 1 = false;
    bool asleep : 1 = false;
    bool one_shot : 1 = false;
    bool has_snapshot : 1 = false;
    bool destroying : 1 = false;
    AnyAsset asset;

    /// Whether its handle works.
    [[nodiscard]] bool live() const noexcept { return use >= Use::loading && use <= Use::shown; }
    virtual Entity& construct_entity() = 0;
    void on_release(ReleaseCause cause) final;

private:
    [[nodiscard]] ObjectId held_object() const final { return asset.id(); }
};

struct EntityAccess {
    static EntityInstanceObject*& instance(Entity& entity) noexcept { return entity.ebb_instance_; }
    static NodeState& node(Entity& entity) noexcept { return entity.ebb_node_; }
};

/// Aligned so that the bookkeeping fills three cache lines, and the transform starts the fourth, which it shares with
/// the entity's first members.
template <class T>
struct alignas(64) alignas(T) InstanceOf final : EntityInstanceObject {
    union {
        T logic;
    };

    InstanceOf() noexcept {}
    ~InstanceOf() override {}

    Entity& construct_entity() override { return *std::construct_at(std::addressof(logic)); }
    void clear() override {
        if (std::exchange(entity, nullptr) != nullptr) std::destroy_at(std::addressof(logic));
        asset.reset();
    }
};

/// One pool's entities, in places that do not move. Bits say which are shown, so a pass walks memory in order, and
/// showing or hiding touches no other entity.
struct Members {
    struct Word {
        std::uint64_t shown = 0;
        /// Shown when this tick's updates began, and not hidden since.
        std::uint64_t due = 0;
    };

    std::vector<Entity*> entities;
    std::vector<Word> words;
};

/// What the update loop shares with `hide`.
struct UpdatePass {
    Entity* current = nullptr;
    /// Set when an entity is hidden.
    bool disturbed = false;

    /// Recycles the current entity's instance, if it was hidden in its own update.
    void settle();
};

/// A show's data, kept while its asset loads.
struct HeldData : IReference {
    std::byte* address = nullptr;
};

struct NoData {};

template <class T>
struct DataOf {
    using Type = NoData;
};
template <class T>
    requires requires { typename T::Data; }
struct DataOf<T> {
    using Type = typename T::Data;
};

/// What the entity layer needs of a type.
struct EntityType {
    TypeId id;
    Ref<EntityInstanceObject> (*acquire)();
    void (*show)(Entity& entity, const SpawnContext& context, std::byte* data);
    /// Moves the data. Empty if there is no memory.
    Ref<HeldData> (*hold_data)(std::byte* data);
    /// Null for a type without `on_update`.
    void (*update)(Members& members, UpdatePass& pass, const Tick& tick);
};

template <class T>
struct EBB_PER_BINARY EntityTypeOf {
    static_assert(std::is_base_of_v<Entity, T>, "an entity type derives from ebb::Entity");
    using Data = typename DataOf<T>::Type;

    struct Held final : HeldData {
        std::optional<Data> data;
        void clear() override { data.reset(); }
    };

    static Ref<EntityInstanceObject> acquire() { return ReferencePool::acquire<InstanceOf<T>>(); }

    static void show(Entity& entity, [[maybe_unused]] const SpawnContext& context, std::byte* data) {
        [[maybe_unused]] auto& logic = static_cast<T&>(entity);
        [[maybe_unused]] Data& typed = *reinterpret_cast<Data*>(data);
        if constexpr (!std::is_same_v<Data, NoData>) {
            logic.on_show(context, std::move(typed));
        } else {
            logic.on_show(context);
        }
    }

    static Ref<HeldData> hold_data(std::byte* data) {
        Ref<Held> held = ReferencePool::acquire<Held>();
        if (held)
            held->address =
                reinterpret_cast<std::byte*>(&held->data.emplace(std::move(*reinterpret_cast<Data*>(data))));
        return held;
    }

    static void update(Members& members, UpdatePass& pass, const Tick& shared_tick) {
        const Tick tick = shared_tick;
        for (std::size_t word = 0; word < members.words.size(); ++word) {
            for (std::uint64_t due = members.words[word].due; due != 0; due &= due - 1) {
                Entity* const entity = members.entities[word * 64 + static_cast<std::size_t>(std::countr_zero(due))];
                pass.current = entity;
                if constexpr (requires(T& logic) { logic.T::on_update(tick); }) {
                    static_cast<T*>(entity)->T::on_update(tick);
                } else {
                    entity->on_update(tick);
                }
                if (pass.disturbed) [[unlikely]] {
                    pass.settle();
                    due &= members.words[word].due | (due & (0 - due));
                }
            }
        }
    }

    static constexpr bool updates =
        !requires { requires std::is_same_v<decltype(&T::on_update), void (Entity::*)(const Tick&)>; };

    static constexpr EntityType value{TypeId::of<T>(), &acquire, &show, &hold_data, updates ? &update : nullptr};
};

}  // namespace ebb::detail
