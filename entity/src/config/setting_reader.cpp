#include "config/setting_reader.hpp"

#include <ebb/detail/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "policy/setting_text.hpp"

namespace ebb::detail {
namespace {

std::string described(const toml::node& node) {
    if (const auto* const text = node.as_string()) return fmt::format("the text \"{}\"", printable(text->get(), 80));
    if (const auto* const number = node.as_integer()) return fmt::format("{}", number->get());
    if (const auto* const number = node.as_floating_point()) return fmt::format("the decimal number {}", number->get());
    if (const auto* const flag = node.as_boolean()) return flag->get() ? "true" : "false";
    return node.is_array() ? "a list" : node.is_table() ? "a table" : "a date or time";
}

std::nullopt_t refuse_value(const toml::node& node, std::string_view what, std::string_view wanted, Problems& problems,
                            std::string_view advice = {}) {
    problems.emplace(line_of(node), fmt::format("{} takes {}, not {}{}", what, wanted, described(node), advice));
    return std::nullopt;
}

/// Programs that write TOML may spell 8 as 8.0. A person who types 1.000 may mean a thousand, so that is refused.
std::optional<std::int64_t> whole_number(const toml::node& node) {
    if (const auto* const number = node.as_integer()) return number->get();
    const auto* const number = node.as_floating_point();
    if (number == nullptr || !(std::abs(number->get()) < 1e15) || std::trunc(number->get()) != number->get()) {
        return std::nullopt;
    }
    const auto whole = static_cast<std::int64_t>(number->get());
    const std::size_t written = node.source().end.column - node.source().begin.column;
    return written <= fmt::format("{}.0", whole).size() ? std::optional(whole) : std::nullopt;
}

}  // namespace

std::optional<std::size_t> read_count(const toml::node& node, std::string_view what, Bounded bounded,
                                      Problems& problems) {
    if (const auto number = whole_number(node); number && std::in_range<std::size_t>(*number)) {
        return static_cast<std::size_t>(*number);
    }
    if (bounded == Bounded::yes) return refuse_value(node, what, "a whole number from 0 up", problems);
    if (plain_word(node.value_or(std::string_view())) == "unlimited") return unlimited;
    return refuse_value(node, what, "a whole number from 0 up, or \"unlimited\"", problems);
}

const toml::node* SettingReader::node(std::string_view key) {
    known_.push_back(key);
    return table_.get(key);
}

std::optional<std::size_t> SettingReader::count(std::string_view key, Bounded bounded) {
    const toml::node* const value = node(key);
    return value != nullptr ? read_count(*value, key, bounded, problems_) : std::nullopt;
}

std::optional<std::int32_t> SettingReader::integer(std::string_view key) {
    const toml::node* const value = node(key);
    if (value == nullptr) return std::nullopt;
    if (const auto number = whole_number(*value); number && std::in_range<std::int32_t>(*number)) {
        return static_cast<std::int32_t>(*number);
    }
    return refuse_value(*value, key, "a whole number of 32 bits", problems_);
}

std::optional<bool> SettingReader::flag(std::string_view key) {
    const toml::node* const value = node(key);
    if (value == nullptr) return std::nullopt;
    if (const auto* const set = value->as_boolean()) return set->get();
    return refuse_value(*value, key, "true or false, without quotes", problems_);
}

std::optional<Duration> SettingReader::duration(std::string_view key) {
    const toml::node* const value = node(key);
    if (value == nullptr) return std::nullopt;
    std::optional<Duration> span;
    if (const auto* const written = value->as_string()) span = parse_duration(written->get());
    if (const auto* const seconds = value->as_integer()) span = duration_of(static_cast<double>(seconds->get()));
    if (const auto* const seconds = value->as_floating_point()) span = duration_of(seconds->get());
    if (span) return span;
    return refuse_value(*value, key, R"(a duration from 0 up, such as 1.5, "1.5s", "1500 ms" or "never")", problems_);
}

std::optional<std::string> SettingReader::text(std::string_view key) {
    const toml::node* const value = node(key);
    if (value == nullptr) return std::nullopt;
    if (const auto* const written = value->as_string()) return written->get();
    return refuse_value(*value, key, "text in quotes", problems_);
}

std::optional<std::size_t> SettingReader::word(std::string_view key, std::span<const std::string_view> names) {
    const toml::node* const value = node(key);
    if (value == nullptr) return std::nullopt;
    const std::string_view written = value->value_or(std::string_view());
    if (const auto index = find_word(written, names)) return index;
    std::string all;
    for (const std::string_view name : names) {
        all += fmt::format("{}\"{}\"", all.empty() ? "" : name == names.back() ? " or " : ", ", name);
    }
    return refuse_value(*value, key, all, problems_, written.empty() ? "" : did_you_mean(written, names));
}

void SettingReader::refuse_the_rest(std::string_view hint) {
    for (const auto& [key, value] : table_) {
        if (std::ranges::find(known_, key.str()) != known_.end()) continue;
        const std::optional<std::size_t> respelled = find_word(key, known_);
        std::string advice = did_you_mean(respelled ? known_[*respelled] : key.str(), known_);
        if (key == "prefill") advice = "; write [prefill] on a line of its own, or move the list above the first table";
        problems_.emplace(key.source().begin.line,
                          fmt::format("unknown setting \"{}\"{}", printable(key), advice.empty() ? hint : advice));
    }
}

}  // namespace ebb::detail
