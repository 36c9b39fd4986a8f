// Loads an asset from memory and shows an entity of it, with the run time alone.
#include <ebb/ebb.hpp>

#include "check.hpp"

namespace {

struct Ship final : ebb::Entity {};

}  // namespace

int main() {
    ebb::MemoryMount files;
    check(files.add("hull", ebb::to_bytes("steel")) && files.add("ship", ebb::to_bytes("red"), {"hull"}),
          "the files are added");
    ebb::Host host;
    auto& resources = host.add<ebb::ResourceManager>();
    auto& entities = host.add<ebb::EntityManager>();
    check(resources.mount(std::make_unique<ebb::MemoryMount>(files)) && entities.add_group("ships"), "all is set up");

    const ebb::Result<ebb::EntityHandle> ship = entities.spawner<Ship>("ships", "ship").show();
    while (entities.loading_count() != 0) host.tick(std::chrono::milliseconds(16));
    check(ship && entities.get(*ship) != nullptr, "the ship is shown");
    check(ebb::as_text(*entities.get(*ship)->asset<ebb::Bytes>()) == "red", "it has its asset");
    check(ebb::to_json(ebb::take_snapshot(host)).find("\"hull\"") != std::string::npos, "a snapshot has the hull");
}
