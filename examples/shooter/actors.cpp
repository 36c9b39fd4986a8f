#include "arena.hpp"

#include <algorithm>
#include <array>

namespace shooter {
namespace {

struct Hardpoint {
    const char* socket;
    Vec3 position;
    float heading;
};

/// In pairs, in the order in which upgrades fill them.
constexpr std::array<Hardpoint, 6> hardpoints = {{{"left_root", {-12, -4}, 0},
                                                  {"right_root", {12, -4}, 0},
                                                  {"left_wing", {-22, 4}, -0.06F},
                                                  {"right_wing", {22, 4}, 0.06F},
                                                  {"left_tip", {-32, 12}, -0.2F},
                                                  {"right_tip", {32, 12}, 0.2F}}};

}  // namespace

void Bullet::on_update(const ebb::Tick& tick) {
    const Vec3 next = position() + velocity * tick.seconds;
    set_position(next);
    if (!on_screen(next, 16)) hide();
}

void Effect::on_show(const ebb::SpawnContext& /*context*/, const Data& data) {
    motion = data;
    age = 0;
    hide_after(std::chrono::duration_cast<ebb::Duration>(std::chrono::duration<float>(data.seconds)));
}

void Effect::on_update(const ebb::Tick& tick) {
    age = std::min(1.0F, age + tick.seconds / motion.seconds);
    translate(motion.velocity * tick.seconds);
}

void Upgrade::on_update(const ebb::Tick& tick) {
    translate({0, 110 * tick.seconds});
    if (!on_screen(position(), 40)) hide();
}

void Cannon::on_show(const ebb::SpawnContext& /*context*/, const Data& data) {
    arena = data.arena;
    reload = 0;
}

void Cannon::on_update(const ebb::Tick& tick) {
    reload -= tick.seconds;
    if (reload > 0 || !arena->controls.fire) return;
    reload = 0.09F;
    const ebb::Transform muzzle = world_transform() * ebb::Transform{.position = {0, -22}};
    (void)arena->lasers.show({.position = muzzle.position, .rotation = muzzle.rotation, .scope = arena->scope},
                             {muzzle.rotation * Vec3{0, -820}});
}

void Player::on_create() {
    for (const Hardpoint& point : hardpoints) define_socket(point.socket, {point.position, facing(point.heading)});
}

void Player::on_show(const ebb::SpawnContext& /*context*/, const Data& data) {
    arena = data.arena;
    hull = full_hull;
    cannon_pairs = 0;
    shield = 2;
    upgrade();
}

void Player::on_update(const ebb::Tick& tick) {
    shield -= tick.seconds;
    const Vec3 next = position() + arena->controls.move * (380 * tick.seconds);
    set_position({std::clamp(next.x, 30.0F, screen_width - 30.0F), std::clamp(next.y, 40.0F, screen_height - 40.0F)});
}

void Player::upgrade() {
    hull = std::min(hull + 1, full_hull);
    if (cannon_pairs == std::ssize(hardpoints) / 2) return;
    for (int side = 0; side < 2; ++side) {
        const ebb::Name socket = hardpoints[2 * cannon_pairs + side].socket;
        (void)arena->cannons.show({.parent = handle(), .socket = socket, .scope = arena->scope}, {arena});
    }
    ++cannon_pairs;
}

void Player::hit() {
    if (shield > 0) return;
    shield = 1.5F;
    arena->throw_sparks(position(), 12);
    if (--hull > 0) return;
    ++arena->ships_lost;
    arena->explode(position(), 44);
    hide();
}

}  // namespace shooter
