#include "arena.hpp"

#include <algorithm>

namespace shooter {

void Turret::on_show(const ebb::SpawnContext& /*context*/, const Data& data) {
    squadron = data.squadron;
    heading = pi;
    reload = data.delay;
}

void Turret::on_update(const ebb::Tick& tick) {
    const EnemyKind& kind = *squadron->kind;
    const ebb::Transform world = world_transform();
    if (kind.spin != 0) {
        heading += (position().x < 0 ? -kind.spin : kind.spin) * tick.seconds;
    } else if (const Player* const target = squadron->arena->player()) {
        heading = heading_of(target->position() - world.position);
    }
    // The body faces down.
    place({position(), facing(heading - pi)});

    if (!on_screen(world.position, 0)) return;
    reload -= tick.seconds;
    if (reload > 0) return;
    reload += kind.reload;
    const auto volley = static_cast<float>(kind.volley);
    for (int shot = 0; shot < kind.volley; ++shot) {
        const float angle = heading + kind.spread * (static_cast<float>(shot) - (volley - 1) / 2) / volley;
        const Vec3 way = direction(angle);
        (void)squadron->shots.show(
            {.position = world.position + way * 16, .rotation = facing(angle), .scope = squadron->scope},
            {way * kind.shot_speed});
    }
}

void Enemy::on_show(const ebb::SpawnContext& context, const Data& data) {
    squadron = data.squadron;
    const EnemyKind& kind = *squadron->kind;
    start = context.position;
    station = kind.motion == Motion::boss ? 170 : squadron->arena->random(100, 260);
    age = 0;
    health = kind.health;
    const Turret::Data turret{squadron, kind.reload * squadron->arena->random(0.3F, 1)};
    const auto guns = static_cast<float>(kind.guns);
    for (int gun = 0; gun < kind.guns; ++gun) {
        const float x = 2.6F * radius() * (static_cast<float>(gun) - (guns - 1) / 2) / guns;
        (void)squadron->turrets.show({.position = {x, 4}, .parent = handle(), .scope = squadron->scope}, turret);
    }
}

void Enemy::on_update(const ebb::Tick& tick) {
    age += tick.seconds;
    const float arrival = station + (start.y - station) * std::exp(-1.2F * age);
    const auto retreat = [this](float after) { return 60 * std::pow(std::max(0.0F, age - after), 2.0F); };
    switch (squadron->kind->motion) {
        case Motion::weave:
            set_position({start.x + 70 * std::sin(2 * age), start.y + 130 * age});
            break;
        case Motion::dive:
            set_position({start.x + (screen_width / 2.0F - start.x) * age * 0.2F, start.y + (90 + 16 * age) * age});
            break;
        case Motion::hover:
            set_position({start.x + 50 * std::sin(0.8F * age), arrival - retreat(10)});
            break;
        case Motion::boss:
            set_position({start.x + 220 * std::sin(0.4F * age), arrival - retreat(25)});
            break;
    }
    if (age > 8 && !on_screen(position(), 120)) hide();
}

void Enemy::hit() {
    if (--health > 0) return;
    Arena& arena = *squadron->arena;
    const EnemyKind& kind = *squadron->kind;
    ++arena.kills;
    arena.score += std::uint64_t{10} * kind.health;
    arena.explode(position(), radius());
    if (kind.motion == Motion::hover) (void)arena.upgrades.show({.position = position(), .scope = arena.scope});
    hide();
}

float Enemy::radius() const {
    const Sprite* const sprite = asset<Sprite>();
    return sprite != nullptr ? 0.2F * static_cast<float>(sprite->width + sprite->height) : 0;
}

}  // namespace shooter
