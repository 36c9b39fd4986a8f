#include "core/staged_values.hpp"

namespace ebb::detail {
namespace {

void exchange_versions(StoredAsset& asset) noexcept {
    std::swap(asset.value, asset.other_value);
    std::swap(asset.version, asset.other_version);
}

bool is_hidden(const StoredAsset& asset) noexcept { return asset.staged && !asset.ChainHook<Revealed>::is_linked(); }

}  // namespace

void StagedValues::reveal(StoredAsset& asset) noexcept {
    if (!is_hidden(asset)) return;
    revealed_.push_back(asset);
    for (auto next = revealed_.iterator_to(asset); next != revealed_.end(); ++next) {
        exchange_versions(*next);
        for (const ObjectId id : next->payload->handles) {
            auto* const held = LayerPool::find<StoredAsset>(id);
            if (held != nullptr && is_hidden(*held)) revealed_.push_back(*held);
        }
    }
}

void StagedValues::stage(StoredAsset& asset) noexcept {
    if (asset.staged) return reveal(asset);
    asset.staged = true;
    asset.other_value = asset.value;
    asset.other_version = asset.version;
    staged_.push_back(asset);
    revealed_.push_back(asset);
}

void StagedValues::commit(Chain<StoredAsset, Staged>& committed) noexcept {
    for (StoredAsset& asset : staged_) {
        if (is_hidden(asset)) exchange_versions(asset);
        asset.staged = false;
    }
    revealed_.clear();
    committed.splice(committed.end(), staged_);
}

void StagedValues::hide() noexcept {
    revealed_.clear_and_dispose([](StoredAsset* asset) { exchange_versions(*asset); });
}

}  // namespace ebb::detail
