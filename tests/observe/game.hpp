#pragma once

#include <ebb/advice.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/memory_mount.hpp>

#include "content/folder.hpp"
#include "support/diagnostics_log.hpp"

namespace ebb::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

struct Ship final : Entity {};
struct Drone final : Entity {};
struct Thing final : Object<int> {};

/// A host with a little content, in which `ship.gltf` needs `hull.png`.
struct Game {
    Game() {
        MemoryMount content;
        content.add("hull.png", to_bytes("pixels"), {}, "Textures").value();
        content.add("ship.gltf", to_bytes("mesh"), {"hull.png"}, "Models").value();
        content.add("map.tmx", to_bytes("tiles"), {}, "Maps").value();
        resources.mount(std::make_unique<MemoryMount>(content), "base").value();
    }

    /// Shows up to `count` at once, then hides them.
    template <class T>
    void burst(const Spawner<T>& spawner, int count, ScopeId scope = {}) {
        std::vector<EntityHandle> shown;
        for (int i = 0; i < count; ++i) {
            if (const Result<EntityHandle> one = spawner.show_now({.scope = scope})) shown.push_back(*one);
        }
        for (const EntityHandle one : shown) entities.hide(one).value();
    }

    void run(int ticks, Duration each = 16ms) {
        for (int i = 0; i < ticks; ++i) host.tick(each);
    }

    DiagnosticsLog log;
    Host host;
    ResourceManager& resources = host.add<ResourceManager>(ResourceOptions{.workers = 0});
    ObjectPoolManager& pools = host.add<ObjectPoolManager>();
    EntityManager& entities = host.add<EntityManager>();
};

inline const fs::path snapshot_fixture = fs::path(EBB_FIXTURES) / "v1/snapshot.json";

}  // namespace ebb::test
