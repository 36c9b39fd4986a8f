// A list of assets is prefilled at the start, and each spawn goes back by itself after a delay.

#include <ebb/ebb.hpp>

#include <cstdio>

using namespace std::chrono_literals;

namespace {

struct Pickup final : ebb::Entity {};

// A game keeps this in a file: host.add<ebb::ProfileWatcher>().watch("profiles.toml").
constexpr std::string_view list = R"(
prefill = [
    ["coin.png", 8],
    "heart.png",      # 3
]
)";

void print(const char* when, const ebb::AnySpawner& spawner) {
    const ebb::PoolStats stats = spawner.stats();
    std::printf("%s: %d shown, %d idle\n", when, static_cast<int>(stats.active), static_cast<int>(stats.idle));
}

}  // namespace

int main() {
    ebb::Host host;
    auto content = std::make_unique<ebb::MemoryMount>();
    for (const char* name : {"coin.png", "heart.png"}) content->add(name, ebb::to_bytes("pixels")).value();
    host.add<ebb::ResourceManager>(ebb::ResourceOptions{.workers = 0}).mount(std::move(content)).value();

    auto& entities = host.add<ebb::EntityManager>();
    entities.add_group<Pickup>("pickups").value();
    entities.configure(ebb::parse_pool_config(list, "the list").value()).value();
    for (int frame = 0; frame < 5; ++frame) host.tick(16ms);

    const auto coins = entities.spawner<Pickup>("pickups", "coin.png");
    print("hearts", entities.spawner<Pickup>("pickups", "heart.png"));
    print("coins", coins);

    for (const auto delay : {1s, 1s, 3s}) entities.hide_after(coins.show().value(), delay).value();
    print("dropped", coins);
    host.tick(2s);
    print("after 2 s", coins);
    host.tick(2s);
    print("after 4 s", coins);
}
