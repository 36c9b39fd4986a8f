#include "arena.hpp"

#include <algorithm>
#include <limits>

namespace shooter {
namespace {

Vec3 at_most_unit(Vec3 way) { return way * (1 / std::max(1.0F, std::hypot(way.x, way.y))); }

}  // namespace

Controls autopilot(const Arena& arena) {
    const Player* const player = arena.player();
    if (player == nullptr) return {};
    const Vec3 here = player->position();
    constexpr float home_row = screen_height - 120;

    Vec3 goal{screen_width / 2.0F, home_row};
    float nearest = std::numeric_limits<float>::max();
    const auto consider = [&](Vec3 place, float distance) {
        if (distance >= nearest) return;
        nearest = distance;
        goal = place;
    };
    arena.entities.for_each<Enemy>(arena.groups.enemies, [&](const Enemy& enemy) {
        const Vec3 at = enemy.position();
        if (on_screen(at, 0) && at.y < here.y - 80) consider({at.x, home_row}, std::abs(at.x - here.x));
    });
    arena.entities.for_each<Upgrade>(arena.groups.upgrades, [&](const Upgrade& upgrade) {
        if (upgrade.position().y > home_row - 160) consider(upgrade.position(), -upgrade.position().y);
    });

    Vec3 move = at_most_unit((goal - here) * 0.02F);
    arena.entities.for_each<Bullet>(arena.groups.bullets, [&](const Bullet& bullet) {
        if (!within(bullet.position(), here, 56)) return;
        const Vec3 away = here - (bullet.position() + bullet.velocity * 0.04F);
        const float squared = dot(away, away) + 1;
        move += away * (30'000 / (squared * squared));
    });
    return {.move = at_most_unit(move), .fire = true};
}

}  // namespace shooter
