#pragma once

#include <ebb/detail/entity_pass.hpp>
#include <ebb/host.hpp>

#include <array>

namespace ebb::detail {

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

/// Names a type's instances in the ReferencePool's statistics.
template <class T>
struct InstanceOf;

/// The size of the record that each entity has beside it.
inline constexpr std::size_t instance_size = sizeof(ObjectBase) + 24;

/// What all shows of one pool have in common.
struct ShowSource {
    Name asset;
    Name group;
    const Host& host;

    [[nodiscard]] EBB_INLINE SpawnContext context(const ShowOptions& options, EntityHandle parent) const noexcept {
        return {asset, group, parent, options.position, options.rotation, options.owner, options.team, host.frame()};
    }
};

/// What the entity layer needs of a type.
struct EntityType {
    TypeId id;
    std::size_t size;
    std::size_t alignment;
    /// From place 0 of a row to each place.
    const std::uintptr_t* offsets;
    /// Whether it has `on_hide`; one of the three `on_reset_` hooks; `on_reset`; `on_wake`; `on_sleep`.
    bool hears_hide;
    bool hears_part_resets;
    bool hears_reset;
    bool hears_wake;
    bool hears_sleep;
    /// It makes the context, so that the compiler drops what `on_show` does not read.
    void (*show)(Entity& entity, const ShowSource& source, const ShowOptions& options, EntityHandle parent,
                 std::byte* data);
    /// These update a run, and one entity. Null for a type without `on_update`.
    void (*update)(Pass& pass, const Tick& tick);
    void (*update_one)(Entity& entity, const Tick& tick);
    /// Where the Entity is in an object at `place`, which need not exist yet.
    std::byte* (*locate)(std::byte* place);
    void (*construct)(std::byte* place);
    /// Moves the data. Empty if there is no memory.
    Ref<HeldData> (*hold_data)(std::byte* data);
    Ledger (*ledger)();
};

template <std::size_t size>
EBB_PER_BINARY inline constexpr auto offsets = [] {
    std::array<std::uintptr_t, 64> made{};
    for (std::size_t place = 0; place < made.size(); ++place) made[place] = place * size;
    return made;
}();

template <class T>
struct EBB_PER_BINARY EntityTypeOf {
    static_assert(std::is_base_of_v<Entity, T>, "an entity type derives from ebb::Entity");
    using Data = typename DataOf<T>::Type;

    struct Held final : HeldData {
        std::optional<Data> data;
        void clear() override { data.reset(); }
    };

    static void show(Entity& entity, const ShowSource& source, const ShowOptions& options, EntityHandle parent,
                     [[maybe_unused]] std::byte* data) {
        const SpawnContext context = source.context(options, parent);
        if constexpr (std::is_same_v<Data, NoData>) {
            static_cast<T&>(entity).on_show(context);
        } else {
            static_cast<T&>(entity).on_show(context, std::move(*reinterpret_cast<Data*>(data)));
        }
    }

    EBB_INLINE static void call_update(Entity& entity, const Tick& tick) {
        if constexpr (requires(T& logic) { logic.T::on_update(tick); }) {
            static_cast<T&>(entity).T::on_update(tick);
        } else {
            entity.on_update(tick);
        }
    }
    static void update_one(Entity& entity, const Tick& tick) { call_update(entity, tick); }
    static void update(Pass& pass, const Tick& shared_tick) {
        // A copy, which the compiler knows that no entity changes.
        const Tick tick = shared_tick;
        pass.visit_run([&tick](Entity& entity) { call_update(entity, tick); });
    }

    static std::byte* locate(std::byte* place) {
        return reinterpret_cast<std::byte*>(static_cast<Entity*>(reinterpret_cast<T*>(place)));
    }

    static void construct(std::byte* place) { std::construct_at(reinterpret_cast<T*>(place)); }

    static Ref<HeldData> hold_data(std::byte* data) {
        Ref<Held> held = ReferencePool::acquire<Held>();
        if (!held) return {};
        held->address = reinterpret_cast<std::byte*>(&held->data.emplace(std::move(*reinterpret_cast<Data*>(data))));
        return held;
    }

    static constexpr bool updates =
        !requires { requires std::is_same_v<decltype(&T::on_update), void (Entity::*)(const Tick&)>; };
    static constexpr bool hears_hide =
        !requires { requires std::is_same_v<decltype(&T::on_hide), void (Entity::*)()>; };
    static constexpr bool hears_part_resets = !requires {
        requires std::is_same_v<decltype(&T::on_reset_physics), void (Entity::*)()>;
        requires std::is_same_v<decltype(&T::on_reset_visuals), void (Entity::*)()>;
        requires std::is_same_v<decltype(&T::on_reset_animation), void (Entity::*)()>;
    };
    static constexpr bool hears_reset =
        !requires { requires std::is_same_v<decltype(&T::on_reset), void (Entity::*)(const SpawnContext&)>; };
    static constexpr bool hears_wake =
        !requires { requires std::is_same_v<decltype(&T::on_wake), void (Entity::*)()>; };
    static constexpr bool hears_sleep =
        !requires { requires std::is_same_v<decltype(&T::on_sleep), void (Entity::*)()>; };

    static constexpr EntityType value{.id = TypeId::of<T>(),
                                      .size = sizeof(T),
                                      .alignment = alignof(T),
                                      .offsets = offsets<sizeof(T)>.data(),
                                      .hears_hide = hears_hide,
                                      .hears_part_resets = hears_part_resets,
                                      .hears_reset = hears_reset,
                                      .hears_wake = hears_wake,
                                      .hears_sleep = hears_sleep,
                                      .show = &show,
                                      .update = updates ? &update : nullptr,
                                      .update_one = updates ? &update_one : nullptr,
                                      .locate = &locate,
                                      .construct = &construct,
                                      .hold_data = &hold_data,
                                      .ledger = &Ledger::of<InstanceOf<T>, sizeof(T) + instance_size>};
};

}  // namespace ebb::detail
