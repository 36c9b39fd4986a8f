// Ebb pools the entities; an EnTT system moves those that are shown.
#include <cstdio>
#include <ebb/entity_manager.hpp>

#include "entt_engine.hpp"

namespace {

struct Spark final : ebb::Entity {};

}  // namespace

int main() {
    EnttEngine engine;
    ebb::Host host;
    auto& entities = host.add<ebb::EntityManager>(ebb::EntityOptions{.engine = &engine});
    entities.add_group("sparks").value();
    const auto sparks = entities.spawner<Spark>("sparks");

    for (int frame = 0; frame < 100; ++frame) {
        entities.hide_beyond(sparks.show().value(), 9.5F).value();
        engine.registry.view<ebb::Transform, EnttEngine::Active>().each(
            [](ebb::Transform& spark) { spark.position.y += 1; });
        host.tick(std::chrono::milliseconds(16));
    }
    const ebb::PoolStats stats = sparks.stats();
    std::printf("%d sparks were shown on %d EnTT entities\n", static_cast<int>(stats.acquires),
                static_cast<int>(stats.creations));
}
