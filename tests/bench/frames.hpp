#pragma once

#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>

#include <bit>

#include "bench.hpp"

// What the whole-frame cases share. A game has `show(const Order&)`, `tick()` and `Picture draw(Picture)`.
namespace bench {

constexpr ebb::Duration frame_time = std::chrono::milliseconds(16);
/// As `Tick::seconds` has it.
constexpr auto frame_seconds = static_cast<float>(ebb::to_seconds(frame_time));

/// One shot, as every game is told to show it.
struct Order {
    ebb::Vec3 position;
    ebb::Vec3 velocity;
    int frames;
    // Only mixed frames use the rest.
    unsigned type;
    bool child;
    /// If not zero, its own update ends it after this many frames, which is before its timer.
    int own_frames;
};

/// Too long for a branch predictor to learn.
inline const std::vector<Order>& orders() {
    static const std::vector<Order> all = [] {
        std::mt19937 random(7);
        const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
        const auto near = [&] { return static_cast<float>(below(2000)) / 10 - 100; };
        std::vector<Order> made(1U << 16U);
        for (Order& order : made) {
            order = {{near(), near(), near()},
                     {near(), near(), near()},
                     30 + static_cast<int>(below(61)),
                     below(8),
                     below(10) == 0,
                     0};
            if (below(4) == 0) order.own_frames = order.frames - 1;
        }
        return made;
    }();
    return all;
}

/// What a frame has drawn. Its sum is exact, so every game must arrive at the same.
struct Picture {
    std::uint64_t sum = 0;
    std::size_t items = 0;

    static std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
    void add(ebb::Vec3 position) {
        sum += bits(position.x) + bits(position.y) + bits(position.z);
        ++items;
    }
    /// If `ordered`, the sum depends on the order too.
    template <bool ordered>
    void add(const ebb::Transform& world) {
        if constexpr (ordered) sum = std::rotl(sum, 1);
        sum += bits(world.rotation.w) + bits(world.scale.x);
        add(world.position);
    }
};

template <class Game>
void add_frames(const std::string& name, const std::string& implementation, std::size_t shows) {
    add(name + "/" + implementation, [=](benchmark::State& state) {
        Game game;
        const std::vector<Order>& script = orders();
        std::size_t next = 0;
        Picture picture;
        const auto frame = [&] {
            for (std::size_t i = 0; i < shows; ++i) game.show(script[next++ % (1U << 16U)]);
            game.tick();
            picture = game.draw(picture);
        };
        for (int i = 0; i < 300; ++i) frame();
        if (!agrees(name, picture.sum + picture.items))
            return state.SkipWithError("its checksum differs from its peer's");
        picture = {};
        for ([[maybe_unused]] auto step : state) frame();
        benchmark::DoNotOptimize(picture.sum);
        state.SetItemsProcessed(static_cast<std::int64_t>(picture.items));
    });
}

/// A host with these assets mounted.
struct Stage {
    explicit Stage(const std::vector<std::string>& assets, ebb::Engine* engine = nullptr)
        : entities(host.add<ebb::EntityManager>(ebb::EntityOptions{.engine = engine})) {
        ebb::MemoryMount files;
        for (const std::string& asset : assets) files.add(asset, {}).value();
        resources.mount(std::make_unique<ebb::MemoryMount>(files)).value();
        for (const std::string& asset : assets) resources.load_any(asset).value();
    }
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage() {
        // The next case starts from fresh memory, as its peer does.
        host.shutdown();
        ebb::ReferencePool::trim_all();
    }

    ebb::Host host;
    ebb::EntityManager& entities;
    ebb::ResourceManager& resources = host.add<ebb::ResourceManager>();
};

}  // namespace bench
