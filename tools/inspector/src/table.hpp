#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ebb::inspector {

enum class Unit : std::uint8_t {
    text,
    count,
    /// A count that should be zero, and stands out if it is not.
    trouble,
    bytes,
    nanoseconds,
    /// From 0 to 1; negative if there is none.
    share,
};

struct Column {
    const char* heading;
    Unit unit = Unit::count;
    const char* hint = nullptr;
    /// Until the user asks for it in the header's menu.
    bool hidden = false;
};

/// Text in a text column, and otherwise a number.
struct Cell {
    Cell(std::string_view words) : text(words) {}
    Cell(const std::string& words) : text(words) {}
    template <class Number>
        requires std::is_arithmetic_v<Number>
    Cell(Number value) : number(static_cast<double>(value)) {}

    std::string text;
    double number = 0;
};
using Row = std::vector<Cell>;

struct TableOptions {
    /// 0: what is left of the window.
    float height = 0;
    /// The column that sorts it at first; numbers start with the largest.
    std::size_t sort_by = 0;
    /// Only rows whose first cell contains this, in any ASCII letter case.
    std::string_view filter;
    std::optional<std::size_t> selected;
    /// Scrolls to the selected row.
    bool reveal = false;
};

/// Draws a sortable, scrolling table whose first column is text. Returns the row that was clicked.
std::optional<std::size_t> draw_table(const char* id, std::span<const Column> columns, const std::vector<Row>& rows,
                                      const TableOptions& options);

}  // namespace ebb::inspector
