#include "core/scope_state.hpp"

#include <algorithm>

namespace ebb::detail {

void ScopeState::add_request(std::uint64_t id, std::size_t assets_to_load) {
    requests_.insert(id);
    assets_total_ += assets_to_load;
}

void ScopeState::end_request(std::uint64_t id, const Result<AnyAsset>& outcome) {
    requests_.erase(id);
    ++ended_;
    if (!outcome) {
        if (outcome.error().code() != ErrorCode::cancelled) ++failed_;
    } else if (open) {
        held_.try_emplace(AssetAccess::object(*outcome)->name().id(), *outcome);
    }
}

void ScopeState::add_leftover(ObjectId object) {
    if (!object) return;
    const auto [at, added] = leftover_at_.try_emplace(LayerPool::find(object), leftovers_.size());
    if (added) leftovers_.emplace_back();
    leftovers_[at->second] = object;
}

void ScopeState::let_go(std::vector<ObjectId>& unused) {
    unused.insert(unused.end(), leftovers_.begin(), leftovers_.end());
    for (const auto& [key, asset] : held_) unused.push_back(asset.id());
    std::exchange(held_, {}).clear();
}

Progress ScopeState::progress(std::size_t waiting) noexcept {
    // A request that joins loads in flight starts none, so the total learns of them only here.
    assets_total_ = std::max(assets_total_, assets_done_ + waiting);
    assets_done_ = assets_total_ - waiting;
    return {.done = ended_ + assets_done_, .total = ended_ + requests_.size() + assets_total_, .failed = failed_};
}

}  // namespace ebb::detail
