// Game code asks for a scout or a spark. Only the three facades know groups, profiles and paths.

#include <ebb/ebb.hpp>

#include <array>
#include <cstdio>

using namespace std::chrono_literals;

namespace {

struct Enemy final : ebb::Entity {
    struct Data {
        int health = 1;
    };
    void on_show(const ebb::SpawnContext& /*context*/, const Data& data) { health = data.health; }
    int health = 0;
};

struct Bullet final : ebb::Entity {
    struct Data {
        ebb::Vec3 velocity;
    };
    void on_show(const ebb::SpawnContext& /*context*/, const Data& data) { velocity = data.velocity; }
    void on_update(const ebb::Tick& tick) override { translate(velocity * tick.seconds); }
    ebb::Vec3 velocity;
};

struct Effect final : ebb::Entity {};

enum class EnemyKind { scout, tank };

class EnemyPool {
public:
    explicit EnemyPool(ebb::EntityManager& entities) {
        entities.add_group("enemies", ebb::profiles::enemy()).value();
        kinds_ = {entities.spawner<Enemy>("enemies", "ships/scout.png"),
                  entities.spawner<Enemy>("enemies", "ships/tank.png")};
    }

    ebb::Result<ebb::EntityHandle> spawn(EnemyKind kind, ebb::Vec3 at) {
        const int health = kind == EnemyKind::tank ? 10 : 2;
        return kinds_[static_cast<std::size_t>(kind)].show_now({.position = at}, {.health = health});
    }

private:
    std::array<ebb::Spawner<Enemy>, 2> kinds_;
};

class BulletPool {
public:
    explicit BulletPool(ebb::EntityManager& entities) : entities_(entities) {
        entities.add_group("bullets", ebb::profiles::bullet()).value();
        lasers_ = entities.spawner<Bullet>("bullets", "laser.png");
    }

    ebb::Result<> fire(ebb::Vec3 from, ebb::Vec3 velocity) {
        const auto shot = lasers_.show_now({.position = from}, {.velocity = velocity});
        return shot ? entities_.hide_beyond(*shot, 45) : shot.error();
    }
    [[nodiscard]] int instances() const { return static_cast<int>(lasers_.stats().creations); }

private:
    ebb::EntityManager& entities_;
    ebb::Spawner<Bullet> lasers_;
};

class FxPool {
public:
    explicit FxPool(ebb::EntityManager& entities) {
        ebb::Profile profile = ebb::profiles::effect();
        profile.auto_recycle_delay = 500ms;
        entities.add_group("effects", profile).value();
        sparks_ = entities.spawner<Effect>("effects", "fx/spark.png");
    }

    /// False if there are so many that this one was dropped.
    bool spark(ebb::Vec3 at) { return sparks_.show_now({.position = at}).has_value(); }

private:
    ebb::Spawner<Effect> sparks_;
};

void play(ebb::Host& host, ebb::EntityManager& entities, EnemyPool& enemies, BulletPool& bullets, FxPool& fx) {
    const ebb::EntityHandle tank = enemies.spawn(EnemyKind::tank, {40, 0, 0}).value();
    std::printf("a tank with %d health\n", entities.get<Enemy>(tank)->health);

    for (int frame = 0; frame < 100; ++frame) {
        bullets.fire({}, {100, 0, 0}).value();
        host.tick(100ms);
    }
    std::printf("100 shots on %d instances\n", bullets.instances());

    int sparks = 0;
    for (int i = 0; i < 50; ++i) sparks += fx.spark({40, 0, 0}) ? 1 : 0;
    std::printf("%d of 50 sparks shown\n", sparks);
}

}  // namespace

int main() {
    ebb::Host host;
    auto content = std::make_unique<ebb::MemoryMount>();
    for (const char* name : {"ships/scout.png", "ships/tank.png", "laser.png", "fx/spark.png"}) {
        content->add(name, ebb::to_bytes("pixels")).value();
    }
    host.add<ebb::ResourceManager>().mount(std::move(content)).value();

    auto& entities = host.add<ebb::EntityManager>();
    EnemyPool enemies(entities);
    BulletPool bullets(entities);
    FxPool fx(entities);
    play(host, entities, enemies, bullets, fx);
}
