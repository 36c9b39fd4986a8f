#pragma once

#include <ebb/asset.hpp>
#include <ebb/entity_handle.hpp>
#include <ebb/transform.hpp>

namespace ebb {

namespace detail {
class EngineLink;
}

/// An engine's own name for one of its objects. Zero is none.
struct NodeId {
    std::uint64_t value = 0;

    explicit operator bool() const noexcept { return value != 0; }
    friend bool operator==(NodeId, NodeId) = default;
};

/// What an engine is asked to instantiate.
struct InstanceInfo {
    Name group;
    /// Empty if the entity has none. It stays loaded while the node exists.
    const AnyAsset& asset;
    std::string_view entity_type;
};

/// Room inside an entity that an engine may use for its node's state. It saves calls, and a cache miss on each.
struct NodeState {
    Transform local;
    /// Set by the engine: `local` is the node's transform, so the entity moves without calling `place`.
    bool shares_transform = false;
    /// Set by the engine, while the node has no parent or only its pool's: Ebb may then write the next two instead of
    /// calling `set_active`, `park` again, and `set_parent` with no parent.
    bool shares_flags = false;
    bool active = false;
    bool parked = false;
};

/// The seam to a game's world. It serves one EntityManager, on the host's thread. If it is destroyed first, the
/// entities lose their nodes. Its overrides may call the three protected functions, but nothing else in the entity
/// layer.
class Engine {
public:
    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    virtual ~Engine() {
        if (link_ != nullptr) leave_host();
    }

    /// Makes an inactive node without a parent.
    virtual Result<NodeId> instantiate(const InstanceInfo& info) = 0;
    /// Makes the node under which one pool's idle instances are parked, or none.
    virtual NodeId create_pool_node(Name /*pool*/) { return {}; }
    virtual void destroy(NodeId node) = 0;

    virtual void set_active(NodeId node, bool active) = 0;
    /// Keeps the local transform. No parent means the world; no socket, the parent's origin.
    virtual void set_parent(NodeId node, NodeId parent, Name socket) = 0;
    virtual void park(NodeId node, NodeId pool_node) { set_parent(node, pool_node, {}); }

    /// Sets the local transform.
    virtual void place(NodeId node, const Transform& local) = 0;
    [[nodiscard]] virtual Transform local_transform(NodeId node) const = 0;
    [[nodiscard]] virtual Transform world_transform(NodeId node) const = 0;
    /// Offers a new node's NodeState, which is valid until `destroy`.
    virtual void share_state(NodeId /*node*/, NodeState& /*state*/) {}

    /// Adds or moves a named place on a node.
    virtual void define_socket(NodeId /*node*/, Name /*socket*/, const Transform& /*local*/) {}
    [[nodiscard]] virtual bool has_socket(NodeId /*node*/, Name /*socket*/) const { return false; }
    /// Where a socket is on its node. It places an entity that hangs there and has no node yet.
    [[nodiscard]] virtual Transform socket_transform(NodeId /*node*/, Name /*socket*/) const { return {}; }

    /// For `Reset::full`: remembers a node's state after `on_create`, and returns to it before each use.
    virtual void snapshot(NodeId /*node*/) {}
    virtual void restore(NodeId /*node*/) {}

protected:
    /// Says that the engine has destroyed a node by itself. Its entity is hidden and its instance dropped, with the
    /// usual hooks, and the engine is not called about that node again. Unknown nodes are ignored.
    void node_destroyed(NodeId node);
    /// The entity on a node now, or null. Keep it when a sound or an animation starts, and signal that handle.
    [[nodiscard]] EntityHandle entity_on(NodeId node) const;
    /// As `EntityManager::signal`.
    void signal(EntityHandle entity, Signal what);

private:
    friend class detail::EngineLink;

    void leave_host() noexcept;

    detail::EngineLink* link_ = nullptr;
};

}  // namespace ebb

template <>
struct std::hash<ebb::NodeId> {
    std::size_t operator()(ebb::NodeId node) const noexcept { return std::hash<std::uint64_t>()(node.value); }
};
