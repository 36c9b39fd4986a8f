#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace shooter {
namespace {

void print_times(std::string_view label, std::vector<ebb::Duration> times) {
    if (times.empty()) return;
    std::ranges::sort(times);
    const auto at = [&](std::size_t per_mille) {
        return ebb::to_seconds(times[(times.size() * per_mille + 999) / 1000 - 1]) * 1e6;
    };
    fmt::print("{:<16}{:>8}{:>10.1f}{:>10.1f}{:>10.1f}\n", label, times.size(), at(500), at(999), at(1000));
}

}  // namespace

void print_summary(Game& game) {
    const Arena& arena = game.arena();
    fmt::print("frames: {}\nscore: {}\nenemies destroyed: {}\nships lost: {}\n", game.host().frame(), arena.score,
               arena.kills, arena.ships_lost);
    for (const auto& [from, to, held, left] : game.level_changes()) {
        fmt::print("{} -> {}: {} of {} instances, {} of {} assets, {} of {} bundles left\n", from.view(), to.view(),
                   left.instances, held.instances, left.assets, held.assets, left.bundles, held.bundles);
    }
    const ebb::PoolStats totals = instance_totals(arena.entities);
    fmt::print("entities shown: {}\n", totals.acquires);
    fmt::print("instances created while loading: {}\n", totals.creations - game.created_in_play());
    fmt::print("instances created during play: {}\n", game.created_in_play());
    fmt::print("summed peaks of active instances: {}\n", totals.peak_active);
    fmt::print("summed peaks of instances: {}\n", totals.peak_total);
}

void print_survivors(const Census& alive) {
    std::uint64_t references = 0;
    for (const ebb::ReferenceStats& stats : ebb::ReferencePool::all_stats()) references += stats.in_use;
    fmt::print("alive at the end: {} instances, {} assets, {} bundles, {} references\n", alive.instances, alive.assets,
               alive.bundles, references);
}

ebb::Result<> save_file(const std::filesystem::path& file, std::string_view bytes) {
    std::ofstream out(file, std::ios::binary);
    out << bytes;
    out.close();
    if (out) return {};
    return ebb::Error(ebb::ErrorCode::io, fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
}

void FrameTimes::print() const {
    std::vector<ebb::Duration> all = playing_;
    all.insert(all.end(), loading_.begin(), loading_.end());
    fmt::print("\n{:<16}{:>8}{:>10}{:>10}{:>10}\n", "microseconds", "frames", "median", "99.9%", "worst");
    print_times("all", std::move(all));
    print_times("play", playing_);
    print_times("level change", loading_);
}

}  // namespace shooter
