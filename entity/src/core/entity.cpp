#include <ebb/diagnostics.hpp>

#include <cstring>

#include "core/placement.hpp"
#include "core/world.hpp"

namespace ebb {

using detail::Instance;
using detail::Use;

namespace {

/// Not so in `on_create`, which may run with or without a use that waits for it.
bool in_use(const Instance& instance, std::string_view call) {
    if (instance.use == Use::preparing || instance.use == Use::shown) [[likely]]
        return true;
    if (instance.is(Instance::unready, Instance::destroying)) {
        detail::refuse(ErrorCode::invalid_state,
                       std::string(call) + " in on_create, which belongs to no use; call it in on_show");
    }
    return false;
}

detail::World& world_of(const Entity& entity) { return Instance::row_of(entity).pool->world; }

EBB_INLINE NodeId node_of(const Entity& entity) { return Instance::row_of(entity).nodes[Instance::place_of(entity)]; }

EBB_INLINE const Entity* entity_above(const Entity& entity) {
    const detail::Row& row = Instance::row_of(entity);
    return row.above != nullptr ? row.above[Instance::place_of(entity)] : nullptr;
}

/// Null unless it drifts. It asks the host first, which spares a look at the instance.
EBB_INLINE detail::Drift* drift_of(const Entity& entity) {
    if (world_of(entity).drifts == 0) [[likely]]
        return nullptr;
    return drift_of(Instance::of(entity));
}

// These calls into the engine need no Guard, because each is the last thing that Ebb does, or else is followed by a
// check that the entity is still there. So other threads may read and move entities while the host's thread waits.

/// Sets the position and the next number in one store. The engine is about to copy them in one load, which would have
/// to wait for smaller stores.
EBB_INLINE void store_head(Transform& local, const std::array<float, 4>& head) {
    std::memcpy(reinterpret_cast<std::byte*>(&local), head.data(), sizeof head);
}

/// Changes a part of a local transform that the engine keeps.
template <class Change>
EBB_INLINE void change_in_engine(Entity& entity, Change change) {
    if (detail::Drift* const drift = drift_of(entity)) [[unlikely]] {
        change(drift->local);
        return follow_parent(*drift->instance);
    }
    Transform& last = detail::EntityAccess::node(entity).local;
    const NodeId node = node_of(entity);
    if (!node) [[unlikely]]
        return change(last);
    const detail::EngineLink& link = world_of(entity).engine;
    const std::uint64_t losses = link.losses();
    Transform local = link.engine().local_transform(node);
    if (link.losses() != losses) [[unlikely]] {
        if (const Instance* const owner = link.instance_on(node); owner == nullptr || &owner->entity() != &entity)
            return;
    }
    change(local);
    last = local;
    link.engine().place(node, local);
}

}  // namespace

EntityHandle Entity::handle() const noexcept {
    const Instance& instance = Instance::of(*this);
    return instance.serial != 0 ? world_of(*this).handles.handle_of(instance) : EntityHandle();
}

std::uint64_t Entity::serial() const noexcept { return Instance::of(*this).serial; }

EntityManager& Entity::entities() const noexcept { return world_of(*this).manager; }

Host& Entity::host() const noexcept { return world_of(*this).host; }

InstanceState Entity::state() const noexcept {
    if (ebb_place_ == 0) return InstanceState::uninitialized;
    const Instance& instance = Instance::of(*this);
    if (instance.has(Instance::destroying)) return InstanceState::destroying;
    if (instance.use == Use::shown) return InstanceState::active;
    return instance.use == Use::hiding ? InstanceState::releasing : InstanceState::inactive;
}

Name Entity::group() const noexcept { return Instance::row_of(*this).pool->group.name; }

NodeId Entity::node() const noexcept { return node_of(*this); }

const AnyAsset& Entity::asset() const noexcept {
    // Drawing asks this of every entity, so it avoids the instance.
    const detail::Editions& editions = Instance::row_of(*this).pool->editions;
    return editions[editions.uniform() ? 1 : Instance::of(*this).edition];
}

Transform Entity::local_in_engine() const {
    if (const detail::Drift* const drift = drift_of(*this)) [[unlikely]]
        return drift->local;
    const NodeId own = node_of(*this);
    return own ? world_of(*this).engine.engine().local_transform(own) : ebb_node_.local;
}

EBB_FLATTEN Transform Entity::world_in_engine() const {
    if (world_of(*this).drifts != 0 && Instance::of(*this).use == Use::shown) [[unlikely]]
        return world_pose(Instance::of(*this));
    // Parents are quicker to reach by their entities, which passes keep in the cache, than by their nodes.
    if (world_of(*this).engine.is_private()) {
        Transform world = ebb_node_.local;
        for (const Entity* above = entity_above(*this); above != nullptr; above = entity_above(*above)) {
            world = above->ebb_node_.local * world;
            if (above->ebb_node_.shares_flags) return world;
        }
    }
    const NodeId own = node_of(*this);
    return own ? world_of(*this).engine.engine().world_transform(own) : ebb_node_.local;
}

void Entity::place_in_engine() {
    if (detail::Drift* const drift = drift_of(*this)) [[unlikely]] {
        drift->local = ebb_node_.local;
        return follow_parent(*drift->instance);
    }
    if (const NodeId own = node_of(*this)) world_of(*this).engine.engine().place(own, Transform(ebb_node_.local));
}

void Entity::set_position_in_engine(float x, float y, float z) {
    change_in_engine(*this, [=](Transform& local) { store_head(local, {x, y, z, local.rotation.x}); });
}

void Entity::translate_in_engine(float x, float y, float z) {
    change_in_engine(*this, [=](Transform& local) {
        store_head(local, {local.position.x + x, local.position.y + y, local.position.z + z, local.rotation.x});
    });
}

void Entity::set_rotation(Quat rotation) {
    const auto turn = [=](Transform& local) { local.rotation = rotation; };
    ebb_node_.shares_transform ? turn(ebb_node_.local) : change_in_engine(*this, turn);
}

void Entity::set_scale(Vec3 scale) {
    const auto resize = [=](Transform& local) { local.scale = scale; };
    ebb_node_.shares_transform ? resize(ebb_node_.local) : change_in_engine(*this, resize);
}

void Entity::define_socket(Name socket, const Transform& local) {
    if (const NodeId own = node_of(*this)) world_of(*this).engine.engine().define_socket(own, socket, local);
}

// A refusal has been reported.
void Entity::hide(HideMode mode) {
    if (in_use(Instance::of(*this), "hide")) static_cast<void>(entities().hide(handle(), mode));
}

void Entity::hide_after(Duration delay) {
    if (in_use(Instance::of(*this), "hide_after")) static_cast<void>(entities().hide_after(handle(), delay));
}

}  // namespace ebb
