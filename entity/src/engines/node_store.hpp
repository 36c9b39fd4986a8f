#pragma once

#include <ebb/detail/id_map.hpp>
#include <ebb/detail/list.hpp>
#include <ebb/engine.hpp>

#include <array>
#include <optional>

#include "engines/sockets.hpp"

namespace ebb::detail {

/// It has no child list, so that parking an instance touches no sibling.
struct Node {
    /// In its entity, or else in its details.
    NodeState* state = nullptr;
    NodeId parent;
    /// The high half of its id. Zero while the place is free.
    std::uint32_t birth : 31 = 0;
    std::uint32_t has_details : 1 = 0;
    Name name;
};

/// What few nodes have.
struct NodeDetails final : IReference, IdMapHook<NodeDetails> {
    NodeState state;
    /// The parent's socket that it hangs from.
    Name socket;
    Sockets sockets;

    void clear() override {
        state = {};
        socket = {};
        sockets.clear();
    }
};

/// A NodeTree's nodes, in pages that go back when they are empty.
class NodeStore {
public:
    NodeStore() = default;
    NodeStore(const NodeStore&) = delete;
    NodeStore& operator=(const NodeStore&) = delete;
    ~NodeStore();

    NodeId create(Name name);
    /// Ignores a stale id.
    void destroy(NodeId id) noexcept;
    /// Null for a stale id.
    [[nodiscard]] Node* find(NodeId id) const noexcept {
        const auto index = static_cast<std::uint32_t>(id.value);
        Page* const page = index / page_size < pages_.size() ? pages_[index / page_size] : nullptr;
        if (page == nullptr) return nullptr;
        Node& node = page->nodes[index % page_size];
        return node.birth != 0 && node.birth == id.value >> 32U ? &node : nullptr;
    }
    /// Null if it has none, or is stale.
    [[nodiscard]] NodeDetails* find_details(NodeId id) const noexcept { return details_.find(id.value); }
    /// Makes them if need be. The node exists.
    NodeDetails& details(NodeId id);

    /// Whether `node` is `other` or above it.
    [[nodiscard]] bool is_above(NodeId node, NodeId other);
    /// The node exists.
    void set_parent(Node& node, NodeId parent) {
        if (child_counts_) [[unlikely]]
            count_move(node.parent, parent);
        node.parent = parent;
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::vector<NodeId> all() const;

private:
    static constexpr std::uint32_t page_size = 256;

    struct Page final : IReference, Hook<Page> {
        std::array<Node, page_size> nodes;
        std::uint32_t number = 0;
        std::uint32_t used = 0;
        /// Free places form a list, through `Node::parent`.
        std::uint32_t first_free = 0;

        void clear() override {}
    };

    using ChildCounts = std::unordered_map<NodeId, std::size_t>;

    void add_page();
    void count_children();
    void count_move(NodeId from, NodeId to);

    /// Null where one has gone back.
    std::vector<Page*> pages_;
    std::vector<std::uint32_t> free_numbers_;
    List<Page> with_room_;
    IdMap<NodeDetails> details_;
    /// Of the nodes that have any. Only a tree that has been deep keeps them, so that a leaf need not search it.
    std::optional<ChildCounts> child_counts_;
    std::size_t size_ = 0;
    std::uint32_t births_ = 0;
};

}  // namespace ebb::detail
