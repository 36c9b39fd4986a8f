#include "history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "colors.hpp"

namespace ebb::inspector {
namespace {

/// A round, even number that is not below `peak`.
float axis_top(float peak) {
    if (peak <= 10) return std::max(2.0F, 2 * std::ceil(peak / 2));
    const float step = std::pow(10.0F, std::floor(std::log10(peak / 2)));
    return 2 * step * std::ceil(peak / (2 * step));
}

ImU32 faint(ImU32 color) { return (color & ~IM_COL32_A_MASK) | IM_COL32(0, 0, 0, 60); }

void draw_legend(const PoolStats& stats) {
    ImGui::TextColored(ImColor(active_color), "%s", fmt::format("active {}", stats.active).c_str());
    ImGui::SameLine(0, ImGui::GetFontSize());
    ImGui::TextColored(ImColor(idle_color), "%s", fmt::format("idle {}", stats.idle).c_str());
    ImGui::SameLine(0, ImGui::GetFontSize());
    ImGui::TextDisabled("stacked");
}

/// The area between the axes.
struct Plot {
    ImVec2 low;
    ImVec2 high;
    Duration end;
    Duration shown;
    float top;

    [[nodiscard]] ImVec2 at(Duration time, float count) const {
        const auto age = static_cast<float>(to_seconds(end - time) / to_seconds(shown));
        return {std::round(high.x - age * (high.x - low.x)), high.y - count / top * (high.y - low.y)};
    }
};

void draw_axes(ImDrawList& list, const Plot& plot) {
    const ImU32 dim = ImGui::GetColorU32(ImGuiCol_TextDisabled);
    list.AddRectFilled(plot.low, plot.high, ImGui::GetColorU32(ImGuiCol_FrameBg, 0.35F));
    for (const float count : {0.0F, plot.top / 2, plot.top}) {
        const std::string label = fmt::format("{:.0f}", count);
        const ImVec2 size = ImGui::CalcTextSize(label.c_str());
        const float y = std::round(plot.at(plot.end, count).y);
        list.AddLine({plot.low.x, y}, {plot.high.x, y}, ImGui::GetColorU32(ImGuiCol_Border));
        list.AddText({plot.low.x - size.x - 4, y - size.y / 2}, dim, label.c_str());
    }
    list.AddText({plot.low.x, plot.high.y + 2}, dim, fmt::format("{:.0f} s ago", to_seconds(plot.shown)).c_str());
    list.AddText({plot.high.x - ImGui::CalcTextSize("now").x, plot.high.y + 2}, dim, "now");
}

void draw_points(ImDrawList& list, const Plot& plot, const History::Points& points) {
    std::vector<ImVec2> active;
    std::vector<ImVec2> total;
    for (const History::Point& point : points) {
        const ImVec2 lower = plot.at(point.time, point.active);
        const ImVec2 upper = plot.at(point.time, point.active + point.idle);
        if (!active.empty() && active.back().x == lower.x) continue;
        if (!active.empty()) {
            list.AddRectFilled({active.back().x, lower.y}, {lower.x, plot.high.y}, faint(active_color));
            list.AddRectFilled({active.back().x, upper.y}, lower, faint(idle_color));
        }
        active.push_back(lower);
        total.push_back(upper);
    }
    list.AddPolyline(total.data(), static_cast<int>(total.size()), idle_color, ImDrawFlags_None, 1);
    list.AddPolyline(active.data(), static_cast<int>(active.size()), active_color, ImDrawFlags_None, 1);
}

void draw_readout(ImDrawList& list, const Plot& plot, const History::Points& points) {
    const auto distance = [&](const History::Point& point) {
        return std::abs(plot.at(point.time, 0).x - ImGui::GetMousePos().x);
    };
    const History::Point& point = *std::ranges::min_element(points, {}, distance);
    list.AddLine(plot.at(point.time, 0), plot.at(point.time, plot.top), ImGui::GetColorU32(ImGuiCol_TextDisabled));
    ImGui::SetTooltip("%.1f s ago: %.0f active, %.0f idle", to_seconds(plot.end - point.time),
                      static_cast<double>(point.active), static_cast<double>(point.idle));
}

}  // namespace

void History::record(Duration now, const std::vector<AnyPool>& pools) {
    next_ = after(now - now % interval, interval);
    for (const AnyPool& pool : pools) {
        Points& points = series_[pool.name()];
        const PoolStats stats = pool.stats();
        points.push_back({now, static_cast<float>(stats.active), static_cast<float>(stats.idle)});
        while (now - points.front().time > span) points.pop_front();
    }
    std::erase_if(series_, [now](const auto& entry) { return entry.second.back().time != now; });
}

void History::plot(const AnyPool& pool) const {
    draw_legend(pool.stats());
    const auto found = series_.find(pool.name());
    if (found == series_.end()) return ImGui::TextDisabled("No samples yet: call Inspector::sample each frame.");
    const Points& points = found->second;
    float peak = 0;
    for (const Point& point : points) peak = std::max(peak, point.active + point.idle);

    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const ImVec2 size = ImGui::GetContentRegionAvail();
    const float line = ImGui::GetTextLineHeight();
    const float top = axis_top(peak);
    const float margin = ImGui::CalcTextSize(fmt::format("{:.0f}", top).c_str()).x + 4;
    if (size.x < margin + line || size.y < 3 * line) return;
    const Plot plot{{corner.x + margin, std::round(corner.y + line / 2)},
                    {corner.x + size.x - 1, corner.y + size.y - line - 4},
                    points.back().time,
                    std::max(points.back().time - points.front().time, span / 6),
                    top};
    ImGui::Dummy(size);
    ImDrawList& list = *ImGui::GetWindowDrawList();
    draw_axes(list, plot);
    draw_points(list, plot, points);
    if (ImGui::IsItemHovered()) draw_readout(list, plot, points);
}

}  // namespace ebb::inspector
