#include <gtest/gtest.h>
#include <ebb/ebb.hpp>

#include <cstdlib>

namespace {

std::atomic<std::size_t> allocations{0};

void* counted(std::size_t size, std::size_t alignment) {
    ++allocations;
    void* const memory = std::aligned_alloc(alignment, (size + alignment) / alignment * alignment);
    if (memory == nullptr) std::abort();
    return memory;
}

}  // namespace

// This program replaces the global allocation functions, which is why it is one of its own.
void* operator new(std::size_t size) { return counted(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
    return counted(size, alignof(std::max_align_t));
}
void* operator new[](std::size_t size) { return counted(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t to) { return counted(size, static_cast<std::size_t>(to)); }
void* operator new(std::size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {
    return counted(size, static_cast<std::size_t>(to));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

namespace {

using namespace std::chrono_literals;

struct Damage final : ebb::IReference {
    std::vector<int> targets;
    void clear() override { targets.clear(); }
};

struct Connection final : ebb::Object<int> {};

struct Shot final : ebb::Entity {
    using Data = ebb::Vec3;
    ebb::Vec3 velocity;
    void on_show(const ebb::SpawnContext& /*context*/, const Data& given) { velocity = given; }
    void on_update(const ebb::Tick& tick) override { translate(velocity * tick.seconds); }
};

std::uint64_t slab_bytes() {
    std::uint64_t bytes = 0;
    for (const ebb::ReferenceStats& type : ebb::ReferencePool::all_stats()) bytes += type.bytes;
    return bytes;
}

TEST(WarmFrames, AllocateNothing) {
    ebb::Host host;
    auto& entities = host.add<ebb::EntityManager>();
    auto& resources = host.add<ebb::ResourceManager>();
    auto& bus = host.add<ebb::EventBus>();
    ebb::MemoryMount files;
    const ebb::Name sprite = "shot.png";
    files.add(sprite.view(), {}).value();
    resources.mount(std::make_unique<ebb::MemoryMount>(files)).value();
    entities.add_group("shots").value();
    entities.add_group("sparks", ebb::profiles::effect()).value();
    entities.add_group("ordered", ebb::profiles::audio_proxy(), ebb::unlimited, ebb::GroupOrder::showing).value();
    const auto voices = entities.spawner<Shot>("ordered");
    const ebb::Scope level = resources.open_scope();
    const auto shots = entities.spawner<Shot>("shots", sprite);
    const auto sparks = entities.spawner<Shot>("sparks");
    const auto connections =
        host.add<ebb::ObjectPoolManager>().create<Connection>("net", {.expire_after = 50ms}).value();
    ebb::KeyedPools keyed;
    std::size_t heard = 0;
    bus.subscribe<Damage>([&](const Damage&) { ++heard; }).detach();
    bus.subscribe<ebb::ShowEnded>([&](const auto&) { ++heard; }).detach();
    bus.subscribe<ebb::EntityHidden>([&](const auto&) { ++heard; }).detach();
    const ebb::Name group = "shots";
    const ebb::Name stale = "stale";

    std::size_t dropped = 0;
    std::size_t visited = 0;
    const auto frame = [&] {
        auto damage = ebb::ReferencePool::acquire<Damage>();
        damage->targets.assign(20, 1);
        bus.post(std::move(damage));
        if (!connections.spawn()) connections.add(Connection::wrap(1)).value();
        connections.add(Connection::wrap(2), {.name = stale}).value();
        keyed.push(keyed.get<int>().value_or(0) + 1);
        for (std::uint64_t id = 1; id <= 10; ++id) {
            const ebb::EntityHandle parent = shots.show_now({.id = id}, {1, 0, 0}).value();
            shots.show({.parent = parent}).value();
            entities.hide_after(shots.show().value(), 100ms).value();
            const ebb::EntityHandle voice = voices.show({.scope = level}).value();
            entities.hide_after(voice, id % 2 == 0 ? 1h : 0h).value();
            entities.hide_beyond(voice, 100).value();
            const auto spark = sparks.show();
            spark ? entities.hide_after(*spark, 100ms).value() : static_cast<void>(++dropped);
        }
        resources.load<ebb::Bytes>(sprite).value();
        entities.for_each<Shot>(group, [&](Shot&) { ++visited; });
        host.tick(16ms);
        for (std::uint64_t id = 1; id <= 10; ++id) entities.hide(entities.find(id)).value();
    };

    for (int i = 0; i < 200; ++i) frame();
    ASSERT_GT(allocations.load(), 0U) << "the counter is not in use";
    const std::uint64_t slabs = slab_bytes();
    const std::size_t before = allocations;
    for (int i = 0; i < 1000; ++i) frame();
    EXPECT_EQ(allocations - before, 0U);
    EXPECT_EQ(slab_bytes(), slabs);
    EXPECT_GT(std::min({heard, dropped, visited}), 1000U);
}

}  // namespace
