#pragma once

#include <ebb/engine.hpp>

#include <memory>
#include <vector>

namespace ebb {

namespace detail {
class NodeStore;
}

/// The default Engine: a small scene tree. A stale NodeId is ignored by commands, and gives defaults to queries.
/// Calls are O(1) unless they say otherwise.
class NodeTree : public Engine {
public:
    NodeTree() : NodeTree(false) {}
    /// With `shares_flags`, most shows and hides make no call, so a subclass that overrides `set_active`, `park` or
    /// `set_parent` leaves it off. An EntityManager's own tree has it on.
    explicit NodeTree(bool shares_flags);
    ~NodeTree() override;

    Result<NodeId> instantiate(const InstanceInfo& info) override;
    NodeId create_pool_node(Name pool) override;
    /// Its children lose their parent.
    void destroy(NodeId node) override;
    void set_active(NodeId node, bool active) override;
    /// Refused if it closes a cycle, like `park`. That costs O(depth) only if the node has children.
    void set_parent(NodeId node, NodeId parent, Name socket) override;
    void park(NodeId node, NodeId pool_node) override;
    void place(NodeId node, const Transform& local) override;
    [[nodiscard]] Transform local_transform(NodeId node) const override;
    /// O(depth).
    [[nodiscard]] Transform world_transform(NodeId node) const override;
    void share_state(NodeId node, NodeState& state) override;
    void define_socket(NodeId node, Name socket, const Transform& local) override;
    [[nodiscard]] bool has_socket(NodeId node, Name socket) const override;
    [[nodiscard]] Transform socket_transform(NodeId node, Name socket) const override;
    /// A snapshot holds the sockets; the transform is set for each use anyway. Both are O(sockets).
    void snapshot(NodeId node) override;
    void restore(NodeId node) override;

    /// Destroys a node behind its entity's back, as a level editor or a kill zone would.
    void kill(NodeId node);

    [[nodiscard]] bool contains(NodeId node) const noexcept;
    [[nodiscard]] bool active(NodeId node) const noexcept;
    [[nodiscard]] NodeId parent(NodeId node) const noexcept;
    /// An instance's asset, or a pool node's pool.
    [[nodiscard]] Name name(NodeId node) const noexcept;
    /// With no node, those without a parent. O(all nodes).
    [[nodiscard]] std::vector<NodeId> children(NodeId node) const;
    /// Nodes, pool nodes included.
    [[nodiscard]] std::size_t size() const noexcept;

private:
    /// False if it was refused.
    bool hang(NodeId node, NodeId parent, Name socket);

    std::unique_ptr<detail::NodeStore> nodes_;
    bool shares_flags_;
};

}  // namespace ebb
