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
    const StagedValues::Curtain curtain(loading_.store.staged);
    for (bool first = true; reload_ || !watch_.outdated.empty(); first = false) {
        if (!first && budget.exhausted()) return;
        if (!reload_) begin_reload(*watch_.outdated.begin());
        driver_.complete(reload_->request, budget);
        if (!reload_->request.outcome) return;
        if (!*reload_->request.outcome) budget.spend();
        conclude_reload();
    }
    commit(budget);
}

void HotReload::begin_reload(StoredAsset& asset) {
    if (earlier_.size() == earlier_.capacity()) earlier_.reserve(2 * earlier_.size() + 1);
    Request& request = reload_.emplace(asset).request;
    request.name = asset.path;
    request.blocking = true;
    request.culprits = &reload_->culprits;
    Finally undo([this] { reload_.reset(); });
    start_reload(loading_, request, asset);
    undo.dismiss();
    leave<ToReload>(asset);
}

void HotReload::conclude_reload() {
    Request& request = reload_->request;
    if (*request.outcome) {
        mark_users(reload_->asset);
        earlier_.push_back(request.earlier->id());
    } else {
        keep_value(reload_->asset, request.outcome->error(), reload_->culprits);
    }
    reload_.reset();
}

void HotReload::stop() noexcept {
    if (reload_) loading_.graph.withdraw(reload_->request);
    reload_.reset();
    // An `unload` may follow a handle, which must not lead to a version that has gone already.
    Chain<StoredAsset, Staged> committed;
    loading_.store.staged.commit(committed);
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
    const bool passing = asset.retry = is_passing(error.code());
    loading_.store.renew_turn(asset);
    loading_.store.sweep_later(asset);
    if (std::exchange(asset.reported, passing) && passing) return;
    const std::string own_name = fmt::format("{}: ", asset.path.view());
    const std::string_view why = error.message().substr(error.message().starts_with(own_name) ? own_name.size() : 0);
    report(Severity::error, error.code(), fmt::format("{} keeps its last good value: {}", asset.path.view(), why));
}

void HotReload::commit(BudgetMeter& budget) {
    in_batch_ = false;
    const std::vector<ObjectId> earlier = std::exchange(earlier_, {});
    Chain<StoredAsset, Staged> committed;
    for (loading_.store.staged.commit(committed); !committed.empty();) {
        const AssetReloaded event{committed.front().path, committed.front().version};
        committed.pop_front();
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
