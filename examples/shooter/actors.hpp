#pragma once

#include "geometry.hpp"
#include "level.hpp"

#include <ebb/entity_manager.hpp>

namespace shooter {

struct Arena;

/// Flies straight until it leaves the screen.
struct Bullet final : ebb::Entity {
    struct Data {
        Vec3 velocity;
    };
    void on_show(const ebb::SpawnContext& /*context*/, const Data& data) { velocity = data.velocity; }
    void on_update(const ebb::Tick& tick) override;

    Vec3 velocity;
};

/// Drifts, grows and fades.
struct Effect final : ebb::Entity {
    struct Data {
        Vec3 velocity;
        float seconds = 0;
    };
    void on_show(const ebb::SpawnContext& context, const Data& data);
    void on_update(const ebb::Tick& tick) override;

    Data motion;
    /// From 0 to 1.
    float age = 0;
};

/// Gives the player another pair of cannons.
struct Upgrade final : ebb::Entity {
    void on_update(const ebb::Tick& tick) override;
};

/// The player's weapon, attached to a socket of the ship.
struct Cannon final : ebb::Entity {
    struct Data {
        Arena* arena = nullptr;
    };
    void on_show(const ebb::SpawnContext& context, const Data& data);
    void on_update(const ebb::Tick& tick) override;

    Arena* arena = nullptr;
    float reload = 0;
};

struct Player final : ebb::Entity {
    static constexpr int full_hull = 5;

    struct Data {
        Arena* arena = nullptr;
    };
    void on_create() override;
    void on_show(const ebb::SpawnContext& context, const Data& data);
    void on_update(const ebb::Tick& tick) override;
    /// Repairs the hull, and adds a pair of cannons if there are sockets left.
    void upgrade();
    void hit();

    Arena* arena = nullptr;
    int hull = 0;
    int cannon_pairs = 0;
    /// Seconds for which hits do no harm.
    float shield = 0;
};

struct Squadron;

/// An enemy's weapon, attached to its body.
struct Turret final : ebb::Entity {
    struct Data {
        const Squadron* squadron = nullptr;
        /// Seconds until the first volley.
        float delay = 0;
    };
    void on_show(const ebb::SpawnContext& context, const Data& data);
    void on_update(const ebb::Tick& tick) override;

    const Squadron* squadron = nullptr;
    float heading = 0;
    float reload = 0;
};

struct Enemy final : ebb::Entity {
    struct Data {
        const Squadron* squadron = nullptr;
    };
    void on_show(const ebb::SpawnContext& context, const Data& data);
    void on_update(const ebb::Tick& tick) override;
    void hit();
    [[nodiscard]] float radius() const;

    const Squadron* squadron = nullptr;
    Vec3 start;
    /// The height at which it hovers.
    float station = 0;
    float age = 0;
    int health = 0;
};

/// What it takes to show one kind of enemy in one level.
struct Squadron {
    Arena* arena = nullptr;
    ebb::ScopeId scope;
    ebb::Asset<EnemyKind> kind;
    ebb::Spawner<Enemy> bodies;
    ebb::Spawner<Turret> turrets;
    ebb::Spawner<Bullet> shots;
};

}  // namespace shooter
