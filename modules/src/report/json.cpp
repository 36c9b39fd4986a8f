#include <ebb/detail/report_text.hpp>
#include <ebb/detail/snapshot_fields.hpp>

#include <fmt/core.h>

namespace ebb {
namespace {

std::string json(const std::string& text) { return detail::as_string_literal(text); }
std::string json(std::integral auto value) { return fmt::format("{}", value); }
std::string json(Duration span) { return json(span.count()); }
std::string json(std::optional<std::uint64_t> limit) { return limit ? json(*limit) : "null"; }

void add_member(std::string& members, std::string_view quoted_key, const std::string& value) {
    members += fmt::format("{}{}: {}", members.empty() ? "" : ", ", quoted_key, value);
}

std::string json(const Snapshot::Settings& settings) {
    std::string members;
    for (const auto& [key, value] : settings) add_member(members, json(key), json(value));
    return '{' + members + '}';
}

}  // namespace

std::string to_json(const Snapshot& snapshot) {
    std::string text =
        fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {}", detail::snapshot_format, Snapshot::format_version);
    detail::for_each_field(snapshot, [&](const char* key, const auto& value) {
        text += fmt::format(",\n  \"{}\": {}", key, json(value));
    });
    detail::for_each_table(snapshot, [&](const char* table, const auto& rows) {
        text += fmt::format(",\n  \"{}\": [", table);
        for (const auto& row : rows) {
            std::string members;
            detail::for_each_field(row, [&](const char* key, const auto& value) {
                add_member(members, fmt::format("\"{}\"", key), json(value));
            });
            text += fmt::format("\n    {{{}}}{}", members, &row == &rows.back() ? "\n  " : ",");
        }
        text += ']';
    });
    return text + "\n}\n";
}

}  // namespace ebb
