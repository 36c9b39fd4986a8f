#include <ebb/diagnostics.hpp>
#include <ebb/node_tree.hpp>

#include <algorithm>

#include "engines/node_store.hpp"

namespace ebb {

using detail::Node;
using detail::NodeDetails;
using detail::NodeStore;

namespace {

/// Null for a stale node.
NodeState* state_of(NodeStore& nodes, NodeId id) {
    Node* const node = nodes.find(id);
    if (node == nullptr) return nullptr;
    if (node->state == nullptr) node->state = &nodes.details(id).state;
    return node->state;
}

NodeId parent_in_tree(const Node& node) noexcept {
    // A node that Ebb has taken out by its flag still remembers its pool's node.
    return node.state != nullptr && node.state->shares_flags && !node.state->parked ? NodeId() : node.parent;
}

const Transform* find_socket(const NodeStore& nodes, NodeId id, Name socket) {
    const NodeDetails* const details = socket.empty() ? nullptr : nodes.find_details(id);
    return details != nullptr ? details->sockets.find(socket) : nullptr;
}

}  // namespace

NodeTree::NodeTree(bool shares_flags) : nodes_(std::make_unique<NodeStore>()), shares_flags_(shares_flags) {}

NodeTree::~NodeTree() = default;

Result<NodeId> NodeTree::instantiate(const InstanceInfo& info) { return nodes_->create(info.asset.name()); }

NodeId NodeTree::create_pool_node(Name pool) { return nodes_->create(pool); }

void NodeTree::destroy(NodeId node) { nodes_->destroy(node); }

void NodeTree::kill(NodeId node) {
    destroy(node);
    node_destroyed(node);
}

void NodeTree::set_active(NodeId node, bool active) {
    if (NodeState* const state = state_of(*nodes_, node)) state->active = active;
}

bool NodeTree::hang(NodeId node, NodeId parent, Name socket) {
    Node* const found = nodes_->find(node);
    if (found == nullptr) return false;
    if (parent && parent != found->parent && nodes_->is_above(node, parent)) [[unlikely]] {
        detail::refuse(ErrorCode::cycle, "NodeTree: that parent would make the node its own ancestor");
        return false;
    }
    if (!socket.empty() || found->has_details != 0) nodes_->details(node).socket = socket;
    nodes_->set_parent(*found, parent);
    if (found->state == nullptr) return true;
    found->state->parked = false;
    found->state->shares_flags = shares_flags_ && !parent;
    return true;
}

void NodeTree::set_parent(NodeId node, NodeId parent, Name socket) { hang(node, parent, socket); }

void NodeTree::park(NodeId node, NodeId pool_node) {
    if (!hang(node, pool_node, {})) return;
    NodeState& state = *state_of(*nodes_, node);
    state.parked = true;
    state.shares_flags = shares_flags_;
}

void NodeTree::place(NodeId node, const Transform& local) {
    if (NodeState* const state = state_of(*nodes_, node)) state->local = local;
}

Transform NodeTree::local_transform(NodeId node) const {
    const Node* const found = nodes_->find(node);
    return found != nullptr && found->state != nullptr ? found->state->local : Transform();
}

EBB_FLATTEN Transform NodeTree::world_transform(NodeId node) const {
    const Node* at = nodes_->find(node);
    if (at == nullptr) return {};
    Transform world = at->state != nullptr ? at->state->local : Transform();
    while (const Node* const above = nodes_->find(parent_in_tree(*at))) {
        if (at->has_details != 0) [[unlikely]] {
            const Transform* const socket = find_socket(*nodes_, at->parent, nodes_->find_details(node)->socket);
            if (socket != nullptr) world = *socket * world;
        }
        if (above->state != nullptr) world = above->state->local * world;
        node = std::exchange(at, above)->parent;
    }
    return world;
}

void NodeTree::share_state(NodeId node, NodeState& shared) {
    Node* const found = nodes_->find(node);
    if (found == nullptr) return;
    if (found->state != nullptr) shared = *found->state;
    shared.shares_transform = true;
    shared.shares_flags = shares_flags_ && (shared.parked || !found->parent);
    found->state = &shared;
}

void NodeTree::define_socket(NodeId node, Name socket, const Transform& local) {
    if (contains(node)) nodes_->details(node).sockets.define(socket, local);
}

bool NodeTree::has_socket(NodeId node, Name socket) const { return find_socket(*nodes_, node, socket) != nullptr; }

Transform NodeTree::socket_transform(NodeId node, Name socket) const {
    const Transform* const found = find_socket(*nodes_, node, socket);
    return found != nullptr ? *found : Transform();
}

void NodeTree::snapshot(NodeId node) {
    if (NodeDetails* const details = nodes_->find_details(node)) details->sockets.remember();
}

void NodeTree::restore(NodeId node) {
    if (NodeDetails* const details = nodes_->find_details(node)) details->sockets.restore();
}

bool NodeTree::contains(NodeId node) const noexcept { return nodes_->find(node) != nullptr; }

bool NodeTree::active(NodeId node) const noexcept {
    const Node* const found = nodes_->find(node);
    return found != nullptr && found->state != nullptr && found->state->active;
}

NodeId NodeTree::parent(NodeId node) const noexcept {
    const Node* const found = nodes_->find(node);
    return found != nullptr && contains(parent_in_tree(*found)) ? found->parent : NodeId();
}

Name NodeTree::name(NodeId node) const noexcept { return contains(node) ? nodes_->find(node)->name : Name(); }

std::vector<NodeId> NodeTree::children(NodeId node) const {
    std::vector<NodeId> ids = nodes_->all();
    std::erase_if(ids, [&](NodeId each) { return parent(each) != node; });
    return ids;
}

std::size_t NodeTree::size() const noexcept { return nodes_->size(); }

}  // namespace ebb
