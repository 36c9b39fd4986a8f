#pragma once

#include "actors.hpp"

#include <random>

namespace shooter {

/// What the keyboard, or the autopilot, asks of the ship.
struct Controls {
    /// No longer than 1.
    Vec3 move;
    bool fire = false;
};

/// What the actors share, and what lasts from level to level.
struct Arena {
    /// Adds the groups, with their presets, or with a profile that pools nothing.
    Arena(ebb::EntityManager& entity_manager, ebb::ScopeId game_scope, std::uint32_t seed, bool pooling);

    /// Loads the shared sprites and makes their instances, over the coming ticks.
    void warm_up() const;
    float random(float least, float most);
    /// Null between lives.
    [[nodiscard]] Player* player() const { return entities.get<Player>(ship); }
    void throw_sparks(Vec3 position, int count);
    void explode(Vec3 position, float radius);

    ebb::EntityManager& entities;
    struct Groups {
        ebb::Name player = "player";
        ebb::Name cannons = "cannons";
        ebb::Name lasers = "lasers";
        ebb::Name enemies = "enemies";
        ebb::Name turrets = "turrets";
        ebb::Name bullets = "bullets";
        ebb::Name upgrades = "upgrades";
        ebb::Name effects = "effects";
    } groups;
    ebb::Spawner<Player> ships;
    ebb::Spawner<Cannon> cannons;
    ebb::Spawner<Bullet> lasers;
    ebb::Spawner<Upgrade> upgrades;
    ebb::Spawner<Effect> sparks;
    ebb::Spawner<Effect> blasts;

    /// The scope of what is shown from these spawners.
    ebb::ScopeId scope;
    ebb::EntityHandle ship;
    Controls controls;
    std::uint64_t score = 0;
    std::uint64_t kills = 0;
    std::uint64_t ships_lost = 0;
    std::mt19937 dice;
};

/// Lasers hit enemies; bullets, enemies and upgrades hit the player.
void collide(Arena& arena);

/// Plays: dodges what is near, fetches upgrades, and lines up under an enemy.
Controls autopilot(const Arena& arena);

}  // namespace shooter
