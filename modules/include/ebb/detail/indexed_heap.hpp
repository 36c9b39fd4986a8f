#pragma once

#include <ebb/detail/paged_vector.hpp>

#include <algorithm>
#include <cstdint>

namespace ebb::detail {

inline constexpr std::uint32_t not_in_heap = ~std::uint32_t{0};

/// A min-heap whose items know their position, so that any can be moved or removed in O(log n) without allocating.
/// (Boost.Heap's mutable heaps allocate a node per item.)
template <class Key, class Item, std::uint32_t Item::*position>
class IndexedHeap {
public:
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] Item& top() const noexcept { return *nodes_[0].item; }
    [[nodiscard]] const Key& top_key() const noexcept { return nodes_[0].key; }
    [[nodiscard]] const Key& key_of(const Item& item) const noexcept { return nodes_[item.*position].key; }
    [[nodiscard]] static bool contains(const Item& item) noexcept { return item.*position != not_in_heap; }

    /// Keeps room for `count` items, so that `set` cannot fail up to that many. A lower count cannot fail either.
    void reserve(std::size_t count) {
        while (nodes_.size() < count) nodes_.push_back({});
        while (nodes_.size() > std::max<std::size_t>(count, size_)) nodes_.pop_back();
        reserved_ = static_cast<std::uint32_t>(count);
    }
    [[nodiscard]] std::size_t reserved() const noexcept { return reserved_; }

    /// Inserts the item, or moves it to a new key.
    void set(Item& item, const Key& key) {
        if (!contains(item)) {
            if (size_ == nodes_.size()) nodes_.push_back({});
            item.*position = size_++;
        }
        settle(item.*position, {key, &item});
    }

    /// Does nothing if the item is not here.
    void erase(Item& item) noexcept {
        if (!contains(item)) return;
        const std::size_t hole = item.*position;
        item.*position = not_in_heap;
        const Node last = nodes_[--size_];
        if (nodes_.size() > reserved_) nodes_.pop_back();
        if (hole < size_) settle(hole, last);
    }

    Item& pop() noexcept {
        Item& first = top();
        erase(first);
        return first;
    }

private:
    struct Node {
        Key key;
        Item* item;
    };

    void put(std::size_t at, const Node& node) noexcept {
        nodes_[at] = node;
        node.item->*position = static_cast<std::uint32_t>(at);
    }

    void settle(std::size_t hole, const Node node) noexcept {
        while (hole != 0 && node.key < nodes_[(hole - 1) / 2].key) {
            put(hole, nodes_[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        for (std::size_t child = 2 * hole + 1; child < size_; child = 2 * hole + 1) {
            if (child + 1 < size_ && nodes_[child + 1].key < nodes_[child].key) ++child;
            if (!(nodes_[child].key < node.key)) break;
            put(hole, nodes_[child]);
            hole = child;
        }
        put(hole, node);
    }

    PagedVector<Node> nodes_;
    std::uint32_t size_ = 0;
    std::uint32_t reserved_ = 0;
};

}  // namespace ebb::detail
