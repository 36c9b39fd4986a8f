#include "core/hot_reload.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "core/load_planner.hpp"

namespace ebb::detail {
namespace {

/// Loaders may load each other's files, so one batch reloads an asset only this often for what its `finish` read.
constexpr std::uint32_t most_rereads = 8;

}  // namespace

void HotReload::set_interval(Duration now, Duration interval) noexcept {
    interval_ = interval;
    next_round_ = after(now, interval);
    loading_.failed.noting = interval != never;
    if (interval == never) loading_.failed.files.clear();
}

void HotReload::look(Duration now, BudgetMeter& budget, std::size_t budget_count) {
    if (in_batch_ || held_up()) return;
    if (!watch_.in_round()) {
        if (now < next_round_) return;
        next_round_ = after(now, interval_);
        watch_.begin_round();
    }
    watch_.look(budget, budget_count);
    for (const Name file : loading_.failed.changed) events_.post(AssetFileChanged{file});
    loading_.failed.changed.clear();
    if (watch_.in_round() || watch_.outdated.empty()) return;
    in_batch_ = true;
    ++batches_;
    resume(budget);
}

void HotReload::resume(BudgetMeter& budget) {
    if (!in_batch_ || held_up()) return;
    const StagedValues::Reveal reveal(loading_.staged);
    for (bool first = true;; first = false) {
        if (auto* const reloaded = LayerPool::find<StoredAsset>(unspread_)) mark_users(*reloaded);
        unspread_ = {};
        if (watch_.outdated.empty()) break;
        if (!first && budget.exhausted()) return;
        budget.spend();
        reload(*watch_.outdated.begin());
    }
    commit(budget);
}

void HotReload::reload(StoredAsset& asset) {
    if (earlier_.size() == earlier_.capacity()) earlier_.reserve(2 * earlier_.size() + 1);
    loading_.staged.stage(asset);
    leave<ToReload>(asset);
    const Pin pin(asset);
    std::vector<Sighting> culprits;
    Request request;
    request.name = asset.path;
    request.blocking = true;
    request.culprits = &culprits;
    const Finally conclude([&] {
        loading_.graph.withdraw(request);
        if (request.earlier != nullptr) {
            earlier_.push_back(request.earlier->id());
            unspread_ = asset.id();
        } else {
            asset.retry = !request.outcome || is_passing(request.outcome->error().code());
            loading_.store.sweep_later(asset);
        }
    });
    start_reload(loading_, request, asset);
    driver_.complete(request);
    if (!*request.outcome) keep_value(asset, request.outcome->error(), culprits);
}

void HotReload::mark_users(StoredAsset& asset) {
    for (ObjectBase* const object : LayerPool::users_of(asset)) {
        if (StoredAsset* const user = as_asset(*object)) watch_.mark(*user);
    }
    for (const FileRecord& record : loading_.store.records_like(asset.path.view())) {
        StoredAsset& reader = *record.asset;
        if (&record == &reader.file || reader.TreeHook<ToReload>::is_linked()) continue;
        if (std::exchange(reader.batch, batches_) != batches_) reader.rereads = 0;
        if (!reader.blockers.empty() || ++reader.rereads <= most_rereads) watch_.mark(reader);
    }
}

void HotReload::keep_value(StoredAsset& asset, const Error& error, std::span<const Sighting> culprits) {
    if (!culprits.empty()) {
        static_cast<Sighting&>(asset.file) = culprits.front();
        loading_.store.set_blockers(asset, culprits.subspan(1));
    }
    const bool passing = is_passing(error.code());
    if (std::exchange(asset.reported, passing) && passing) return;
    const std::string own_name = fmt::format("{}: ", asset.path.view());
    const std::string_view why = error.message().substr(error.message().starts_with(own_name) ? own_name.size() : 0);
    report(Severity::error, error.code(), fmt::format("{} keeps its last good value: {}", asset.path.view(), why));
}

void HotReload::commit(BudgetMeter& budget) {
    in_batch_ = false;
    const std::vector<ObjectId> earlier = std::exchange(earlier_, {});
    for (const StagedValues::Entry& before : loading_.staged.commit()) {
        const auto* const asset = LayerPool::find<StoredAsset>(before.asset);
        if (asset == nullptr || asset->version == before.version) continue;
        const AssetReloaded event{asset->path, asset->version};
        host_.call([&] { events_.post(event); });
        // By index, since a hook may add a module.
        for (std::size_t i = 0; i < listeners_.size(); ++i) {  // NOLINT(*-loop-convert)
            host_.call([&] { listeners_[i]->on_outdated(event.name); });
        }
    }
    if (earlier.empty()) return;
    // Only now, since what the listeners destroy was built from them.
    const LayerPool& pool = *loading_.store.earlier_versions();
    for (const ObjectId id : earlier) {
        if (ObjectBase* const version = LayerPool::find(id)) host_.call([&] { pool.offer_new(*version); });
    }
    for (; !budget.exhausted() && pool.evict_longest_idle(); budget.spend()) continue;
}

}  // namespace ebb::detail
