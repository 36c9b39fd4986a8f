// Uses ebb::modules alone, with threads. It is also the smoke test of the Windows build.
#include <ebb/event_bus.hpp>
#include <ebb/host.hpp>
#include <ebb/keyed_pools.hpp>

#include <thread>

#include "check.hpp"

namespace {

using ebb::ReferencePool;

struct Hit final : ebb::IReference {
    std::vector<int> targets;
    void clear() override { targets.clear(); }
};

struct Buffer final : ebb::Object<std::string> {};

constexpr std::uint64_t thread_count = 4;
constexpr std::uint64_t rounds = 25;
constexpr std::uint64_t hits_per_thread = 500;

void post_hits(ebb::EventBus& bus) {
    for (std::uint64_t i = 0; i < hits_per_thread; ++i) {
        // This one stays in the thread's cache, and the posted one is released by the host's thread.
        const ebb::Ref<Hit> scratch = ReferencePool::acquire<Hit>();
        ebb::Ref<Hit> hit = ReferencePool::acquire<Hit>();
        check(scratch->targets.empty() && hit->targets.empty(), "a reference comes cleared");
        scratch->targets.push_back(1);
        hit->targets.push_back(1);
        check(bus.post(std::move(hit)), "any thread may post");
    }
}

void threads_return_their_caches() {
    ebb::Host host;
    auto& bus = host.add<ebb::EventBus>();
    std::uint64_t heard = 0;
    const ebb::Subscription listening = bus.subscribe<Hit>([&](const Hit& hit) { heard += hit.targets.size(); });
    for (std::uint64_t round = 0; round < rounds; ++round) {
        std::vector<std::thread> threads(thread_count);
        for (std::thread& thread : threads) thread = std::thread(post_hits, std::ref(bus));
        for (std::thread& thread : threads) thread.join();
        host.tick(std::chrono::milliseconds(16));
    }
    check(heard == rounds * thread_count * hits_per_thread, "every event arrives once");

    ReferencePool::trim<Hit>();
    const ebb::ReferenceStats stats = ReferencePool::stats<Hit>();
    check(stats.acquired == 2 * heard && stats.released == stats.acquired, "the counts of ended threads are kept");
    check(stats.idle == 0 && stats.destroyed == stats.created, "ended threads keep no objects");
}

void pools_reuse_and_expire() {
    ebb::Host host;
    const auto pool =
        host.add<ebb::ObjectPoolManager>().create<Buffer>("io", {.expire_after = std::chrono::seconds(5)});
    check(pool && pool->add(Buffer::wrap("text")), "an object is added");
    check(pool->spawn()->target() == "text", "the object is spawned");
    for (int second = 0; second < 120; ++second) host.tick(std::chrono::seconds(1));
    check(pool->size() == 0, "the object expires");

    ebb::KeyedPools keyed;
    check(keyed.push(7) && keyed.get<int>() == 7, "a keyed pool returns its value");
}

}  // namespace

int main() {
    threads_return_their_caches();
    pools_reuse_and_expire();
    std::puts("pools: ok");
}
