#include "report/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "policy/rules.hpp"

namespace ebb::detail {
namespace {

template <class Enum>
std::string word(Enum value, std::span<const std::string_view> names) {
    return std::string(names[static_cast<std::size_t>(value)]);
}

std::string flag(bool value) { return value ? "true" : "false"; }

/// Exact, in the largest unit that allows it.
std::string spell_span(Duration span) {
    if (span == never) return "never";
    Duration::rep count = span.count();
    for (const char* unit : {"ns", "us", "ms"}) {
        if (count % 1000 != 0) return fmt::format("{}{}", count, unit);
        count /= 1000;
    }
    return fmt::format("{}s", count);
}

}  // namespace

std::string spell_count(std::size_t count) { return count == unlimited ? "unlimited" : std::to_string(count); }

std::string_view spell(WarmupPhase phase) { return phase_names[static_cast<std::size_t>(phase)]; }

std::optional<WarmupPhase> phase_of(std::string_view spelling) {
    const auto* const found = std::ranges::find(phase_names, spelling);
    if (found == std::end(phase_names)) return std::nullopt;
    return static_cast<WarmupPhase>(found - std::begin(phase_names));
}

Snapshot::Settings settings_of(const Profile& profile) {
    Snapshot::Settings settings{{"kind", word(profile.kind, kind_names)},
                                {"min_retained", spell_count(profile.min_retained)},
                                {"soft_capacity", spell_count(profile.soft_capacity)},
                                {"hard_capacity", spell_count(profile.hard_capacity)},
                                {"allow_runtime_expand", flag(profile.allow_runtime_expand)},
                                {"overflow", word(profile.overflow, overflow_names)},
                                {"trim", word(profile.trim, trim_names)},
                                {"idle_trim_delay", spell_span(profile.idle_trim_delay)},
                                {"surplus_trim_delay", spell_span(profile.surplus_trim_delay)},
                                {"trim_batch_per_tick", spell_count(profile.trim_batch_per_tick)},
                                {"keep_asset_resident", flag(profile.keep_asset_resident)},
                                {"activation", word(profile.activation, activation_names)},
                                {"reset", word(profile.reset, reset_names)},
                                {"auto_recycle_delay", spell_span(profile.auto_recycle_delay)},
                                {"warmup_batch_per_frame", spell_count(profile.warmup_batch_per_frame)},
                                {"warmup_frame_budget", spell_span(profile.warmup_frame_budget)},
                                {"preload_on_initialize", flag(profile.preload_on_initialize)},
                                {"aggressive_trim_on_low_memory", flag(profile.aggressive_trim_on_low_memory)},
                                {"priority", std::to_string(profile.priority)}};
    if (profile.asset_unload_delay) settings["asset_unload_delay"] = spell_span(*profile.asset_unload_delay);
    return settings;
}

Snapshot::Settings base_of(const Snapshot::Settings& settings) {
    const auto* const kind = std::ranges::find(kind_names, setting(settings, "kind"));
    // Every preset sets `asset_unload_delay`, and a file cannot unset it.
    if (kind != kind_names.end() && settings.contains("asset_unload_delay")) {
        return settings_of(profiles::preset(static_cast<Kind>(kind - kind_names.begin())));
    }
    Snapshot::Settings defaults = settings_of({});
    defaults.erase("kind");
    return defaults;
}

std::string_view setting(const Snapshot::Settings& settings, std::string_view key) {
    const auto found = settings.find(key);
    return found != settings.end() ? std::string_view(found->second) : std::string_view();
}

}  // namespace ebb::detail
