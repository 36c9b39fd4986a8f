#pragma once

#include <ebb/pool_options.hpp>

#include <map>
#include <string>
#include <vector>

namespace ebb {

class ObjectPoolManager;

/// What was alive at one moment, and how the pools had been used until then. A plain value, for any thread.
struct Snapshot {
    /// The version of the JSON that this build writes, and the newest that it reads.
    static constexpr std::uint64_t format_version = 1;

    /// One type of the process's ReferencePool; see ReferenceStats.
    struct ReferenceRow {
        std::string name;
        std::uint64_t object_size = 0;
        std::uint64_t idle = 0;
        std::uint64_t in_use = 0;
        std::uint64_t acquired = 0;
        std::uint64_t released = 0;
        std::uint64_t created = 0;
        std::uint64_t destroyed = 0;
        std::uint64_t bytes = 0;
    };

    struct PoolRow {
        std::string name;
        /// `object`, `asset`, `bundle` or `instance`.
        std::string holds;
        /// Unset if it is unlimited.
        std::optional<std::uint64_t> capacity;
        PoolStats stats;
    };

    struct AssetRow {
        std::string name;
        std::string bundle;
        std::string type;
        std::uint64_t bytes = 0;
        std::uint64_t version = 0;
        /// Handles, scopes and instances.
        std::uint64_t spawns = 0;
        std::uint64_t dependents = 0;
    };

    struct BundleRow {
        std::string name;
        /// Its loaded assets, and their size.
        std::uint64_t assets = 0;
        std::uint64_t bytes = 0;
        std::uint64_t dependents = 0;
    };

    struct LoadRow {
        std::string name;
        /// The spelling of a `LoadStatus::Stage`.
        std::string stage;
        std::int32_t priority = 0;
        std::uint64_t requests = 0;
    };

    /// A profile's settings by name, each spelled as in a profile file but without quotes.
    using Settings = std::map<std::string, std::string, std::less<>>;

    /// The entities of one instance pool; see EntityPoolStatus.
    struct EntityRow {
        /// The pool's name, under which `pools` has its statistics.
        std::string name;
        std::string group;
        std::string asset;
        std::string type;
        std::uint64_t shown = 0;
        std::uint64_t loading = 0;
        bool scoped = false;
        std::string rule_profile;
        std::string rule_mount;
        /// The spelling of a `WarmupPhase`.
        std::string rule_phase;
        std::uint64_t rule_prewarm = 0;
        /// Unset if it is unlimited.
        std::optional<std::uint64_t> group_limit;
        Settings profile;
    };

    /// Real time since the host, or without one the pools' manager, was created.
    Duration time{};
    /// The host's ticks so far; 0 without a host.
    std::uint64_t frame = 0;
    std::vector<ReferenceRow> references;
    std::vector<PoolRow> pools;
    std::vector<AssetRow> assets;
    std::vector<BundleRow> bundles;
    std::vector<LoadRow> loads;
    std::vector<EntityRow> entities;
};

/// The reference pools and the manager's pools; <ebb/host_snapshot.hpp> adds the rest. O(pools). Manager's thread.
[[nodiscard]] Snapshot take_snapshot(const ObjectPoolManager& pools);

/// One size that differs between two snapshots.
struct SnapshotChange {
    /// A table of Snapshot, such as `pools`, the name of a row, and a column.
    std::string table;
    std::string name;
    std::string field;
    std::uint64_t before = 0;
    std::uint64_t after = 0;

    friend bool operator==(const SnapshotChange&, const SnapshotChange&) = default;
};
using SnapshotDiff = std::vector<SnapshotChange>;

/// The sizes that changed, table by table, the largest growth first. A missing row has sizes of 0. O(n log n).
[[nodiscard]] SnapshotDiff diff(const Snapshot& before, const Snapshot& after);

// Each format is UTF-8: a byte of a name that is not is written as `\xNN`.

/// Tables for a terminal.
[[nodiscard]] std::string to_text(const Snapshot& snapshot);
[[nodiscard]] std::string to_text(const SnapshotDiff& changes);
[[nodiscard]] std::string to_json(const Snapshot& snapshot);
/// One sheet. A name that a spreadsheet could take for a formula, a number or a date gets an apostrophe before it.
[[nodiscard]] std::string to_csv(const Snapshot& snapshot);
[[nodiscard]] std::string to_csv(const SnapshotDiff& changes);

}  // namespace ebb
