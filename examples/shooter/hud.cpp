#include "view.hpp"

#include <fmt/core.h>
#include <imgui.h>

namespace shooter {
namespace {

constexpr ImU32 white = IM_COL32(240, 246, 255, 255);
constexpr ImU32 grey = IM_COL32(165, 182, 205, 255);
constexpr ImU32 blue = IM_COL32(80, 210, 255, 255);
constexpr ImU32 red = IM_COL32(255, 92, 110, 255);
constexpr ImU32 shade = IM_COL32(8, 12, 22, 200);
constexpr ImU32 track = IM_COL32(48, 60, 84, 255);
constexpr float middle = screen_width / 2.0F;

/// `align` is 0 for left, 0.5 for centred and 1 for right. Whole multiples keep the pixel font sharp.
void write(ImVec2 at, float align, float multiple, ImU32 colour, std::string_view text) {
    const char* const end = text.data() + text.size();
    const float width = ImGui::CalcTextSize(text.data(), end).x * multiple;
    ImGui::GetBackgroundDrawList()->AddText(nullptr, ImGui::GetFontSize() * multiple, {at.x - width * align, at.y},
                                            colour, text.data(), end);
}

void box(ImVec2 at, ImVec2 size, ImU32 colour) {
    ImGui::GetBackgroundDrawList()->AddRectFilled(at, {at.x + size.x, at.y + size.y}, colour);
}

void bar(ImVec2 at, ImVec2 size, float fraction, ImU32 colour) {
    box(at, size, track);
    box(at, {std::round(size.x * fraction), size.y}, colour);
}

void draw_loading_screen(const Game& game) {
    if (const Level* const level = game.stage().level()) write({middle, 260}, 0.5F, 4, white, level->title);
    const ebb::Progress progress = game.stage().progress();
    // Until the map is read, nobody knows how much there is to do.
    bar({middle - 240, 350}, {480, 10}, game.stage().level() != nullptr ? progress.fraction() : 0, blue);
    write({middle, 374}, 0.5F, 1, grey, fmt::format("{} of {} assets and instances", progress.done, progress.total));
    write({middle, 480}, 0.5F, 2, grey, "Arrows fly, Space fires");
}

void draw_status(const Game& game) {
    const Arena& arena = game.arena();
    box({0, 0}, {screen_width, 38}, shade);
    write({16, 5}, 0, 2, white, game.stage().level()->title);
    write({380, 5}, 0, 2, white, fmt::format("{:07}", arena.score));
    const int hull = arena.player() != nullptr ? arena.player()->hull : 0;
    for (int i = 0; i < Player::full_hull; ++i) {
        box({200 + 30 * static_cast<float>(i), 13}, {26, 12}, i < hull ? blue : track);
    }
    arena.entities.for_each<Enemy>(arena.groups.enemies, [](const Enemy& enemy) {
        const EnemyKind& kind = *enemy.squadron->kind;
        if (kind.motion != Motion::boss) return;
        const float left = static_cast<float>(enemy.health) / static_cast<float>(kind.health);
        bar({middle, 15}, {middle - 16, 8}, std::min(left, 1.0F), red);
    });

    box({0, screen_height - 20}, {screen_width, 20}, shade);
    write({16, screen_height - 17}, 0, 1, grey, "Arrows fly   Space fire   Tab autopilot   F1 inspector   P pause");
    write({screen_width - 16, screen_height - 17}, 1, 1, grey, fmt::format("{} entities", arena.entities.count()));
}

}  // namespace

void draw_hud(const Game& game, std::string_view notice) {
    if (game.loading()) {
        draw_loading_screen(game);
    } else {
        draw_status(game);
        if (notice.empty() && game.stage().cleared()) notice = "Level clear";
    }
    if (notice.empty()) return;
    box({0, 160}, {screen_width, 64}, shade);
    write({middle, 172}, 0.5F, 3, white, notice);
}

}  // namespace shooter
