#include <ebb/detail/report_text.hpp>
#include <ebb/detail/snapshot_fields.hpp>

#include <algorithm>
#include <array>

namespace ebb {
namespace {

using Size = std::pair<std::string_view, std::uint64_t>;

// What can shrink as well as grow. Counters such as `hits` only say that time has passed.
auto sizes_of(const Snapshot::ReferenceRow& row) {
    return std::array{Size("in_use", row.in_use), Size("idle", row.idle)};
}
auto sizes_of(const Snapshot::PoolRow& row) {
    return std::array{Size("total", row.stats.total), Size("active", row.stats.active), Size("bytes", row.stats.bytes)};
}
auto sizes_of(const Snapshot::AssetRow& row) {
    return std::array{Size("loaded", 1), Size("bytes", row.bytes), Size("spawns", row.spawns)};
}
auto sizes_of(const Snapshot::BundleRow& row) { return std::array{Size("open", 1), Size("assets", row.assets)}; }
auto sizes_of(const Snapshot::LoadRow& /*row*/) { return std::array{Size("in_flight", 1)}; }
auto sizes_of(const Snapshot::EntityRow& row) {
    return std::array{Size("shown", row.shown), Size("loading", row.loading)};
}

bool grew_more(const SnapshotChange& a, const SnapshotChange& b) {
    const bool grew = a.after > a.before;
    if (grew != (b.after > b.before)) return grew;
    return grew ? a.after - a.before > b.after - b.before : a.before - a.after < b.before - b.after;
}

}  // namespace

SnapshotDiff diff(const Snapshot& before, const Snapshot& after) {
    // Rows that share a name, as types in unnamed namespaces may, count together.
    std::map<std::string_view, std::map<std::pair<std::string, std::string_view>, SnapshotChange>> tables;
    const auto tally = [&](const Snapshot& snapshot, std::uint64_t SnapshotChange::*side) {
        detail::for_each_table(snapshot, [&](std::string_view table, const auto& rows) {
            for (const auto& row : rows) {
                // Spelled as in a file, so that a saved snapshot compares with a live one.
                const std::string name = detail::as_utf8(row.name);
                for (const auto& [field, size] : sizes_of(row)) tables[table][{name, field}].*side += size;
            }
        });
    };
    tally(before, &SnapshotChange::before);
    tally(after, &SnapshotChange::after);

    SnapshotDiff changes;
    detail::for_each_table(after, [&](std::string_view table, const auto& /*rows*/) {
        const std::ptrdiff_t first = std::ssize(changes);
        for (const auto& [key, size] : tables[table]) {
            if (size.before == size.after) continue;
            changes.push_back({std::string(table), key.first, std::string(key.second), size.before, size.after});
        }
        std::stable_sort(changes.begin() + first, changes.end(), grew_more);
    });
    return changes;
}

}  // namespace ebb
