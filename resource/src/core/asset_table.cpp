#include <ebb/detail/asset_table.hpp>

namespace ebb::detail {

void AssetTable::insert(Name key, Slot& asset) {
    const Place at(key);
    if (at.branch >= branches_.size()) branches_.resize(at.branch + 1);
    std::unique_ptr<Branch>& branch = branches_[at.branch];
    if (!branch || !branch->items[at.leaf]) {
        auto leaf = std::make_unique<Leaf>();
        if (!branch) branch = std::make_unique<Branch>();
        branch->items[at.leaf] = std::move(leaf);
        ++branch->used;
    }
    Leaf& leaf = *branch->items[at.leaf];
    leaf.items[at.asset] = &asset;
    ++leaf.used;
}

void AssetTable::erase(Name key) noexcept {
    const Place at(key);
    std::unique_ptr<Branch>& branch = branches_[at.branch];
    std::unique_ptr<Leaf>& leaf = branch->items[at.leaf];
    leaf->items[at.asset] = nullptr;
    if (--leaf->used != 0) return;
    leaf.reset();
    if (--branch->used == 0) branch.reset();
}

}  // namespace ebb::detail
