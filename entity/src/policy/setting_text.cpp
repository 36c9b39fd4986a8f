#include "policy/setting_text.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>

namespace ebb::detail {
namespace {

std::optional<double> seconds_in(std::string_view unit) {
    const auto is = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::find(names, unit) != names.end();
    };
    if (is({"", "s", "sec", "secs", "second", "seconds"})) return 1;
    if (is({"ms", "msec", "millisecond", "milliseconds"})) return 1e-3;
    if (is({"us", "\xC2\xB5s", "\xCE\xBCs", "microsecond", "microseconds"})) return 1e-6;
    if (is({"ns", "nanosecond", "nanoseconds"})) return 1e-9;
    if (is({"m", "min", "mins", "minute", "minutes"})) return 60;
    if (is({"h", "hour", "hours"})) return 3600;
    return std::nullopt;
}

}  // namespace

std::string plain_word(std::string_view word) {
    std::string plain = fold_case(word);
    std::erase_if(plain, [](char c) { return c == '_' || c == '-' || c == ' ' || c == '\t'; });
    // Blanks that do not break, as documents put between a number and its unit.
    for (const std::string_view blank : {"\xC2\xA0", "\xE2\x80\xAF"}) {
        if (const std::size_t at = plain.find(blank); at != std::string::npos) plain.erase(at, blank.size());
    }
    return plain;
}

std::optional<std::size_t> find_word(std::string_view word, std::span<const std::string_view> known) {
    const auto found = std::ranges::find(known, plain_word(word), plain_word);
    if (found == known.end()) return std::nullopt;
    return static_cast<std::size_t>(found - known.begin());
}

std::optional<Duration> duration_of(double seconds) {
    if (std::isnan(seconds) || seconds < 0) return std::nullopt;
    if (std::isinf(seconds)) return never;
    if (seconds > 9e9) return std::nullopt;
    return Duration(std::llround(seconds * 1e9));
}

std::optional<Duration> parse_duration(std::string_view text) {
    constexpr std::array<std::string_view, 2> endless{"never", "unlimited"};
    if (find_word(text, endless)) return never;
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    double amount = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
    if (error != std::errc()) return std::nullopt;
    const std::optional<double> unit = seconds_in(plain_word(text.substr(end - text.data())));
    return unit ? duration_of(amount * *unit) : std::nullopt;
}

}  // namespace ebb::detail
