#include <fmt/core.h>
#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>

#ifdef EBB_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

#include "bench.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

/// Deals the entities to replace: a different random tenth each frame.
class Victims {
public:
    explicit Victims(std::size_t count) : tenth_(count / 10) {
        for (std::uint32_t round = 0; round < 4; ++round)
            std::ranges::copy(shuffled(count, round), std::back_inserter(all_));
    }

    std::span<const std::uint32_t> next() {
        at_ = (at_ + tenth_) % all_.size();
        return std::span(all_).subspan(at_, tenth_);
    }

private:
    std::vector<std::uint32_t> all_;
    std::size_t tenth_;
    std::size_t at_ = 0;
};

ebb::Vec3 position_of(std::size_t index) { return {static_cast<float>(index), 2, 3}; }

constexpr ebb::Vec3 speed{1, 2, 0};

struct Shot : ebb::Entity {
    using Data = ebb::Vec3;
    ebb::Vec3 velocity;
    float lifetime = 0;

    void on_show(const ebb::SpawnContext& /*context*/, const Data& given) {
        velocity = given;
        lifetime = 2;
    }
};

struct MovingShot final : Shot {
    void on_update(const ebb::Tick& tick) override { translate(velocity * tick.seconds); }
};

template <class T>
struct Scene {
    explicit Scene(std::size_t count) {
        ebb::MemoryMount files;
        files.add("shot.png", {}).value();
        host.add<ebb::ResourceManager>().mount(std::make_unique<ebb::MemoryMount>(files)).value();
        entities.add_group("shots").value();
        shots = entities.spawner<T>("shots", "shot.png");
        for (std::size_t i = 0; i < count; ++i) handles.push_back(*shots.show_now({.position = position_of(i)}, speed));
    }
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene() {
        // The next case starts from fresh memory, as its peer does.
        host.shutdown();
        ebb::ReferencePool::trim_all();
    }

    ebb::Host host;
    ebb::EntityManager& entities = host.add<ebb::EntityManager>();
    ebb::Spawner<T> shots;
    std::vector<ebb::EntityHandle> handles;
};

void churn_ebb(benchmark::State& state, std::size_t count) {
    Scene<Shot> scene(count);
    Victims victims(count);
    for ([[maybe_unused]] auto step : state) {
        const auto frame = victims.next();
        for (const std::uint32_t index : frame) scene.entities.hide(scene.handles[index]).value();
        for (const std::uint32_t index : frame)
            scene.handles[index] = *scene.shots.show({.position = position_of(index)}, speed);
        scene.host.tick(16ms);
    }
    count_items(state, count / 10);
}

#ifdef EBB_HAS_ENTT
void churn_entt(benchmark::State& state, std::size_t count) {
    struct Velocity {
        ebb::Vec3 value;
    };
    struct Lifetime {
        float seconds;
    };
    entt::registry registry;
    // Keeping the storages saves the registry a lookup on each emplace.
    auto& transforms = registry.storage<ebb::Transform>();
    auto& velocities = registry.storage<Velocity>();
    auto& lifetimes = registry.storage<Lifetime>();
    const auto create = [&](std::size_t index) {
        const entt::entity entity = registry.create();
        transforms.emplace(entity, ebb::Transform{.position = position_of(index)});
        velocities.emplace(entity, speed);
        lifetimes.emplace(entity, 2.0F);
        return entity;
    };
    std::vector<entt::entity> handles;
    for (std::size_t i = 0; i < count; ++i) handles.push_back(create(i));
    Victims victims(count);
    for ([[maybe_unused]] auto step : state) {
        const auto frame = victims.next();
        for (const std::uint32_t index : frame) registry.destroy(handles[index]);
        for (const std::uint32_t index : frame) handles[index] = create(index);
    }
    count_items(state, count / 10);
}
#endif

constexpr std::size_t updated = 10'000;

void update_ebb(benchmark::State& state) {
    Scene<MovingShot> scene(updated);
    for ([[maybe_unused]] auto step : state) scene.host.tick(16ms);
    if (scene.entities.get(scene.handles[0])->position() == position_of(0)) state.SkipWithError("nothing moved");
    count_items(state, updated);
}

}  // namespace

// Outside the unnamed namespace, where the compiler would see that there is one override and call it directly.
struct Actor {
    virtual ~Actor() = default;
    virtual void update(float /*seconds*/) {}
};

struct MovingActor final : Actor {
    ebb::Transform transform;
    ebb::Vec3 velocity = speed;
    float lifetime = 2;

    void update(float seconds) override { transform.position += velocity * seconds; }
};

void add_entity_cases() {
    for (const auto& size : {std::pair("1k", 1'000U), std::pair("10k", 10'000U), std::pair("100k", 100'000U)}) {
        const std::size_t count = size.second;
        add(fmt::format("churn_{}/ebb", size.first), [=](auto& state) { churn_ebb(state, count); });
#ifdef EBB_HAS_ENTT
        add(fmt::format("churn_{}/entt", size.first), [=](auto& state) { churn_entt(state, count); });
#endif
    }
    add("update_10k/ebb", update_ebb);
    add("update_10k/virtual_loop", [](benchmark::State& state) {
        std::vector<std::unique_ptr<Actor>> actors(updated);
        for (auto& actor : actors) actor = std::make_unique<MovingActor>();
        float seconds = 0.016F;
        for ([[maybe_unused]] auto step : state) {
            benchmark::DoNotOptimize(seconds);
            for (const auto& actor : actors) actor->update(seconds);
        }
        count_items(state, updated);
    });
}

}  // namespace bench
