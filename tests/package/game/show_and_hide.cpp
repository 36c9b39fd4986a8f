// Shows and hides entities from the content folder or pack that it is given, and sees the whole chain freed.
#include <ebb/ebb.hpp>

#include "check.hpp"

namespace {

int ships_created = 0;
int ships_destroyed = 0;

struct Ship final : ebb::Entity {
    void on_create() override { ++ships_created; }
    void on_destroy() override { ++ships_destroyed; }
};

}  // namespace

int main(int argc, char** argv) {
    check(argc == 3, "the arguments are a content folder and an asset");
    ebb::Host host;
    auto& resources = host.add<ebb::ResourceManager>();
    auto& entities = host.add<ebb::EntityManager>();
    check(resources.mount(argv[1]).has_value(), "the content mounts");
    check(entities.add_group("ships").has_value(), "the group is added");

    const ebb::Name asset(argv[2]);
    const ebb::Spawner<Ship> ships = entities.spawner<Ship>("ships", asset);
    for (int round = 0; round < 3; ++round) {
        const ebb::Result<ebb::EntityHandle> ship = ships.show_now();
        check(ship && entities.count() == 1, "a ship is shown");
        host.tick(std::chrono::milliseconds(16));
        check(entities.hide(*ship) && entities.count() == 0, "the ship is hidden");
    }
    check(ships_created == 1, "one instance serves every show");
    check(static_cast<bool>(resources.find_any(asset)), "the idle instance holds its asset");

    host.add<ebb::ObjectPoolManager>().collect();
    check(ships_destroyed == 1 && !resources.find_any(asset), "the instance and its asset are freed");
}
