#pragma once

#include <ebb/detail/config.hpp>
#include <ebb/detail/slot.hpp>
#include <ebb/name.hpp>

#include <array>
#include <memory>
#include <vector>

namespace ebb::detail {

/// Finds an asset's slot by its key, in a tree of three levels over the key's id. A hash table's collisions would cost
/// a hit much of its time, in mispredicted branches; one array would grow with all the names of the process.
class AssetTable {
public:
    /// Null if absent.
    [[nodiscard]] EBB_INLINE Slot* find(Name key) const noexcept {
        const Place at(key);
        if (at.branch >= branches_.size() || !branches_[at.branch]) return nullptr;
        const Leaf* const leaf = branches_[at.branch]->items[at.leaf].get();
        return leaf != nullptr ? leaf->items[at.asset] : nullptr;
    }
    /// The key must be absent. If it throws, nothing has changed.
    void insert(Name key, Slot& asset);
    /// The key must be present.
    void erase(Name key) noexcept;

private:
    static constexpr std::size_t leaf_size = 32;
    static constexpr std::size_t branch_size = 128;

    template <class Item, std::size_t size>
    struct Node {
        std::array<Item, size> items{};
        std::size_t used = 0;
    };
    using Leaf = Node<Slot*, leaf_size>;
    using Branch = Node<std::unique_ptr<Leaf>, branch_size>;

    struct Place {
        EBB_INLINE explicit Place(Name key) noexcept
            : branch(key.id() / leaf_size / branch_size),
              leaf(key.id() / leaf_size % branch_size),
              asset(key.id() % leaf_size) {}

        std::size_t branch;
        std::size_t leaf;
        std::size_t asset;
    };

    std::vector<std::unique_ptr<Branch>> branches_;
};

}  // namespace ebb::detail
