#include <ebb/advice.hpp>
#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <span>

#include "policy/rules.hpp"
#include "report/settings.hpp"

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
    std::size_t least = 0;
    std::size_t soft = unlimited;
    std::size_t hard = unlimited;
    WarmupPhase phase = WarmupPhase::app_initialize;
    bool scoped = false;
};

Error contradiction(const Snapshot::EntityRow& row, std::string_view what) {
    return {ErrorCode::corrupt, fmt::format("the entities \"{}\" {}", detail::as_one_line(row.name), what)};
}

Result<> read_capacity(const Snapshot::EntityRow& row, std::string_view key, std::size_t& count) {
    const std::string_view text = setting(row.profile, key);
    if (text == "unlimited") {
        count = unlimited;
        return {};
    }
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc() && end == text.data() + text.size()) return {};
    return contradiction(row, fmt::format("have a profile without a valid {}", key));
}

/// Sorted by group.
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
            const std::optional<WarmupPhase> phase = detail::phase_of(row.rule_phase);
            if (!phase) return contradiction(row, "have an unknown rule_phase");
            demand.phase = *phase;
            if (Result<> read = read_capacity(row, "min_retained", demand.least); !read) return read.error();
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

/// Where a full pool refuses or recycles instead, its hard capacity is the game's design, and not ours to move.
bool grows(const Demand& demand) {
    const std::string_view overflow = setting(demand.row->profile, "overflow");
    return may_create(demand) && (overflow == "expand" || overflow == "one_shot");
}

void set_sizes(const Demand& demand, Rule& rule) {
    if (const std::size_t peak = demand.peak_active; peak != 0) {
        const std::size_t ceiling = grows(demand) ? unlimited : demand.hard;
        rule.prewarm = std::min(peak + headroom(peak), ceiling);
        rule.soft_capacity = std::min(peak + std::max<std::size_t>(2 * headroom(peak), 1), ceiling);
    } else {
        rule.prewarm = may_create(demand) ? 0 : std::min(demand.peak_total, demand.hard);
        rule.soft_capacity = std::max(std::min(demand.soft, demand.hard), rule.prewarm);
    }
    rule.min_retained = rule.prewarm;
    rule.hard_capacity = std::max(demand.hard, *rule.soft_capacity);
}

std::vector<std::string> reasons_for(const Demand& demand, const Rule& rule) {
    if (demand.peak_active == 0) {
        return {rule.prewarm == 0 ? "Never used, so nothing is made ahead or retained; its capacities stay."
                                  : "Never used, but only warm-up creates its instances, so it keeps what it had."};
    }
    std::vector<std::string> reasons{fmt::format("Its peak was {} active: make {} ahead, and retain {}.",
                                                 demand.peak_active, rule.prewarm, *rule.min_retained)};
    const std::string overflow = detail::as_one_line(setting(demand.row->profile, "overflow"));
    if (rule.hard_capacity != demand.hard) {
        reasons.push_back(fmt::format("The hard capacity rises from {}, as the pool grows past it anyway ({}).",
                                      demand.hard, overflow));
    } else if (demand.exhaustions != 0 && !grows(demand)) {
        reasons.push_back(fmt::format("Requests found it full {} time{} ({}), so the true demand is higher.",
                                      demand.exhaustions, demand.exhaustions == 1 ? "" : "s", overflow));
        const char* const limit = may_create(demand) ? "its group's limit" : "prewarm";
        reasons.push_back(fmt::format("To serve them, raise {} and tune again.",
                                      demand.peak_active >= demand.hard ? "hard_capacity" : limit));
    } else if (rule.soft_capacity == demand.hard && demand.hard != unlimited && !grows(demand)) {
        reasons.emplace_back("The hard capacity limits the headroom.");
    }
    if (demand.pools > 1) {
        reasons.push_back(
            fmt::format("{} entity types share this rule, and each gets the size of the busiest.", demand.pools));
    }
    return reasons;
}

/// Idle instances hold their places under a group's limit, so what its pools retain together must fit in it.
void fit_group(std::span<const Demand> demands, std::span<PoolAdvice> group) {
    const std::optional<std::uint64_t> limit = demands[0].row->group_limit;
    std::uint64_t advised = 0;
    std::uint64_t peaks = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
        advised += demands[i].pools * group[i].rule.prewarm;
        peaks += demands[i].pools * demands[i].peak_active;
    }
    if (!limit || advised <= *limit) return;
    for (std::size_t i = 0; i < group.size(); ++i) {
        const Demand& demand = demands[i];
        Rule& rule = group[i].rule;
        if (demand.peak_active == 0) continue;
        if (peaks <= *limit) {
            rule.min_retained = rule.prewarm = std::min(rule.prewarm, demand.peak_active);
        } else {
            rule.soft_capacity = std::min(demand.soft, demand.hard);
            rule.min_retained = std::min(demand.least, *rule.soft_capacity);
            rule.prewarm = static_cast<std::size_t>(std::min<std::uint64_t>(demand.row->rule_prewarm, demand.hard));
            rule.hard_capacity = demand.hard;
        }
        group[i].reasons.push_back(fmt::format("Its group's limit of {} {}.", *limit,
                                               peaks <= *limit
                                                   ? "leaves no room for headroom"
                                                   : "is below the sum of its pools' peaks, so its sizes stay"));
    }
}

WarmupPhase phase_for(const Demand& demand) {
    // A phase that the game chose is one that it starts, perhaps the only one.
    if (demand.phase != WarmupPhase::app_initialize && demand.row->rule_prewarm != 0) return demand.phase;
    return demand.scoped ? WarmupPhase::scene_load : WarmupPhase::app_initialize;
}

/// Names each different copy of a profile: `tuned_NAME`, then `tuned_NAME_2` and so on.
class ProfileNames {
public:
    const std::string& name_for(const std::string& original, const Snapshot::Settings& settings) {
        const std::string stem = (original.starts_with("tuned_") ? "" : "tuned_") + original;
        std::string& name = names_[{stem, settings}];
        while (name.empty()) {
            const int number = ++last_numbers_[stem];
            std::string next = number == 1 ? stem : fmt::format("{}_{}", stem, number);
            if (taken_.insert(next).second) name = std::move(next);
        }
        return name;
    }

private:
    std::map<std::pair<std::string, Snapshot::Settings>, std::string> names_;
    std::map<std::string, int> last_numbers_;
    std::set<std::string> taken_;
};

/// Gives the advice a profile of its own name, so that the file stands alone and replaces no preset.
void copy_profile(const Snapshot::EntityRow& row, ProfileNames& names, PoolAdvice& advice) {
    advice.profile = row.profile;
    // These are the rule's, and differ between pools that share the profile.
    for (const char* key : {"min_retained", "soft_capacity", "hard_capacity"}) advice.profile.erase(key);
    advice.rule.profile = names.name_for(row.rule_profile, advice.profile);
}

}  // namespace

Result<std::vector<PoolAdvice>> advise(const Snapshot& snapshot) {
    const Result<std::vector<Demand>> gathered = gather(snapshot);
    if (!gathered) return gathered.error();
    const std::span<const Demand> demands = *gathered;
    std::vector<PoolAdvice> all(demands.size());
    for (std::size_t i = 0, first_of_group = 0; i < all.size(); ++i) {
        const Snapshot::EntityRow& row = *demands[i].row;
        all[i].rule = {.asset = row.asset, .group = row.group, .phase = phase_for(demands[i]), .mount = row.rule_mount};
        set_sizes(demands[i], all[i].rule);
        if (i + 1 != all.size() && demands[i + 1].row->group == row.group) continue;
        const std::size_t count = i + 1 - first_of_group;
        fit_group(demands.subspan(first_of_group, count), std::span(all).subspan(first_of_group, count));
        first_of_group = i + 1;
    }
    ProfileNames names;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const Snapshot::EntityRow& row = *demands[i].row;
        PoolAdvice& advice = all[i];
        const std::vector<std::string> reasons = reasons_for(demands[i], advice.rule);
        advice.reasons.insert(advice.reasons.begin(), reasons.begin(), reasons.end());
        if (!row.rule_profile.empty()) copy_profile(row, names, advice);
        // Left unsaid, it stays unlimited, unless a preset limits it.
        if (advice.rule.hard_capacity == unlimited &&
            setting(detail::base_of(row.profile), "hard_capacity") == "unlimited") {
            advice.rule.hard_capacity.reset();
        }
    }
    return all;
}

}  // namespace ebb
