#pragma once

#include <ebb/engine.hpp>
#include <ebb/scope.hpp>

namespace ebb {

class EntityManager;
class Host;

namespace detail {
struct EntityAccess;
}

/// How an entity is shown.
struct ShowOptions {
    /// Relative to the parent's socket, if there is a parent.
    Vec3 position;
    Quat rotation;
    /// Left as it is, the entity has the scale that its `on_create` gave it.
    Vec3 scale{1, 1, 1};
    EntityHandle parent;
    Name socket;
    /// Passed on to `on_show`, like `team`; Ebb gives them no meaning.
    EntityHandle owner;
    std::int32_t team = 0;
    /// The caller's own id, for `EntityManager::find`. Unique among live entities; 0 is none.
    std::uint64_t id = 0;
    /// The entity is hidden when the scope closes.
    ScopeId scope;
    /// Added to the profile's priority, for the asset's load if it needs one.
    std::int32_t priority = 0;
    /// Never create: with no idle instance, fail quietly with `exhausted`.
    bool pooled_only = false;
};

/// What `on_show` is told. Valid during the call.
struct SpawnContext {
    Name asset;
    Name group;
    EntityHandle parent;
    Vec3 position;
    Quat rotation;
    EntityHandle owner;
    std::int32_t team = 0;
    std::uint64_t frame = 0;
};

enum class InstanceState : std::uint8_t { uninitialized, inactive, active, releasing, destroying };

enum class HideMode : std::uint8_t {
    recycle,
    /// Destroys the instance, even if it is locked or has dependents.
    discard,
    /// Also unloads its asset, unless something else holds that.
    discard_with_asset,
};

/// The game's logic for one instance. It is default-constructed, lives as long as the instance, and keeps its members
/// between uses. A type may declare `Data`, and `on_show(const SpawnContext&, const Data&)`; without `Data`,
/// `on_show(const SpawnContext&)`. Hooks may call back into Ebb. The functions below work from `on_create` on.
class Entity {
public:
    Entity() = default;
    Entity(const Entity&) = delete;
    Entity& operator=(const Entity&) = delete;
    virtual ~Entity() = default;

    virtual void on_create() {}
    /// Not virtual, since its arguments depend on the type: hide it with a public one of your own.
    void on_show(const SpawnContext& /*context*/) {}
    /// Once a tick while shown, from the first update after the show. A type that does not override it costs nothing.
    virtual void on_update(const Tick& /*tick*/) {}
    /// The handle is stale already, but the transforms still hold.
    virtual void on_hide() {}
    virtual void on_destroy() {}

    /// Before each use, in this order, under every profile. Like the next two, they cost a type nothing unless it
    /// overrides one.
    virtual void on_reset_physics() {}
    virtual void on_reset_visuals() {}
    virtual void on_reset_animation() {}
    /// The entity is placed already, unless the profile has `Reset::custom`.
    virtual void on_reset(const SpawnContext& /*context*/) {}
    /// Before `on_show`; and after `on_hide` or a warm-up.
    virtual void on_wake() {}
    virtual void on_sleep() {}

    /// Once both are shown; the parent's hook comes first.
    virtual void on_child_attached(Entity& /*child*/, Name /*socket*/) {}
    virtual void on_attached(Entity& /*parent*/, Name /*socket*/) {}
    virtual void on_child_detached(Entity& /*child*/) {}
    virtual void on_detached() {}

    /// This use's handle; stale between uses.
    [[nodiscard]] EntityHandle handle() const noexcept;
    /// Which of its host's calls of `show` began this use, from 1. Unlike the handle, it is the same in every run.
    [[nodiscard]] std::uint64_t serial() const noexcept;
    [[nodiscard]] EntityManager& entities() const noexcept;
    /// The way to the game's own modules: `host().find<T>()`.
    [[nodiscard]] Host& host() const noexcept;
    [[nodiscard]] InstanceState state() const noexcept;
    [[nodiscard]] Name group() const noexcept;
    /// Null once the engine has destroyed it.
    [[nodiscard]] NodeId node() const noexcept;

    [[nodiscard]] const AnyAsset& asset() const noexcept;
    /// Null if there is none, or it is not a T.
    template <class T>
    [[nodiscard]] T* asset() const noexcept {
        return asset().get_if<T>();
    }

    /// The local transform.
    [[nodiscard]] Transform transform() const {
        if (ebb_node_.shares_transform) [[likely]]
            return ebb_node_.local;
        return local_in_engine();
    }
    [[nodiscard]] Transform world_transform() const {
        if (ebb_node_.shares_transform && ebb_node_.shares_flags && !ebb_node_.parked) [[likely]]
            return ebb_node_.local;
        return world_in_engine();
    }
    [[nodiscard]] Vec3 position() const {
        if (ebb_node_.shares_transform) [[likely]]
            return ebb_node_.local.position;
        return local_in_engine().position;
    }
    void place(const Transform& local) {
        ebb_node_.local = local;
        if (!ebb_node_.shares_transform) [[unlikely]]
            place_in_engine();
    }
    void set_position(Vec3 position) {
        if (!ebb_node_.shares_transform) [[unlikely]]
            return set_position_in_engine(position.x, position.y, position.z);
        ebb_node_.local.position = position;
    }
    void set_rotation(Quat rotation);
    void set_scale(Vec3 scale);
    void translate(Vec3 offset) {
        if (!ebb_node_.shares_transform) [[unlikely]]
            return translate_in_engine(offset.x, offset.y, offset.z);
        ebb_node_.local.position += offset;
    }
    /// Names a place that children can be attached to.
    void define_socket(Name socket, const Transform& local);

    /// These end or schedule the end of this use, as EntityManager's do. Between uses they do nothing. In `on_create`
    /// there is no use yet, so they are refused.
    void hide(HideMode mode = HideMode::recycle);
    void hide_after(Duration delay);

private:
    friend struct detail::EntityAccess;
    template <class Root, class Base>
    friend class Family;

    [[nodiscard]] virtual bool ebb_in_family(detail::TypeId /*root*/) const noexcept { return false; }

    [[nodiscard]] Transform local_in_engine() const;
    [[nodiscard]] Transform world_in_engine() const;
    void place_in_engine();
    // A Vec3 argument would make the callers' loops store it, even when they make no call.
    void set_position_in_engine(float x, float y, float z);
    void translate_in_engine(float x, float y, float z);

    NodeState ebb_node_;
    /// The way to its instance. Zero until the constructor has returned.
    std::uint32_t ebb_place_ = 0;
};

/// The base of a type whose subclasses `get` and `for_each` must reach in a build without RTTI:
/// `struct Enemy : Family<Enemy>`, and for a family inside that one, `struct Boss : Family<Boss, Enemy>`.
template <class Root, class Base = Entity>
class Family : public Base {
public:
    using Base::Base;

private:
    template <class, class>
    friend class Family;

    [[nodiscard]] bool ebb_in_family(detail::TypeId root) const noexcept override {
        return root == detail::TypeId::of<Root>() || Base::ebb_in_family(root);
    }
};

}  // namespace ebb
