#include "core/scope_state.hpp"

namespace ebb::detail {

void ScopeState::add_request(Request& request) noexcept {
    requests.push_back(request);
    ++pending_;
}

void ScopeState::end_request(Request& request, const Result<AnyAsset>& outcome) {
    if (outcome && open) held_.try_emplace(static_cast<StoredAsset*>(AssetAccess::object(*outcome))->serial, *outcome);
    if (!outcome && outcome.error().code() != ErrorCode::cancelled) ++failed_;
    ++ended_;
    if (request.blocking) return;
    leave<InScope>(request);
    --pending_;
    if (!meter) {
        ended_ += request.assets_loaded;
    } else if (pending_ == 0) {
        // What is left goes on for others' sake.
        ended_ += meter->done + meter->waiting.size();
        meter.reset();
    }
}

void ScopeState::add_leftover(ObjectId object) noexcept {
    if (!object) return;
    // Otherwise it expires as usual.
    if_memory_allows([&] {
        if (leftovers_.size() == leftovers_.capacity()) leftovers_.reserve(2 * leftovers_.size() + 1);
        const auto [at, added] = leftover_at_.try_emplace(LayerPool::find(object), leftovers_.size());
        if (added) leftovers_.emplace_back();
        leftovers_[at->second] = object;
    });
}

void ScopeState::let_go(std::vector<ObjectId>& unused) noexcept {
    if_memory_allows([&] {
        unused.insert(unused.end(), leftovers_.begin(), leftovers_.end());
        for (const auto& [serial, asset] : held_) unused.push_back(asset.id());
    });
    leftovers_.clear();
    leftover_at_.clear();
    std::exchange(held_, {}).clear();
}

Progress ScopeState::progress(const Progress& others) noexcept {
    Progress progress{others.done + ended_, others.total + ended_ + pending_, others.failed + failed_};
    if (meter) {
        progress.done += meter->done;
        progress.total += meter->done + meter->waiting.size();
        // A bar that began before the total is known would fall back.
        if (!begun_ && !meter->unplanned.empty()) return {.total = progress.total};
    }
    begun_ = progress.done != 0;
    return progress;
}

}  // namespace ebb::detail
