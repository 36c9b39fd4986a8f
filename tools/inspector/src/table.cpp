#include "table.hpp"

#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>
#include <imgui.h>

#include <algorithm>
#include <cmath>

#include "colors.hpp"

namespace ebb::inspector {
namespace {

bool contains(std::string_view text, std::string_view part) {
    return part.empty() || detail::fold_case(text).find(detail::fold_case(part)) != std::string::npos;
}

std::string text_of(const Cell& cell, Unit unit) {
    switch (unit) {
        case Unit::text:
            return detail::as_one_line(cell.text);
        case Unit::bytes:
            return detail::rounded_bytes(static_cast<std::uint64_t>(cell.number));
        case Unit::nanoseconds:
            return detail::rounded_duration(Duration(static_cast<Duration::rep>(std::min(cell.number, 9e18))));
        case Unit::share:
            return cell.number < 0 ? "-" : fmt::format("{}%", static_cast<int>(cell.number * 100));
        case Unit::count:
        case Unit::trouble:
            break;
    }
    return fmt::format("{:.0f}", cell.number);
}

/// Moves the cursor so that the text ends where a heading's sort arrow begins.
void align_right(const char* text) {
    const float spare = ImGui::GetContentRegionAvail().x - ImGui::CalcTextSize(text).x - ImGui::GetFontSize();
    ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::floor(std::max(spare, 0.0F)));
}

void draw_cell(const Cell& cell, Unit unit) {
    const std::string text = text_of(cell, unit);
    const bool cut_off = ImGui::GetContentRegionAvail().x < ImGui::CalcTextSize(text.c_str()).x;
    ImU32 color = ImGui::GetColorU32(ImGuiCol_Text);
    if (unit != Unit::text) {
        align_right(text.c_str());
        if (unit == Unit::trouble && cell.number != 0) color = trouble_color;
        if (cell.number == 0 || text == "-") color = ImGui::GetColorU32(ImGuiCol_TextDisabled);
    }
    ImGui::PushStyleColor(ImGuiCol_Text, color);
    ImGui::TextUnformatted(text.c_str());
    ImGui::PopStyleColor();
    if (cut_off && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", text.c_str());
}

void draw_header(std::span<const Column> columns, std::size_t sort_by) {
    for (const Column& column : columns) {
        ImGuiTableColumnFlags flags =
            column.unit == Unit::text ? ImGuiTableColumnFlags_WidthStretch : ImGuiTableColumnFlags_PreferSortDescending;
        if (&column == &columns[sort_by]) flags |= ImGuiTableColumnFlags_DefaultSort;
        if (&column == columns.data()) flags |= ImGuiTableColumnFlags_NoHide;
        if (column.hidden) flags |= ImGuiTableColumnFlags_DefaultHide;
        const float weight = &column == columns.data() ? 2 : 1;
        // A set width, because one that follows the numbers would jitter.
        const char* const sample = column.unit == Unit::bytes ? "1000.0 KiB" : "00000";
        const float width =
            std::max(ImGui::CalcTextSize(column.heading).x, ImGui::CalcTextSize(sample).x) + ImGui::GetFontSize();
        if (column.unit != Unit::text) flags |= ImGuiTableColumnFlags_WidthFixed;
        ImGui::TableSetupColumn(column.heading, flags, column.unit == Unit::text ? weight : width);
    }
    ImGui::TableSetupScrollFreeze(0, 1);
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
    for (const Column& column : columns) {
        if (!ImGui::TableNextColumn()) continue;
        if (column.unit != Unit::text) align_right(column.heading);
        ImGui::TableHeader(column.heading);
        if (column.hint != nullptr && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", column.hint);
    }
}

std::vector<std::size_t> visible_order(const std::vector<Row>& rows, std::string_view filter) {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (contains(rows[i][0].text, filter)) order.push_back(i);
    }
    const ImGuiTableSortSpecs* const sorting = ImGui::TableGetSortSpecs();
    if (sorting == nullptr || sorting->SpecsCount == 0) return order;
    const ImGuiTableColumnSortSpecs& by = *sorting->Specs;
    std::ranges::stable_sort(order, [&](std::size_t first, std::size_t second) {
        if (by.SortDirection == ImGuiSortDirection_Descending) std::swap(first, second);
        const Cell& a = rows[first][by.ColumnIndex];
        const Cell& b = rows[second][by.ColumnIndex];
        return a.number != b.number ? a.number < b.number : a.text < b.text;
    });
    return order;
}

}  // namespace

std::optional<std::size_t> draw_table(const char* id, std::span<const Column> columns, const std::vector<Row>& rows,
                                      const TableOptions& options) {
    constexpr ImGuiTableFlags flags = ImGuiTableFlags_Sortable | ImGuiTableFlags_Resizable | ImGuiTableFlags_Hideable |
                                      ImGuiTableFlags_RowBg | ImGuiTableFlags_BordersOuter |
                                      ImGuiTableFlags_BordersInnerV | ImGuiTableFlags_ScrollY;
    std::optional<std::size_t> clicked;
    if (!ImGui::BeginTable(id, static_cast<int>(columns.size()), flags, {0, options.height})) return clicked;
    draw_header(columns, options.sort_by);
    const std::vector<std::size_t> order = visible_order(rows, options.filter);
    if (const auto line = std::ranges::find(order, options.selected); options.reveal && line != order.end()) {
        const float height = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
        ImGui::SetScrollY(static_cast<float>(line - order.begin() - 2) * height);
    }
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(order.size()));
    while (clipper.Step()) {
        for (int line = clipper.DisplayStart; line < clipper.DisplayEnd; ++line) {
            const std::size_t index = order[line];
            ImGui::TableNextRow();
            ImGui::TableNextColumn();
            // The name is drawn apart from the label, where ImGui would read `##` as the start of an id.
            ImGui::PushID(static_cast<int>(index));
            const ImVec2 start = ImGui::GetCursorPos();
            if (ImGui::Selectable("##row", options.selected == index, ImGuiSelectableFlags_SpanAllColumns)) {
                clicked = index;
            }
            ImGui::PopID();
            ImGui::SetCursorPos(start);
            for (std::size_t column = 0; column < columns.size(); ++column) {
                if (column == 0 || ImGui::TableNextColumn()) draw_cell(rows[index][column], columns[column].unit);
            }
        }
    }
    ImGui::EndTable();
    return clicked;
}

}  // namespace ebb::inspector
