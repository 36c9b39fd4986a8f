#include "stage.hpp"

#include <algorithm>

namespace shooter {

Stage::Stage(ebb::ResourceManager& resources, Arena& arena, ebb::Name map, bool gradual)
    : arena_(arena), map_(map), gradual_(gradual), scope_(resources.open_scope(map)) {
    if (gradual) {
        resources.load_async<Level>(map, {.scope = scope_},
                                    [this](ebb::Result<ebb::Asset<Level>> level) { on_loaded(std::move(level)); });
    } else {
        on_loaded(resources.load<Level>(map, {.scope = scope_}));
    }
}

Stage::~Stage() {
    // A scope never frees what a handle still holds, so the handles go first.
    level_.reset();
    for (auto& [name, squadron] : squadrons_) squadron.kind.reset();
    if (gradual_) {
        scope_.close_gradually();
    } else {
        scope_.close();
    }
}

void Stage::on_loaded(ebb::Result<ebb::Asset<Level>> level) {
    if (!level) {
        failure_ = level.error();
        return;
    }
    level_ = std::move(*level);
    for (const Wave& wave : level_->waves) {
        if (squadrons_.contains(wave.kind.name())) continue;
        const Squadron& added = squadron(wave.kind);
        added.bodies.warm_up(scope_);
        added.turrets.warm_up(scope_);
        added.shots.warm_up(scope_);
    }
}

const Squadron& Stage::squadron(const ebb::Asset<EnemyKind>& kind) {
    // Made anew for each wave, since a hot reload may have named other sprites.
    ebb::EntityManager& entities = arena_.entities;
    return squadrons_[kind.name()] = {.arena = &arena_,
                                      .scope = scope_,
                                      .kind = kind,
                                      .bodies = entities.spawner<Enemy>(arena_.groups.enemies, kind->sprite),
                                      .turrets = entities.spawner<Turret>(arena_.groups.turrets, kind->gun),
                                      .shots = entities.spawner<Bullet>(arena_.groups.bullets, kind->shot)};
}

float Stage::camera() const { return std::max(0.0F, static_cast<float>(level_->height - screen_height) - flown_); }

void Stage::advance(float seconds) {
    const float before = camera();
    flown_ += 48 * seconds;
    const float after = camera();
    for (const Wave& wave : level_->waves) {
        if (wave.y < before && wave.y >= after) launch(wave);
    }
}

void Stage::launch(const Wave& wave) {
    const Squadron& from = squadron(wave.kind);
    const bool hovers = wave.kind->motion == Motion::hover;
    const float centre = wave.x + arena_.random(-90, 90);
    for (int i = 0; i < wave.count; ++i) {
        // A V, with its point towards the player.
        const float rank = static_cast<float>(i) - static_cast<float>(wave.count - 1) / 2;
        const Vec3 position{centre + rank * (hovers ? 210.0F : 66.0F), -90 - std::abs(rank) * arena_.random(30, 50)};
        (void)from.bodies.show({.position = position, .rotation = facing(pi), .scope = scope_}, {&from});
    }
}

bool Stage::cleared() const { return camera() == 0 && arena_.entities.count(arena_.groups.enemies) == 0; }

}  // namespace shooter
