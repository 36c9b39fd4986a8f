#include "policy/asset_shedder.hpp"

#include <algorithm>

namespace ebb::detail {
namespace {

constexpr std::size_t looks_per_tick = 512;

constexpr auto goes_later = [](const auto& a, const auto& b) { return a.rank > b.rank; };

/// Whether an instance is known to keep the pool's asset, however many others go.
bool is_pinned(const InstancePool& pool) {
    const ObjectBase* const instance = LayerPool::find(pool.unshed);
    return instance != nullptr && (instance->locked() || instance->dependents() != 0);
}

ObjectId any_instance(const InstancePool& pool) {
    for (const Row* row = pool.chunks.first_row(); row != nullptr; row = row->next) {
        if (row->occupied != 0) return row->instances[std::countr_zero(row->occupied)].id();
    }
    return {};
}

}  // namespace

std::optional<AssetShedder::Candidate> AssetShedder::judge(Name name, BudgetMeter& budget) const {
    const AnyAsset* asset = nullptr;
    std::pair rank(std::numeric_limits<std::int32_t>::min(), Duration::zero());
    const bool free = users_.all_of(name, [&](const PoolRecord& record) {
        budget.spend();
        const InstancePool* const pool = record.open.get();
        if (pool == nullptr || !pool->editions.held()) return true;
        asset = &pool->editions.held();
        rank = {std::max(rank.first, pool->profile().priority), std::max(rank.second, pool->last_use())};
        return pool->reserved() == 0 && !pool->in_use() && !is_pinned(*pool);
    });
    if (!free || asset == nullptr || !users_.only_idle_hold(*asset)) return {};
    return Candidate{rank, name, asset->id()};
}

bool AssetShedder::survey(BudgetMeter& budget) {
    while (!budget.exhausted()) {
        if (surveyed_ = users_.name_after(surveyed_); surveyed_.empty()) return true;
        if (const std::optional<Candidate> found = judge(surveyed_, budget)) {
            candidates_.push_back(*found);
            std::ranges::push_heap(candidates_, goes_later);
        }
    }
    return false;
}

bool AssetShedder::unload(const Candidate& candidate, BudgetMeter& budget) {
    for (const auto& pool : users_.pools_of(candidate.name)) {
        for (; pool->objects.size() != 0; budget.spend()) {
            if (budget.exhausted()) return false;
            if (pool->objects.view().release_unused({.count = 1}) != 0) continue;
            pool->unshed = any_instance(*pool);
            return true;
        }
    }
    if (budget.exhausted()) return false;
    // At once, so that the excess shows what went with it.
    budget.spend();
    objects_.collect({&candidate.asset, 1});
    return true;
}

void AssetShedder::shed() {
    BudgetMeter looks({.count = looks_per_tick});
    if ((candidates_.empty() || !surveyed_.empty()) && !survey(looks)) return;
    looks = BudgetMeter({.count = looks_per_tick});
    BudgetMeter releases(host_.tick_budget);
    while (!candidates_.empty() && !looks.exhausted() && resources_.excess_bytes() != 0) {
        const Candidate first = candidates_.front();
        looks.spend();
        // One that has been used since the survey waits for the next.
        const std::optional<Candidate> now = judge(first.name, looks);
        if (now && now->rank <= first.rank && !unload(first, releases)) return;
        std::ranges::pop_heap(candidates_, goes_later);
        candidates_.pop_back();
    }
    if (candidates_.empty()) candidates_.shrink_to_fit();
}

}  // namespace ebb::detail
