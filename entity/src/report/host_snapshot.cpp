#include <ebb/detail/files.hpp>
#include <ebb/detail/report_text.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/host_snapshot.hpp>

#include <algorithm>

#include "report/settings.hpp"

namespace ebb {
namespace {

const char* stage_name(LoadStatus::Stage stage) {
    switch (stage) {
        case LoadStatus::Stage::queued:
            return "queued";
        case LoadStatus::Stage::reading:
            return "reading";
        case LoadStatus::Stage::waiting_for_dependencies:
            return "waiting_for_dependencies";
        case LoadStatus::Stage::ready:
            break;
    }
    return "ready";
}

void add_resources(const ResourceManager& resources, Snapshot& snapshot) {
    std::map<std::string_view, Snapshot::BundleRow> bundles;
    for (const ObjectId id : resources.bundle_pool().objects()) {
        const ObjectBase& bundle = *detail::LayerPool::find(id);
        Snapshot::BundleRow& row = bundles[bundle.name().view()];
        row.name = bundle.name().string();
        row.dependents += bundle.dependents();
    }
    for (const AssetStatus& asset : resources.assets()) {
        const ObjectBase& object = *detail::LayerPool::find(asset.object);
        snapshot.assets.push_back({asset.name.string(), asset.bundle.string(), std::string(asset.type), asset.bytes,
                                   asset.version, object.spawn_count(), object.dependents()});
        if (const auto bundle = bundles.find(asset.bundle.view()); bundle != bundles.end()) {
            ++bundle->second.assets;
            bundle->second.bytes += asset.bytes;
        }
    }
    for (auto& [name, row] : bundles) snapshot.bundles.push_back(std::move(row));
    for (const LoadStatus& load : resources.loads()) {
        snapshot.loads.push_back({load.name.string(), stage_name(load.stage), load.priority, load.requests});
    }
}

void add_entities(const EntityManager& entities, Snapshot& snapshot) {
    for (const EntityPoolStatus& pool : entities.pools()) {
        snapshot.entities.push_back({.name = pool.pool.name().string(),
                                     .group = pool.group.string(),
                                     .asset = pool.asset.string(),
                                     .type = std::string(pool.type),
                                     .shown = pool.shown,
                                     .loading = pool.loading,
                                     .scoped = pool.scoped,
                                     .rule_profile = pool.rule_profile,
                                     .rule_mount = pool.rule_mount,
                                     .rule_phase = std::string(detail::spell(pool.rule_phase)),
                                     .rule_prewarm = pool.rule_prewarm,
                                     .profile = detail::settings_of(pool.profile)});
        if (pool.group_limit != unlimited) snapshot.entities.back().group_limit = pool.group_limit;
        if (pool.pool) continue;
        // Advice needs the counts of earlier levels too.
        snapshot.pools.push_back({.name = pool.pool.name().string(), .holds = "instance", .stats = pool.pool.stats()});
        if (pool.pool.options().capacity != unlimited) snapshot.pools.back().capacity = pool.pool.options().capacity;
    }
}

}  // namespace

Snapshot take_snapshot(Host& host) {
    const auto* const pools = host.find<ObjectPoolManager>();
    Snapshot snapshot = pools != nullptr ? take_snapshot(*pools) : take_snapshot(ObjectPoolManager());
    snapshot.time = host.real_time();
    snapshot.frame = host.frame();
    // There are no pools after shutdown, or on another thread, which has been reported.
    if (snapshot.pools.empty()) return snapshot;
    if (const auto* const resources = host.find<ResourceManager>()) add_resources(*resources, snapshot);
    if (const auto* const entities = host.find<EntityManager>()) add_entities(*entities, snapshot);
    return snapshot;
}

Result<> save_snapshot(const Snapshot& snapshot, const std::filesystem::path& path) {
    const std::string ending = detail::fold_case(detail::to_utf8(path.extension()));
    if (ending == ".csv") return detail::replace_file(path, to_csv(snapshot));
    return detail::replace_file(path, ending == ".txt" ? to_text(snapshot) : to_json(snapshot));
}

}  // namespace ebb
