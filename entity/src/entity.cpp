#include <ebb/diagnostics.hpp>

#include "lifecycle.hpp"

namespace ebb {

using detail::Use;

namespace {

/// Not so in `on_create`, which may run with or without a use that waits for it.
bool in_use(const detail::Instance& instance) { return instance.live() && instance.use != Use::loading; }

}  // namespace

EntityHandle Entity::handle() const noexcept {
    // Before its first use an instance's handle is only an index.
    return ebb_instance_->handle.value >> detail::HandleTable::index_bits != 0 || ebb_instance_->live()
               ? ebb_instance_->handle
               : EntityHandle();
}

EntityManager& Entity::entities() const noexcept { return ebb_instance_->pool->world->manager; }

Host& Entity::host() const noexcept { return ebb_instance_->pool->world->host; }

InstanceState Entity::state() const noexcept {
    if (ebb_instance_ == nullptr) return InstanceState::uninitialized;
    if (ebb_instance_->destroying) return InstanceState::destroying;
    if (ebb_instance_->use == Use::shown) return InstanceState::active;
    return ebb_instance_->use == Use::hiding ? InstanceState::releasing : InstanceState::inactive;
}

Name Entity::group() const noexcept { return ebb_instance_->pool->group_name; }

NodeId Entity::node() const noexcept { return ebb_instance_->node; }

const AnyAsset& Entity::asset() const noexcept { return ebb_instance_->asset; }

Transform Entity::engine_transform() const {
    return node() ? entities().engine().local_transform(node()) : ebb_node_.local;
}

Transform Entity::world_transform() const {
    return node() ? entities().engine().world_transform(node()) : ebb_node_.local;
}

void Entity::place_in_engine() {
    if (node()) entities().engine().place(node(), ebb_node_.local);
}

void Entity::move_in_engine(Vec3 position) {
    Transform moved = engine_transform();
    moved.position = position;
    place(moved);
}

void Entity::set_rotation(Quat rotation) {
    Transform turned = transform();
    turned.rotation = rotation;
    place(turned);
}

void Entity::set_scale(Vec3 scale) {
    Transform scaled = transform();
    scaled.scale = scale;
    place(scaled);
}

void Entity::define_socket(Name socket, const Transform& local) {
    if (node()) entities().engine().define_socket(node(), socket, local);
}

void Entity::hide(HideMode mode) {
    // A refusal has been reported.
    if (in_use(*ebb_instance_)) static_cast<void>(entities().hide(ebb_instance_->handle, mode));
}

void Entity::hide_after(Duration delay) {
    if (in_use(*ebb_instance_)) static_cast<void>(entities().hide_after(ebb_instance_->handle, delay));
}

void Engine::node_destroyed(NodeId node) {
    if (world_ == nullptr) return;
    if (world_->on_own_thread()) return world_->node_destroyed(node);
    detail::refuse_thread("Engine::node_destroyed");
}

EntityHandle Engine::entity_on(NodeId node) const {
    const detail::Instance* const instance = world_ != nullptr && node ? world_->by_node.find(node.value) : nullptr;
    return instance != nullptr && instance->live() ? instance->handle : EntityHandle();
}

void Engine::signal(EntityHandle entity, Signal what) {
    if (world_ != nullptr) world_->manager.signal(entity, what);
}

}  // namespace ebb
