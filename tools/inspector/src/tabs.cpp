#include "tabs.hpp"

#include <ebb/detail/report_text.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/resource_manager.hpp>

#include <fmt/core.h>
#include <imgui.h>

#include <algorithm>
#include <cmath>

#include "table.hpp"

namespace ebb::inspector {
namespace {

constexpr Column pool_columns[] = {
    {"Pool", Unit::text, "Right-click for more columns"},
    {"Active"},
    {"Idle"},
    {"Peak", Unit::count, "The most that were active at once"},
    {"Hits", Unit::share, "The share of requests that found an object"},
    {"Created"},
    {"Full", Unit::trouble, "Requests that found the pool full"},
    {"Lifetime", Unit::nanoseconds, "The mean time from spawn to unspawn", true},
    {"Peak total", Unit::count, "The most that it held, active and idle", true},
    {"Acquires", Unit::count, nullptr, true},
    {"Releases", Unit::count, nullptr, true},
    {"Misses", Unit::count, nullptr, true},
    {"Expansions", Unit::count, "Objects created for a request, not ahead of need", true},
    {"Destroyed", Unit::count, nullptr, true},
    {"Auto-recycled", Unit::count, "Entities that hid by themselves", true},
    {"Idle time", Unit::nanoseconds, "The mean wait for the next spawn", true},
    {"Acquire cost", Unit::nanoseconds, "Needs ObjectPoolManager::sample_costs", true},
    {"Release cost", Unit::nanoseconds, "Needs ObjectPoolManager::sample_costs", true},
    {"Bytes", Unit::bytes, nullptr, true}};

Row pool_row(const AnyPool& pool) {
    const PoolStats stats = pool.stats();
    const std::uint64_t requests = stats.hits + stats.misses;
    const double hit_share = requests == 0 ? -1 : static_cast<double>(stats.hits) / static_cast<double>(requests);
    return {pool.name().view(),
            stats.active,
            stats.idle,
            stats.peak_active,
            hit_share,
            stats.creations,
            stats.exhaustions,
            stats.mean_lifetime.count(),
            stats.peak_total,
            stats.acquires,
            stats.releases,
            stats.misses,
            stats.expansions,
            stats.destructions,
            stats.auto_recycles,
            stats.mean_idle_time.count(),
            stats.mean_acquire_cost.count(),
            stats.mean_release_cost.count(),
            stats.bytes};
}

/// What is left above the why-alive box.
float height_above_why() {
    const float left = ImGui::GetContentRegionAvail().y - Selection::why_height() - ImGui::GetStyle().ItemSpacing.y;
    return std::max(left, ImGui::GetFrameHeight());
}

void draw_objects(const View& view) {
    constexpr Column columns[] = {{"Object", Unit::text}, {"State", Unit::text}};
    const std::vector<ObjectId> ids = view.selection.pool().objects();
    std::vector<Row> rows;
    TableOptions options{.reveal = view.reveal};
    for (const ObjectId id : ids) {
        const ObjectBase& object = *object_of(id);
        if (id == view.selection.object()) options.selected = rows.size();
        std::string state = object.spawn_count() != 0 ? "active" : object.dependents() != 0 ? "needed" : "idle";
        if (object.locked()) state += ", locked";
        // Padded, so that the numbers sort as text.
        const std::string number = fmt::format("#{:0{}}", rows.size() + 1, std::to_string(ids.size()).size());
        rows.push_back({object.name().empty() ? number : object.name().string(), state});
    }
    if (const auto clicked = draw_table("objects", columns, rows, options)) view.selection.choose(ids[*clicked]);
}

void draw_chosen_pool(const View& view) {
    const AnyPool pool = view.selection.pool();
    ImGui::TextUnformatted(detail::as_one_line(pool.name().view()).c_str());
    const float height = height_above_why();
    if (ImGui::BeginChild("plot", {ImGui::GetContentRegionAvail().x * 0.6F, height})) view.history.plot(pool);
    ImGui::EndChild();
    ImGui::SameLine();
    if (ImGui::BeginChild("members", {0, height})) draw_objects(view);
    ImGui::EndChild();
    view.selection.draw_why(view.pools);
}

}  // namespace

void draw_pools(const View& view) {
    const std::vector<AnyPool> pools = view.pools.pools();
    if (pools.empty()) return ImGui::TextDisabled("There are no pools.");
    if (!view.selection.pool()) {
        view.selection.choose(*std::ranges::max_element(pools, {}, &AnyPool::size));
    }
    std::vector<Row> rows;
    TableOptions options{
        .height = std::floor(height_above_why() * 0.52F), .sort_by = 3, .filter = view.filter, .reveal = view.reveal};
    for (const AnyPool& pool : pools) {
        if (pool.name() == view.selection.pool().name()) options.selected = rows.size();
        rows.push_back(pool_row(pool));
    }
    if (const auto clicked = draw_table("pools", pool_columns, rows, options)) view.selection.choose(pools[*clicked]);
    draw_chosen_pool(view);
}

void draw_assets(const View& view) {
    constexpr Column columns[] = {{"Asset", Unit::text},
                                  {"Bundle", Unit::text},
                                  {"Type", Unit::text},
                                  {"Size", Unit::bytes},
                                  {"Spawns", Unit::count, "Handles, scopes and instances that hold it"},
                                  {"Version", Unit::count, "Rises with each hot reload"}};
    const auto* const resources = view.host.find<ResourceManager>();
    const std::vector<AssetStatus> assets = resources != nullptr ? resources->assets() : std::vector<AssetStatus>();
    if (assets.empty()) return ImGui::TextDisabled("No assets are loaded.");
    std::vector<Row> rows;
    TableOptions options{.height = height_above_why(), .filter = view.filter};
    for (const AssetStatus& asset : assets) {
        if (asset.object == view.selection.object()) options.selected = rows.size();
        rows.push_back({asset.name.view(), asset.bundle.view(), asset.type, asset.bytes,
                        object_of(asset.object)->spawn_count(), asset.version});
    }
    if (const auto clicked = draw_table("assets", columns, rows, options))
        view.selection.choose(assets[*clicked].object);
    view.selection.draw_why(view.pools);
}

void draw_loads(const View& view) {
    constexpr Column columns[] = {{"Asset", Unit::text},
                                  {"Stage", Unit::text},
                                  {"Priority"},
                                  {"Requests", Unit::count, "For this asset itself, not for one that needs it"}};
    std::vector<Row> rows;
    for (const Snapshot::LoadRow& load : take_snapshot(view.host).loads) {
        rows.push_back({load.name, load.stage, load.priority, load.requests});
    }
    if (rows.empty()) return ImGui::TextDisabled("No loads are in flight.");
    draw_table("loads", columns, rows, {.sort_by = 2, .filter = view.filter});
}

void draw_references(const View& view) {
    constexpr Column columns[] = {{"Type", Unit::text}, {"In use"},  {"Idle"},
                                  {"Acquired"},         {"Created"}, {"Memory", Unit::bytes}};
    std::vector<Row> rows;
    for (const ReferenceStats& type : ReferencePool::all_stats()) {
        rows.push_back({type.type, type.in_use, type.idle, type.acquired, type.created, type.bytes});
    }
    draw_table("references", columns, rows, {.sort_by = 5, .filter = view.filter});
}

}  // namespace ebb::inspector
