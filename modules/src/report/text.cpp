#include <ebb/detail/report_text.hpp>
#include <ebb/snapshot.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb {
namespace {

using detail::rounded_bytes;

/// Terminal columns, as fmt estimates them when it pads.
std::size_t width_of(std::string_view text) { return 2 * text.size() - fmt::format("{:{}}", text, text.size()).size(); }

class TextTable {
public:
    /// The first `text_columns` are aligned left, and the numbers after them right.
    TextTable(std::size_t text_columns, std::initializer_list<const char*> headings)
        : text_columns_(text_columns), lines_{{headings.begin(), headings.end()}} {}

    void add(const auto&... values) { lines_.push_back({cell(values)...}); }

    /// Nothing, if it has no rows.
    [[nodiscard]] std::string text() const {
        if (lines_.size() == 1) return {};
        // One very long name should not push every row off the screen.
        constexpr std::size_t widest = 72;
        std::vector<std::size_t> widths(lines_[0].size());
        for (const auto& line : lines_) {
            for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::clamp(width_of(line[i]), widths[i], widest);
        }
        std::string text = "\n";
        for (const auto& line : lines_) {
            for (std::size_t i = 0; i < line.size(); ++i) {
                text += i < text_columns_ ? fmt::format("{:<{}}", line[i], widths[i])
                                          : fmt::format("{:>{}}", line[i], widths[i]);
                text += i + 1 == line.size() ? "\n" : "  ";
            }
        }
        return text;
    }

private:
    static std::string cell(const std::string& text) { return text.empty() ? "-" : detail::as_one_line(text); }
    static std::string cell(std::int32_t value) { return std::to_string(value); }
    static std::string cell(std::uint64_t value) { return std::to_string(value); }
    static std::string cell(std::optional<std::uint64_t> limit) { return limit ? cell(*limit) : "-"; }
    static std::string cell(Duration span) { return detail::rounded_duration(span); }

    std::size_t text_columns_;
    std::vector<std::vector<std::string>> lines_;
};

std::string pool_tables(const std::vector<Snapshot::PoolRow>& pools) {
    TextTable sizes(2, {"POOL", "holds", "total", "active", "idle", "peak total", "peak active", "capacity", "bytes"});
    TextTable uses(1, {"POOL USE", "acquires", "releases", "hits", "misses", "created", "destroyed", "expanded",
                       "exhausted", "auto-recycled"});
    TextTable means(1, {"POOL MEANS", "lifetime", "idle time", "acquire cost", "release cost"});
    for (const auto& [name, holds, capacity, stats] : pools) {
        sizes.add(name, holds, stats.total, stats.active, stats.idle, stats.peak_total, stats.peak_active, capacity,
                  rounded_bytes(stats.bytes));
        uses.add(name, stats.acquires, stats.releases, stats.hits, stats.misses, stats.creations, stats.destructions,
                 stats.expansions, stats.exhaustions, stats.auto_recycles);
        means.add(name, stats.mean_lifetime, stats.mean_idle_time, stats.mean_acquire_cost, stats.mean_release_cost);
    }
    return sizes.text() + uses.text() + means.text();
}

}  // namespace

std::string to_text(const Snapshot& snapshot) {
    TextTable entities(4, {"ENTITY GROUP", "asset", "type", "rule's profile", "shown", "loading"});
    for (const Snapshot::EntityRow& row : snapshot.entities) {
        entities.add(row.group, row.asset, row.type, row.rule_profile, row.shown, row.loading);
    }
    TextTable assets(3, {"ASSET", "bundle", "type", "bytes", "version", "spawns", "dependents"});
    for (const Snapshot::AssetRow& row : snapshot.assets) {
        assets.add(row.name, row.bundle, row.type, rounded_bytes(row.bytes), row.version, row.spawns, row.dependents);
    }
    TextTable bundles(1, {"BUNDLE", "assets", "bytes", "dependents"});
    for (const Snapshot::BundleRow& row : snapshot.bundles) {
        bundles.add(row.name, row.assets, rounded_bytes(row.bytes), row.dependents);
    }
    TextTable loads(2, {"LOAD", "stage", "priority", "requests"});
    for (const Snapshot::LoadRow& row : snapshot.loads) loads.add(row.name, row.stage, row.priority, row.requests);
    TextTable references(
        1, {"REFERENCE TYPE", "size", "in use", "idle", "acquired", "released", "created", "destroyed", "bytes"});
    for (const Snapshot::ReferenceRow& row : snapshot.references) {
        references.add(row.name, row.object_size, row.in_use, row.idle, row.acquired, row.released, row.created,
                       row.destroyed, rounded_bytes(row.bytes));
    }
    return fmt::format("Snapshot at {:.1f} s, frame {}\n", to_seconds(snapshot.time), snapshot.frame) +
           pool_tables(snapshot.pools) + entities.text() + assets.text() + bundles.text() + loads.text() +
           references.text();
}

std::string to_text(const SnapshotDiff& changes) {
    if (changes.empty()) return "Nothing grew or shrank.\n";
    TextTable table(3, {"TABLE", "name", "field", "before", "after", "change"});
    for (const auto& [where, name, field, before, after] : changes) {
        table.add(where, name, field, before, after,
                  after >= before ? fmt::format("+{}", after - before) : fmt::format("-{}", before - after));
    }
    return table.text().substr(1);
}

}  // namespace ebb
