// Loads, uses and unloads each plug-in that it is given, in turn, while a second thread outlives them all.
#include <ebb/diagnostics.hpp>
#include <ebb/host.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <semaphore>
#include <span>
#include <thread>

#include "check.hpp"
#include "plugin.hpp"

namespace {

using ebb::ReferencePool;

struct Local final : ebb::IReference {
    void clear() override {}
};

/// A thread that keeps its caches between the jobs it is given.
class Worker {
public:
    ~Worker() {
        run(nullptr);
        thread_.join();
    }

    void run(std::function<void()> job) {
        const bool last = !job;
        job_ = std::move(job);
        start_.release();
        if (!last) done_.acquire();
    }

private:
    void serve() {
        for (start_.acquire(); job_; start_.acquire()) {
            job_();
            done_.release();
        }
    }

    std::function<void()> job_;
    std::binary_semaphore start_{0};
    std::binary_semaphore done_{0};
    std::thread thread_{&Worker::serve, this};
};

int refusals = 0;

void objects_are_released_in_either_binary(const Plugin& plugin) {
    Damage* const ours = ReferencePool::acquire<Damage>().detach();
    Damage* const theirs = plugin.acquire_damage();
    check(ReferencePool::stats<Damage>().in_use == 2 && plugin.damage_stats().in_use == 2, "both count both objects");
    check(std::ranges::count(ReferencePool::all_stats(), "Damage", &ebb::ReferenceStats::type) == 1,
          "the type has one row of statistics");

    ours->amount = theirs->amount = 5;
    plugin.drop_damage(ours);
    ebb::Ref<Damage>(theirs).reset();
    check(ReferencePool::stats<Damage>().in_use == 0, "each binary releases the other's object");

    const int before = refusals;
    check(!plugin.release(theirs) && !ReferencePool::release(ours) && refusals == before + 2,
          "a second release in the other binary is refused, through the program's handler");

    Damage* const again = plugin.acquire_damage();
    check(again == theirs && again->amount == 0, "the plug-in's object is cleared and reused");
    check(ReferencePool::release(again), "the manual release finds the plug-in's shelf");
    check(ReferencePool::trim<Damage>() == 2 && plugin.damage_stats().idle == 0, "a trim reaches both binaries");
}

void events_cross_binaries(const Plugin& plugin) {
    ebb::Host host;
    auto& bus = host.add<ebb::EventBus>();
    plugin.greet(bus, 1);
    host.tick({});
    int sum = 0;
    const ebb::Subscription listening = bus.subscribe<Greeting>([&](const Greeting& event) { sum += event.value; });
    plugin.greet(bus, 10);
    host.tick({});
    check(sum == 20, "the program hears what the plug-in sends and posts");
}

void use_and_unload(const char* path, Worker& worker) {
    void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) check(false, dlerror());
    const auto* const plugin = static_cast<const Plugin*>(dlsym(library, "test_plugin"));
    check(plugin != nullptr, "the plug-in exports its functions");
    std::atomic<int> living_locals = 0;
    plugin->count_locals_in(&living_locals);

    objects_are_released_in_either_binary(*plugin);
    events_cross_binaries(*plugin);

    const ebb::Ref<Local> local = ReferencePool::acquire<Local>();
    plugin->churn_locals(10);
    worker.run([&] {
        plugin->churn_locals(20);
        plugin->drop_damage(plugin->acquire_damage());
    });
    check(living_locals == 30, "two threads cache the plug-in's objects");
    check(ReferencePool::stats<Local>().idle == 0, "private types of one name stay apart");
    check(ReferencePool::stats<Damage>().idle == 1, "the other thread caches a shared type's object");

    check(dlclose(library) == 0 && dlopen(path, RTLD_NOW | RTLD_NOLOAD) == nullptr, "the plug-in leaves the process");
    check(living_locals == 0, "the unload destroys the idle objects of both threads");
    check(ReferencePool::stats<Damage>().idle == 0, "no object of the plug-in's is left to hand out");

    // These would call into unmapped code if anything of the plug-in's were left.
    worker.run([] { check(ReferencePool::trim_all() == 0, "the other thread has nothing left to trim"); });
    check(!ReferencePool::all_stats().empty(), "statistics work after the unload");
}

}  // namespace

int main(int argc, char** argv) {
    check(argc > 1, "the arguments are plug-ins");
    ebb::set_diagnostics_handler([](const ebb::Diagnostic& /*diagnostic*/) { ++refusals; });
    Worker worker;
    for (const char* const path : std::span(argv + 1, argv + argc)) use_and_unload(path, worker);
}
