#include <ebb/advice.hpp>
#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "rules.hpp"
#include "snapshot/settings.hpp"

namespace ebb {
namespace {

using detail::setting;

/// A host has no more.
constexpr std::uint64_t most_instances = std::uint64_t{1} << 24;

/// What the pools that one rule reaches have seen. They share a group and an asset, and so a profile.
struct Demand {
    const Snapshot::EntityRow* row = nullptr;
    std::size_t pools = 0;
    std::size_t peak_active = 0;
    std::size_t peak_total = 0;
    std::uint64_t exhaustions = 0;
    std::size_t soft = unlimited;
    std::size_t hard = unlimited;
    bool scoped = false;
};

Error contradiction(const Snapshot::EntityRow& row, std::string_view what) {
    return {ErrorCode::corrupt, fmt::format("the entities \"{}\" {}", detail::as_one_line(row.name), what)};
}

Result<> read_capacity(const Snapshot::EntityRow& row, std::string_view key, std::size_t& count) {
    const std::string_view text = setting(row.profile, key);
    if (text == "unlimited") return {};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc() && end == text.data() + text.size()) return {};
    return contradiction(row, fmt::format("have a profile without a valid {}", key));
}

Result<std::vector<Demand>> gather(const Snapshot& snapshot) {
    std::map<std::string_view, const PoolStats*> stats_by_name;
    for (const Snapshot::PoolRow& pool : snapshot.pools) stats_by_name.emplace(pool.name, &pool.stats);
    std::map<std::pair<std::string, std::string>, Demand> by_rule;
    for (const Snapshot::EntityRow& row : snapshot.entities) {
        const auto found = stats_by_name.find(row.name);
        if (found == stats_by_name.end()) return contradiction(row, "have no pool of that name");
        if (row.group.empty()) return contradiction(row, "have no group");
        const PoolStats& stats = *found->second;
        if (std::max(stats.peak_active, stats.peak_total) > most_instances) {
            return contradiction(row, "have a peak above the 2^24 instances that a host can have");
        }
        Demand& demand = by_rule[{row.group, detail::rule_spelling(row.asset)}];
        if (demand.pools++ == 0) {
            demand.row = &row;
            if (Result<> read = read_capacity(row, "soft_capacity", demand.soft); !read) return read.error();
            if (Result<> read = read_capacity(row, "hard_capacity", demand.hard); !read) return read.error();
        }
        // A request that got nothing still wanted one.
        const std::uint64_t wanted = std::max<std::uint64_t>(stats.peak_active, stats.misses != 0 ? 1 : 0);
        demand.peak_active = std::max(demand.peak_active, static_cast<std::size_t>(wanted));
        demand.peak_total = std::max(demand.peak_total, static_cast<std::size_t>(stats.peak_total));
        demand.exhaustions += stats.exhaustions;
        demand.scoped |= row.scoped;
    }
    std::vector<Demand> demands;
    demands.reserve(by_rule.size());
    for (const auto& [key, demand] : by_rule) demands.push_back(demand);
    return demands;
}

/// Another session's peak differs by a share of this one's, and by chance, which for a count is about its square root.
/// So a fifth, or the root if that is more, but never more than half.
std::size_t headroom(std::size_t peak) {
    const auto root = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(peak))));
    return std::min(peak / 2, std::max((peak + 4) / 5, root));
}

bool may_create(const Demand& demand) { return setting(demand.row->profile, "allow_runtime_expand") != "false"; }

void size_unused(const Demand& demand, PoolAdvice& advice) {
    Rule& rule = advice.rule;
    rule.prewarm = may_create(demand) ? 0 : std::min(demand.peak_total, demand.hard);
    rule.min_retained = rule.prewarm;
    rule.soft_capacity = std::max(std::min(demand.soft, demand.hard), rule.prewarm);
    rule.hard_capacity = demand.hard;
    advice.reasons.emplace_back(rule.prewarm == 0
                                    ? "Never used, so nothing is made ahead or retained; its capacities stay."
                                    : "Never used, but only warm-up creates its instances, so it keeps what it had.");
}

void size_used(const Demand& demand, PoolAdvice& advice) {
    Rule& rule = advice.rule;
    const std::string overflow = detail::as_one_line(setting(demand.row->profile, "overflow"));
    // Where a full pool refuses or recycles, its hard capacity is the game's design, and not ours to move.
    const bool grows = may_create(demand) && (overflow == "expand" || overflow == "one_shot");
    const std::size_t ceiling = grows ? unlimited : demand.hard;
    const std::size_t peak = demand.peak_active;
    rule.prewarm = std::min(peak + headroom(peak), ceiling);
    rule.min_retained = rule.prewarm;
    rule.soft_capacity = std::min(peak + std::max<std::size_t>(2 * headroom(peak), 1), ceiling);
    rule.hard_capacity = std::max(demand.hard, *rule.soft_capacity);

    std::vector<std::string>& reasons = advice.reasons;
    reasons.push_back(fmt::format("Its peak was {} active: make {} ahead and retain them, and trim a surge above {}.",
                                  peak, rule.prewarm, *rule.soft_capacity));
    if (rule.hard_capacity != demand.hard) {
        reasons.push_back(
            fmt::format("The hard capacity rises from {}; {} went past it anyway.", demand.hard, overflow));
    } else if (demand.exhaustions != 0 && !grows) {
        reasons.push_back(fmt::format("Requests found it full {} time{} ({}), so the true demand is higher.",
                                      demand.exhaustions, demand.exhaustions == 1 ? "" : "s", overflow));
        reasons.push_back(fmt::format("To serve them, raise {} and tune again.", peak >= demand.hard ? "hard_capacity"
                                                                                 : may_create(demand)
                                                                                     ? "its group's limit"
                                                                                     : "prewarm"));
    } else if (rule.soft_capacity == ceiling) {
        reasons.emplace_back("The hard capacity limits the headroom.");
    }
}

/// Gives the advice a profile of its own name, so that the file stands alone and replaces no preset.
void copy_profile(const Snapshot::EntityRow& row, std::map<std::string, Snapshot::Settings>& named,
                  PoolAdvice& advice) {
    advice.profile = row.profile;
    // These are the rule's, and differ between pools that share the profile.
    for (const char* key : {"min_retained", "soft_capacity", "hard_capacity"}) advice.profile.erase(key);
    const std::string stem = (row.rule_profile.starts_with("tuned_") ? "" : "tuned_") + row.rule_profile;
    std::string& name = advice.rule.profile = stem;
    for (int number = 2; named.try_emplace(name, advice.profile).first->second != advice.profile; ++number) {
        name = fmt::format("{}_{}", stem, number);
    }
}

}  // namespace

Result<std::vector<PoolAdvice>> advise(const Snapshot& snapshot) {
    const Result<std::vector<Demand>> demands = gather(snapshot);
    if (!demands) return demands.error();
    std::vector<PoolAdvice> all;
    std::map<std::string, Snapshot::Settings> named;
    for (const Demand& demand : *demands) {
        const Snapshot::EntityRow& row = *demand.row;
        PoolAdvice& advice = all.emplace_back();
        advice.rule = {.asset = row.asset,
                       .group = row.group,
                       .phase = demand.scoped ? WarmupPhase::scene_load : WarmupPhase::app_initialize,
                       .mount = row.rule_mount};
        (demand.peak_active == 0 ? size_unused : size_used)(demand, advice);
        if (demand.pools > 1) {
            advice.reasons.push_back(
                fmt::format("{} entity types share this rule, and each gets the size of the busiest.", demand.pools));
        }
        if (!row.rule_profile.empty()) copy_profile(row, named, advice);
        // Left unsaid, it stays unlimited, unless a preset limits it.
        if (advice.rule.hard_capacity == unlimited &&
            setting(detail::base_of(row.profile), "hard_capacity") == "unlimited") {
            advice.rule.hard_capacity.reset();
        }
    }
    return all;
}

}  // namespace ebb
