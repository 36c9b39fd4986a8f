#include "arena.hpp"

namespace shooter {

void collide(Arena& arena) {
    ebb::EntityManager& entities = arena.entities;

    entities.for_each<Enemy>(arena.groups.enemies, [&](Enemy& enemy) {
        const Vec3 centre = enemy.position();
        const float radius = enemy.radius();
        if (!on_screen(centre, 0)) return;
        if (Player* const player = arena.player(); player != nullptr && within(player->position(), centre, radius)) {
            player->hit();
        }
        entities.for_each<Bullet>(arena.groups.lasers, [&](Bullet& laser) {
            if (!within(laser.position(), centre, radius + 4) || enemy.health <= 0) return;
            arena.throw_sparks(laser.position(), 1);
            laser.hide();
            enemy.hit();
        });
    });

    if (arena.player() == nullptr) return;
    const Vec3 cockpit = arena.player()->position();
    entities.for_each<Upgrade>(arena.groups.upgrades, [&](Upgrade& upgrade) {
        if (!within(upgrade.position(), cockpit, 48)) return;
        upgrade.hide();
        arena.player()->upgrade();
    });
    bool struck = false;
    entities.for_each<Bullet>(arena.groups.bullets, [&](Bullet& bullet) {
        if (!within(bullet.position(), cockpit, 9)) return;
        bullet.hide();
        struck = true;
    });
    if (struck) arena.player()->hit();
}

}  // namespace shooter
