#include "view.hpp"

#include <SDL.h>

namespace shooter {
namespace {

void draw_map(SDL_Renderer* renderer, const Level& level, int camera) {
    const Tileset& tileset = *level.tileset;
    const int size = level.height / level.rows;
    const int end_row = std::min(level.rows, (camera + screen_height) / size + 1);
    for (const std::vector<int>& layer : level.layers) {
        for (int cell = camera / size * level.columns; cell < end_row * level.columns; ++cell) {
            const int tile = layer[cell] - 1;
            if (tile < 0) continue;
            const SDL_Rect from{tile % tileset.columns * tileset.tile_size, tile / tileset.columns * tileset.tile_size,
                                tileset.tile_size, tileset.tile_size};
            const SDL_Rect to{cell % level.columns * size, cell / level.columns * size - camera, size, size};
            SDL_RenderCopy(renderer, tileset.image->texture, &from, &to);
        }
    }
}

struct Look {
    Vec3 offset;
    float scale = 1;
    SDL_Color tint{255, 255, 255, 255};
};

void draw(SDL_Renderer* renderer, const ebb::Entity& entity, const Look& look) {
    const Sprite* const sprite = entity.asset<Sprite>();
    if (sprite == nullptr) return;
    const ebb::Transform world = entity.world_transform();
    const Vec3 centre = world.position + look.offset;
    const float width = static_cast<float>(sprite->width) * world.scale.x * look.scale;
    const float height = static_cast<float>(sprite->height) * world.scale.y * look.scale;
    const SDL_FRect to{centre.x - width / 2, centre.y - height / 2, width, height};
    SDL_SetTextureColorMod(sprite->texture, look.tint.r, look.tint.g, look.tint.b);
    SDL_SetTextureAlphaMod(sprite->texture, look.tint.a);
    SDL_RenderCopyExF(renderer, sprite->texture, nullptr, &to, heading_of(world.rotation) * 180 / pi, nullptr,
                      SDL_FLIP_NONE);
}

}  // namespace

void draw_world(SDL_Renderer* renderer, const Game& game) {
    if (game.loading()) return;
    draw_map(renderer, *game.stage().level(), static_cast<int>(game.stage().camera()));

    const Arena& arena = game.arena();
    const auto draw_group = [&](ebb::Name group, const Look& look) {
        arena.entities.for_each(group, [&](const ebb::Entity& entity) { draw(renderer, entity, look); });
    };
    const Look shadow{.offset = {14, 24}, .scale = 0.9F, .tint = {0, 0, 0, 70}};
    const Player* const player = arena.player();
    const bool blinking = player != nullptr && player->shield > 0 && std::fmod(player->shield, 0.2F) < 0.1F;
    const Look ship{.tint = {255, 255, 255, static_cast<Uint8>(blinking ? 110 : 255)}};

    draw_group(arena.groups.enemies, shadow);
    draw_group(arena.groups.player, shadow);
    draw_group(arena.groups.upgrades, {});
    draw_group(arena.groups.lasers, {});
    draw_group(arena.groups.bullets, {});
    draw_group(arena.groups.enemies, {});
    draw_group(arena.groups.turrets, {});
    draw_group(arena.groups.cannons, ship);
    draw_group(arena.groups.player, ship);
    arena.entities.for_each<Effect>(arena.groups.effects, [&](const Effect& effect) {
        const auto alpha = static_cast<Uint8>(255 * (1 - effect.age * effect.age));
        draw(renderer, effect, {.scale = 0.4F + std::sqrt(effect.age), .tint = {255, 255, 255, alpha}});
    });
}

}  // namespace shooter
