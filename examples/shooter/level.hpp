#pragma once

#include "sprite.hpp"

#include <ebb/resource_manager.hpp>

namespace shooter {

/// A Tiled tileset (.tsx) of square tiles in one image.
struct Tileset {
    ebb::Asset<Sprite> image;
    int tile_size = 0;
    int columns = 0;
};

enum class Motion : std::uint8_t { weave, dive, hover, boss };

/// A Tiled object template (.tx), whose properties describe an enemy.
struct EnemyKind {
    ebb::Name sprite;
    ebb::Name gun;
    ebb::Name shot;
    Motion motion = Motion::weave;
    int health = 0;
    int guns = 0;
    /// Each gun fires this many shots over `spread` radians, every `reload` seconds.
    int volley = 0;
    float spread = 0;
    float reload = 0;
    float shot_speed = 0;
    /// Radians a second. With zero, the guns aim at the player.
    float spin = 0;
};

/// Enemies that arrive when the top of the screen reaches `y`.
struct Wave {
    ebb::Asset<EnemyKind> kind;
    float x = 0;
    float y = 0;
    int count = 0;
};

/// A Tiled map (.tmx), flown over from the bottom to the top.
struct Level {
    std::string title;
    ebb::Name next;
    ebb::Asset<Tileset> tileset;
    int columns = 0;
    int rows = 0;
    /// In pixels.
    int height = 0;
    /// Row by row; 0 is no tile, and 1 the tileset's first.
    std::vector<std::vector<int>> layers;
    std::vector<Wave> waves;
};

ebb::Result<> add_tiled_loaders(ebb::ResourceManager& resources);

}  // namespace shooter
