#include "arena.hpp"

namespace shooter {

Arena::Arena(ebb::EntityManager& entity_manager, ebb::ScopeId game_scope, std::uint32_t seed, bool pooling)
    : entities(entity_manager), scope(game_scope), dice(seed) {
    // A pool that is always full gives each show an instance of its own, which is destroyed when it hides.
    const ebb::Profile unpooled{.soft_capacity = 0, .hard_capacity = 0, .overflow = ebb::Overflow::one_shot};
    using enum ebb::Kind;
    for (const auto& [group, kind] :
         {std::pair(groups.player, general), std::pair(groups.cannons, general), std::pair(groups.lasers, bullet),
          std::pair(groups.enemies, enemy), std::pair(groups.turrets, enemy), std::pair(groups.bullets, bullet),
          std::pair(groups.upgrades, pickup), std::pair(groups.effects, effect)}) {
        entities.add_group(group, pooling ? ebb::profiles::preset(kind) : unpooled).value();
    }
    ships = entities.spawner<Player>(groups.player, "common/player.png");
    cannons = entities.spawner<Cannon>(groups.cannons, "common/cannon.png");
    lasers = entities.spawner<Bullet>(groups.lasers, "common/laser.png");
    upgrades = entities.spawner<Upgrade>(groups.upgrades, "common/upgrade.png");
    sparks = entities.spawner<Effect>(groups.effects, "common/spark.png");
    blasts = entities.spawner<Effect>(groups.effects, "common/blast.png");
}

void Arena::warm_up() const {
    for (const ebb::AnySpawner& spawner :
         std::initializer_list<ebb::AnySpawner>{ships, cannons, lasers, upgrades, sparks, blasts}) {
        spawner.warm_up(scope);
    }
}

// The standard's distributions differ between libraries; its engines do not.
float Arena::random(float least, float most) {
    return least + (most - least) * static_cast<float>(dice() >> 8U) * 0x1p-24F;
}

void Arena::throw_sparks(Vec3 position, int count) {
    for (int i = 0; i < count; ++i) {
        const Vec3 way = direction(random(-pi, pi));
        (void)sparks.show({.position = position, .scope = scope}, {way * random(60, 280), random(0.2F, 0.5F)});
    }
}

void Arena::explode(Vec3 position, float radius) {
    const float size = radius / 24;
    (void)blasts.show({.position = position, .scale = {size, size, 1}, .scope = scope}, {{}, 0.45F});
    throw_sparks(position, static_cast<int>(radius * 0.6F));
}

}  // namespace shooter
