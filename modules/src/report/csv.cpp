#include <ebb/detail/report_text.hpp>
#include <ebb/detail/snapshot_fields.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb {
namespace {

/// Without it Excel reads the file in the system's code page.
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Whether a spreadsheet could take it for something else. Dates and amounts may begin with a word in any language, so
/// any digit counts.
bool needs_apostrophe(std::string_view name) {
    const std::string text = detail::fold_case(name);
    const std::string_view word = std::string_view(text).substr(0, text.find_last_not_of(' ') + 1);
    return text[0] < 'a' || text[0] > 'z' || text.find_first_of("0123456789") != std::string::npos || word == "true" ||
           word == "false";
}

std::string cell(const std::string& name) {
    if (name.empty()) return {};
    std::string quoted = needs_apostrophe(name) ? "\"'" : "\"";
    for (const char c : detail::as_utf8(name)) {
        if (c != '\n' && static_cast<unsigned char>(c) < ' ') {
            quoted += detail::as_one_line({&c, 1});
        } else {
            quoted.append(c == '"' ? 2 : 1, c);
        }
    }
    return quoted + '"';
}

std::string cell(std::integral auto value) { return fmt::format("{}", value); }
std::string cell(Duration span) { return cell(span.count()); }
std::string cell(std::optional<std::uint64_t> limit) { return limit ? cell(*limit) : ""; }

std::string cell(const Snapshot::Settings& settings) {
    std::string text;
    for (const auto& [key, value] : settings) text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
    return cell(text);
}

void add_line(std::string& text, const std::vector<std::string>& cells) {
    for (const std::string& one : cells) text.append(one).append(&one == &cells.back() ? "\r\n" : ",");
}

}  // namespace

std::string to_csv(const Snapshot& snapshot) {
    // The tables share one header, so that the file is one rectangle and its columns never move.
    std::vector<std::string> columns{"table"};
    detail::for_each_table(snapshot, [&]<class Row>(const char* /*table*/, const std::vector<Row>& /*rows*/) {
        const Row blank;
        detail::for_each_field(blank, [&](const char* key, const auto& /*value*/) {
            if (std::ranges::find(columns, key) == columns.end()) columns.emplace_back(key);
        });
    });
    std::string text(byte_order_mark);
    add_line(text, columns);
    detail::for_each_table(snapshot, [&](const char* table, const auto& rows) {
        for (const auto& row : rows) {
            std::vector<std::string> cells(columns.size());
            cells[0] = table;
            detail::for_each_field(row, [&](const char* key, const auto& value) {
                cells[std::ranges::find(columns, key) - columns.begin()] = cell(value);
            });
            add_line(text, cells);
        }
    });
    return text;
}

std::string to_csv(const SnapshotDiff& changes) {
    std::string text(byte_order_mark);
    add_line(text, {"table", "name", "field", "before", "after", "change"});
    for (const auto& [table, name, field, before, after] : changes) {
        add_line(text, {cell(table), cell(name), cell(field), cell(before), cell(after),
                        after >= before ? cell(after - before) : '-' + cell(before - after)});
    }
    return text;
}

}  // namespace ebb
