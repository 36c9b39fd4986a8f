#include <ebb/node_tree.hpp>

#include <algorithm>

namespace ebb {
namespace {

std::uint32_t index_of(NodeId node) { return static_cast<std::uint32_t>(node.value); }

NodeId make_id(std::size_t index, std::uint32_t generation) { return {std::uint64_t{generation} << 32U | index}; }

}  // namespace

const NodeTree::Node* NodeTree::find(NodeId node) const noexcept {
    if (index_of(node) >= nodes_.size()) return nullptr;
    const Node& found = nodes_[index_of(node)];
    return found.generation == (node.value >> 32U | 1U) && node ? &found : nullptr;
}

NodeId NodeTree::create(Name name) {
    if (free_.empty()) {
        free_.push_back(static_cast<std::uint32_t>(nodes_.size()));
        nodes_.emplace_back();
    }
    const std::uint32_t index = free_.back();
    free_.pop_back();
    nodes_[index] = {.generation = nodes_[index].generation + 1, .name = name};
    return make_id(index, nodes_[index].generation);
}

NodeTree::Details& NodeTree::details(NodeId node) {
    find(node)->has_details = true;
    return details_[node.value];
}

Result<NodeId> NodeTree::instantiate(const InstanceInfo& info) { return create(info.asset.name()); }

NodeId NodeTree::create_pool_node(Name pool) { return create(pool); }

void NodeTree::destroy(NodeId node) {
    Node* const found = find(node);
    if (found == nullptr) return;
    if (found->has_details) details_.erase(node.value);
    ++found->generation;
    free_.push_back(index_of(node));
}

void NodeTree::kill(NodeId node) {
    destroy(node);
    node_destroyed(node);
}

NodeState* NodeTree::state(NodeId node) {
    Node* const found = find(node);
    if (found == nullptr) return nullptr;
    if (found->state == nullptr) found->state = &details(node).state;
    return found->state;
}

NodeId NodeTree::parent_of(const Node& node) noexcept {
    // A node that Ebb has taken out by its flag still remembers its pool's node.
    return node.state != nullptr && node.state->shares_flags && !node.state->parked ? NodeId() : node.parent;
}

void NodeTree::set_active(NodeId node, bool active) {
    if (NodeState* const found = state(node)) found->active = active;
}

void NodeTree::set_parent(NodeId node, NodeId parent, Name socket) {
    Node* const found = find(node);
    if (found == nullptr) return;
    found->parent = parent;
    found->socket = socket;
    if (found->state != nullptr) found->state->shares_flags = found->state->parked = false;
}

void NodeTree::park(NodeId node, NodeId pool_node) {
    NodeTree::set_parent(node, pool_node, {});
    if (NodeState* const found = state(node)) {
        found->parked = true;
        found->shares_flags = shares_flags_;
    }
}

void NodeTree::place(NodeId node, const Transform& local) {
    if (NodeState* const found = state(node)) found->local = local;
}

Transform NodeTree::local_transform(NodeId node) const {
    const Node* const found = find(node);
    return found != nullptr && found->state != nullptr ? found->state->local : Transform();
}

Transform NodeTree::world_transform(NodeId node) const {
    Transform world = NodeTree::local_transform(node);
    for (const Node* at = find(node); at != nullptr;) {
        const Node* const above = find(parent_of(*at));
        if (above == nullptr) break;
        if (const Transform* const socket = find_socket(at->parent, at->socket)) world = *socket * world;
        if (above->state != nullptr) world = above->state->local * world;
        at = above;
    }
    return world;
}

void NodeTree::share_state(NodeId node, NodeState& shared) {
    Node* const found = find(node);
    if (found == nullptr) return;
    if (found->state != nullptr) shared = *found->state;
    shared.shares_transform = true;
    found->state = &shared;
}

const Transform* NodeTree::find_socket(NodeId node, Name socket) const {
    const auto found = socket.empty() ? details_.end() : details_.find(node.value);
    if (found == details_.end()) return nullptr;
    const Sockets& sockets = found->second.sockets;
    const auto named = std::ranges::find(sockets, socket, &Sockets::value_type::first);
    return named != sockets.end() ? &named->second : nullptr;
}

void NodeTree::define_socket(NodeId node, Name socket, const Transform& local) {
    if (!contains(node)) return;
    Sockets& sockets = details(node).sockets;
    std::erase_if(sockets, [&](const auto& each) { return each.first == socket; });
    sockets.emplace_back(socket, local);
}

bool NodeTree::has_socket(NodeId node, Name socket) const { return find_socket(node, socket) != nullptr; }

void NodeTree::snapshot(NodeId node) {
    if (const auto found = details_.find(node.value); found != details_.end())
        found->second.remembered = found->second.sockets;
}

void NodeTree::restore(NodeId node) {
    if (const auto found = details_.find(node.value); found != details_.end())
        found->second.sockets = found->second.remembered;
}

bool NodeTree::active(NodeId node) const noexcept {
    return contains(node) && find(node)->state != nullptr && find(node)->state->active;
}

NodeId NodeTree::parent(NodeId node) const noexcept {
    return contains(node) && contains(parent_of(*find(node))) ? find(node)->parent : NodeId();
}

Name NodeTree::name(NodeId node) const noexcept { return contains(node) ? find(node)->name : Name(); }

std::vector<NodeId> NodeTree::children(NodeId node) const {
    std::vector<NodeId> result;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        const NodeId each = make_id(index, nodes_[index].generation);
        if (contains(each) && parent(each) == node) result.push_back(each);
    }
    return result;
}

}  // namespace ebb
