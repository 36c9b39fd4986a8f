// The next level loads while this one runs. A change of mind cancels it, and what two levels share stays loaded.

#include <ebb/ebb.hpp>

#include <algorithm>
#include <cstdio>

using namespace std::chrono_literals;

namespace {

struct Monster final : ebb::Entity {};

struct Game {
    Game() {
        auto content = std::make_unique<ebb::MemoryMount>();
        for (const char* name : {"tiles.png", "wolf.png", "bat.png", "crab.png"}) content->add(name, {}).value();
        for (const char* name : {"forest.map", "cave.map", "beach.map"}) content->add(name, {}, {"tiles.png"}).value();
        resources.mount(std::move(content)).value();
        entities.add_group("monsters", ebb::profiles::enemy()).value();
    }

    ebb::Scope preload(ebb::Name map, ebb::Name monster) {
        ebb::Scope level = resources.load_scene<ebb::Bytes>(map, [map](const auto& loaded) {
            const std::string outcome(loaded ? "loaded" : ebb::to_string(loaded.error().code()));
            std::printf("%s: %s\n", map.string().c_str(), outcome.c_str());
        });
        entities.spawner<Monster>("monsters", monster).warm_up(6, level);
        return level;
    }

    void wait_for(const ebb::Scope& level) {
        while (!level.progress().finished()) host.tick(16ms);
    }

    void print() const {
        std::vector<std::string> names;
        for (const ebb::AssetStatus& asset : resources.assets()) names.push_back(asset.name.string());
        std::ranges::sort(names);
        std::printf("  %d shown; in memory:", static_cast<int>(entities.count()));
        for (const std::string& name : names) std::printf(" %s", name.c_str());
        std::printf("\n");
    }

    ebb::Host host;
    ebb::ResourceManager& resources = host.add<ebb::ResourceManager>(ebb::ResourceOptions{.workers = 0});
    ebb::EntityManager& entities = host.add<ebb::EntityManager>();
};

}  // namespace

int main() {
    Game game;
    ebb::Scope level = game.preload("forest.map", "wolf.png");
    game.wait_for(level);
    game.entities.spawner<Monster>("monsters", "wolf.png").show({.scope = level}).value();
    game.print();

    ebb::Scope next = game.preload("cave.map", "bat.png");
    next.close();

    next = game.preload("beach.map", "crab.png");
    game.wait_for(next);
    // This closes the forest: its wolf is hidden, and what only it needed is freed.
    level = std::move(next);
    game.print();
}
