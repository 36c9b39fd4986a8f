#pragma once

#include "game.hpp"

namespace shooter {

/// The map and the entities.
void draw_world(SDL_Renderer* renderer, const Game& game);

/// The loading screen, or the score and the hull, through ImGui. `notice` is a line in the middle.
void draw_hud(const Game& game, std::string_view notice);

}  // namespace shooter
