#pragma once

#include <ebb/engine.hpp>
#include <entt/entity/registry.hpp>
#include <unordered_map>

/// An Engine over an EnTT registry. Each instance is an EnTT entity with an ebb::Transform, which systems may change,
/// and it has the Active tag while it is shown.
class EnttEngine final : public ebb::Engine {
public:
    struct Active {};
    struct Parent {
        entt::entity entity = entt::null;
        ebb::Name socket;
    };
    struct Sockets {
        std::unordered_map<ebb::Name, ebb::Transform> now;
        std::unordered_map<ebb::Name, ebb::Transform> remembered;
    };

    /// Destroys a node from the engine's side, as a system might.
    void kill(ebb::NodeId node) {
        registry.destroy(entity_of(node));
        node_destroyed(node);
    }
    [[nodiscard]] bool active(ebb::NodeId node) const { return registry.all_of<Active>(entity_of(node)); }
    [[nodiscard]] ebb::NodeId parent(ebb::NodeId node) const {
        const entt::entity above = registry.get<Parent>(entity_of(node)).entity;
        return registry.valid(above) ? node_of(above) : ebb::NodeId();
    }
    [[nodiscard]] std::size_t size() const { return registry.view<Parent>().size(); }

    ebb::Result<ebb::NodeId> instantiate(const ebb::InstanceInfo& /*info*/) override { return create(); }
    ebb::NodeId create_pool_node(ebb::Name /*pool*/) override { return create(); }
    void destroy(ebb::NodeId node) override { registry.destroy(entity_of(node)); }

    void set_active(ebb::NodeId node, bool active) override {
        if (active) {
            registry.emplace<Active>(entity_of(node));
        } else {
            registry.erase<Active>(entity_of(node));
        }
    }
    void set_parent(ebb::NodeId node, ebb::NodeId parent, ebb::Name socket) override {
        registry.get<Parent>(entity_of(node)) = {entity_of(parent), socket};
    }

    void place(ebb::NodeId node, const ebb::Transform& local) override {
        registry.get<ebb::Transform>(entity_of(node)) = local;
    }
    [[nodiscard]] ebb::Transform local_transform(ebb::NodeId node) const override {
        return registry.get<ebb::Transform>(entity_of(node));
    }
    [[nodiscard]] ebb::Transform world_transform(ebb::NodeId node) const override {
        ebb::Transform world = local_transform(node);
        for (Parent up = registry.get<Parent>(entity_of(node)); registry.valid(up.entity);
             up = registry.get<Parent>(up.entity)) {
            if (!up.socket.empty()) world = socket_transform(node_of(up.entity), up.socket) * world;
            world = registry.get<ebb::Transform>(up.entity) * world;
        }
        return world;
    }

    void define_socket(ebb::NodeId node, ebb::Name socket, const ebb::Transform& local) override {
        registry.get_or_emplace<Sockets>(entity_of(node)).now[socket] = local;
    }
    [[nodiscard]] bool has_socket(ebb::NodeId node, ebb::Name socket) const override {
        const Sockets* const sockets = registry.try_get<Sockets>(entity_of(node));
        return sockets != nullptr && sockets->now.contains(socket);
    }
    [[nodiscard]] ebb::Transform socket_transform(ebb::NodeId node, ebb::Name socket) const override {
        return has_socket(node, socket) ? registry.get<Sockets>(entity_of(node)).now.at(socket) : ebb::Transform();
    }
    void snapshot(ebb::NodeId node) override {
        if (Sockets* const sockets = registry.try_get<Sockets>(entity_of(node))) sockets->remembered = sockets->now;
    }
    void restore(ebb::NodeId node) override {
        if (Sockets* const sockets = registry.try_get<Sockets>(entity_of(node))) sockets->now = sockets->remembered;
    }

    entt::registry registry;

private:
    // EnTT's first entity is 0, which to Ebb is no node.
    static ebb::NodeId node_of(entt::entity entity) { return {std::uint64_t{entt::to_integral(entity)} + 1}; }
    static entt::entity entity_of(ebb::NodeId node) {
        return node ? entt::entity{static_cast<entt::id_type>(node.value - 1)} : entt::entity{entt::null};
    }

    ebb::NodeId create() {
        const entt::entity entity = registry.create();
        registry.emplace<ebb::Transform>(entity);
        registry.emplace<Parent>(entity);
        return node_of(entity);
    }
};
