#include "core/scope_table.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

namespace ebb::detail {
namespace {

constinit std::atomic<std::uint32_t> scope_ids{0};

}  // namespace

ScopeId ScopeTable::new_id() noexcept { return {++scope_ids}; }

RequestBook::ScopeOrError ScopeTable::find(ScopeId id, Name asset) const {
    if (!id) return nullptr;
    if (const auto found = scopes_.find(id.value); found != scopes_.end()) return found->second;
    return refuse(ErrorCode::closed, fmt::format("{}: its scope is closed, or is another host's", asset.view()));
}

Progress ScopeTable::progress(ScopeId id) {
    const auto found = scopes_.find(id.value);
    if (found == scopes_.end()) return {};
    ScopeState& scope = *found->second;
    if (!scope.meter && !scope.requests.empty()) {
        auto meter = std::make_shared<LoadMeter>();
        for (const Request& request : scope.requests) {
            meter->done += request.assets_loaded;
            if (request.task != nullptr) LoadGraph::count(*request.task, meter);
        }
        scope.meter = std::move(meter);
    }
    Progress others;
    for (const ScopeListener* const listener : listeners_) listener->add_progress(id, others);
    return scope.progress(others);
}

std::vector<Name> ScopeTable::holding(const ObjectBase& asset) const {
    std::vector<Name> names;
    for (auto scope = scopes_.begin(); scope != scopes_.end() && names.size() < asset.spawn_count(); ++scope) {
        if (scope->second->holds(static_cast<const StoredAsset&>(asset))) names.push_back(scope->second->name);
    }
    return names;
}

void ScopeTable::close(ScopeId id, bool gradually) noexcept {
    const auto node = scopes_.extract(id.value);
    if (node.empty()) return;
    ScopeState& scope = *node.mapped();
    scope.open = false;
    // Before any hook, so that one which asks why_alive meets no hold without an owner.
    std::vector<ObjectId> assets;
    scope.let_go(assets);
    std::vector<ObjectId> unused;
    // By index, since a hook may add a module.
    for (std::size_t i = 0; i < listeners_.size(); ++i) {  // NOLINT(*-loop-convert)
        host_.call([&] { listeners_[i]->on_close(id, unused); });
    }
    while (!scope.requests.empty()) host_.call([&] { requests_.cancel(scope.requests.front().id); });
    scope.let_go(assets);
    host_.call([&] {
        if (!requests_.planned_up_to(requests_.newest())) postpone(assets, unused);
        unused.insert(unused.end(), assets.begin(), assets.end());
        // One that only waits for a tick's budget would keep what it was made from until that expires.
        if (const std::optional<LayerPool>& earlier = store_.earlier_versions(); earlier && earlier->has_unused()) {
            const std::vector<ObjectId> versions = earlier->view().objects();
            unused.insert(unused.end(), versions.begin(), versions.end());
        }
        LayerPool::free_leftovers(pools_, unused, gradually);
    });
}

void ScopeTable::postpone(const std::vector<ObjectId>& assets, const std::vector<ObjectId>& others) {
    Postponed later{requests_.newest(), assets};
    for (const ObjectId id : others) {
        const ObjectBase* const object = LayerPool::find(id);
        const ObjectId held = object != nullptr ? LayerPool::held_by(*object) : ObjectId();
        if (held && (later.objects.empty() || later.objects.back() != held)) later.objects.push_back(held);
    }
    for (const ObjectId id : later.objects) {
        if (ObjectBase* const object = LayerPool::find(id)) later.pins.emplace_back(*object);
    }
    if (!later.pins.empty()) postponed_.push_back(std::move(later));
}

void ScopeTable::free_postponed(bool all) {
    while (!postponed_.empty() && (all || requests_.planned_up_to(postponed_.front().newest_request))) {
        const std::vector<ObjectId> objects = std::move(postponed_.front().objects);
        postponed_.pop_front();
        LayerPool::free_leftovers(pools_, objects, true);
    }
}

void ScopeTable::close_all() noexcept {
    while (!scopes_.empty()) close({scopes_.begin()->first}, true);
    postponed_.clear();
}

}  // namespace ebb::detail
