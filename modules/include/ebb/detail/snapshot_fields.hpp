#pragma once

#include <ebb/snapshot.hpp>

#include <concepts>

/// The names of a snapshot's tables and columns, for all that write or read it.
namespace ebb::detail {

inline constexpr std::string_view snapshot_format = "ebb-snapshot";

template <class T, class Row>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Row>;

void for_each_table(MaybeConst<Snapshot> auto& snapshot, auto visit) {
    visit("references", snapshot.references);
    visit("pools", snapshot.pools);
    visit("assets", snapshot.assets);
    visit("bundles", snapshot.bundles);
    visit("loads", snapshot.loads);
    visit("entities", snapshot.entities);
}

void for_each_field(MaybeConst<Snapshot> auto& snapshot, auto visit) {
    visit("time_ns", snapshot.time);
    visit("frame", snapshot.frame);
}

void for_each_field(MaybeConst<Snapshot::ReferenceRow> auto& row, auto visit) {
    visit("name", row.name);
    visit("object_size", row.object_size);
    visit("idle", row.idle);
    visit("in_use", row.in_use);
    visit("acquired", row.acquired);
    visit("released", row.released);
    visit("created", row.created);
    visit("destroyed", row.destroyed);
    visit("bytes", row.bytes);
}

void for_each_field(MaybeConst<Snapshot::PoolRow> auto& row, auto visit) {
    visit("name", row.name);
    visit("holds", row.holds);
    visit("capacity", row.capacity);
    visit("total", row.stats.total);
    visit("active", row.stats.active);
    visit("idle", row.stats.idle);
    visit("bytes", row.stats.bytes);
    visit("acquires", row.stats.acquires);
    visit("releases", row.stats.releases);
    visit("hits", row.stats.hits);
    visit("misses", row.stats.misses);
    visit("peak_active", row.stats.peak_active);
    visit("peak_total", row.stats.peak_total);
    visit("creations", row.stats.creations);
    visit("destructions", row.stats.destructions);
    visit("expansions", row.stats.expansions);
    visit("exhaustions", row.stats.exhaustions);
    visit("auto_recycles", row.stats.auto_recycles);
    visit("mean_lifetime_ns", row.stats.mean_lifetime);
    visit("mean_idle_time_ns", row.stats.mean_idle_time);
    visit("mean_acquire_cost_ns", row.stats.mean_acquire_cost);
    visit("mean_release_cost_ns", row.stats.mean_release_cost);
}

void for_each_field(MaybeConst<Snapshot::AssetRow> auto& row, auto visit) {
    visit("name", row.name);
    visit("bundle", row.bundle);
    visit("type", row.type);
    visit("bytes", row.bytes);
    visit("version", row.version);
    visit("spawns", row.spawns);
    visit("dependents", row.dependents);
}

void for_each_field(MaybeConst<Snapshot::BundleRow> auto& row, auto visit) {
    visit("name", row.name);
    visit("assets", row.assets);
    visit("bytes", row.bytes);
    visit("dependents", row.dependents);
}

void for_each_field(MaybeConst<Snapshot::LoadRow> auto& row, auto visit) {
    visit("name", row.name);
    visit("stage", row.stage);
    visit("priority", row.priority);
    visit("requests", row.requests);
}

void for_each_field(MaybeConst<Snapshot::EntityRow> auto& row, auto visit) {
    visit("name", row.name);
    visit("group", row.group);
    visit("asset", row.asset);
    visit("type", row.type);
    visit("shown", row.shown);
    visit("loading", row.loading);
    visit("scoped", row.scoped);
    visit("rule_profile", row.rule_profile);
    visit("rule_mount", row.rule_mount);
    visit("rule_phase", row.rule_phase);
    visit("rule_prewarm", row.rule_prewarm);
    visit("group_limit", row.group_limit);
    visit("profile", row.profile);
}

}  // namespace ebb::detail
