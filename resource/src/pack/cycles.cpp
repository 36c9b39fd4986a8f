#include "pack/cycles.hpp"

#include <ebb/detail/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

namespace ebb::detail {
namespace {

struct Step {
    const AssetInfo* asset;
    std::size_t next_dependency = 0;
};

Error cycle_error(std::span<const Step> cycle) {
    constexpr std::size_t most_named = 32;
    std::string chain;
    for (const Step& step : cycle.first(std::min(cycle.size(), most_named)))
        chain += printable(step.asset->name) + " -> ";
    if (cycle.size() > most_named) chain += fmt::format("({} more) -> ", cycle.size() - most_named);
    return {ErrorCode::cycle,
            fmt::format("{0}: dependency cycle: {1}{0}", printable(cycle.front().asset->name), chain)};
}

}  // namespace

void find_cycles(const std::vector<AssetInfo>& assets, std::vector<Error>& problems) {
    constexpr std::size_t unseen = std::numeric_limits<std::size_t>::max();
    constexpr std::size_t finished = unseen - 1;
    // One of these two, or the asset's position on the path.
    std::vector<std::size_t> states(assets.size(), unseen);
    std::vector<Step> path;
    const auto state = [&](const AssetInfo& asset) -> std::size_t& { return states[&asset - assets.data()]; };
    const auto visit = [&](const AssetInfo& asset) {
        if (state(asset) == unseen) {
            state(asset) = path.size();
            path.push_back({&asset});
        } else if (state(asset) != finished) {
            problems.push_back(cycle_error(std::span(path).subspan(state(asset))));
        }
    };
    for (const AssetInfo& start : assets) {
        visit(start);
        while (!path.empty()) {
            Step& step = path.back();
            if (step.next_dependency == step.asset->dependencies.size()) {
                state(*step.asset) = finished;
                path.pop_back();
                continue;
            }
            const std::string& name = step.asset->dependencies[step.next_dependency++];
            const auto found = std::ranges::lower_bound(assets, name, {}, &AssetInfo::name);
            if (found != assets.end() && found->name == name) visit(*found);
        }
    }
}

}  // namespace ebb::detail
