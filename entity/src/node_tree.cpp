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

void NodeTree::set_active(NodeId node, bool active) {
    if (Node* const found = find(node)) found->active = active;
}

void NodeTree::set_parent(NodeId node, NodeId parent, Name socket) {
    if (Node* const found = find(node)) {
        found->parent = parent;
        found->socket = socket;
    }
}

void NodeTree::park(NodeId node, NodeId pool_node) { NodeTree::set_parent(node, pool_node, {}); }

void NodeTree::place(NodeId node, const Transform& local) {
    Node* const found = find(node);
    if (found == nullptr) return;
    if (found->local == nullptr) found->local = &details(node).local;
    *found->local = local;
}

Transform NodeTree::local_transform(NodeId node) const {
    const Node* const found = find(node);
    return found != nullptr && found->local != nullptr ? *found->local : Transform();
}

Transform NodeTree::world_transform(NodeId node) const {
    Transform world = NodeTree::local_transform(node);
    for (const Node* at = find(node); at != nullptr;) {
        const Node* const above = find(at->parent);
        if (above == nullptr) break;
        if (const Transform* const socket = find_socket(at->parent, at->socket)) world = *socket * world;
        if (above->local != nullptr) world = *above->local * world;
        at = above;
    }
    return world;
}

bool NodeTree::share_transform(NodeId node, Transform& storage) {
    Node* const found = find(node);
    if (found == nullptr) return false;
    storage = NodeTree::local_transform(node);
    found->local = &storage;
    return true;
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

bool NodeTree::active(NodeId node) const noexcept { return contains(node) && find(node)->active; }

NodeId NodeTree::parent(NodeId node) const noexcept {
    return contains(node) && contains(find(node)->parent) ? find(node)->parent : NodeId();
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
