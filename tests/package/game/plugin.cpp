#include "plugin.hpp"

#ifdef EDITED
[[gnu::used]] const char* const edit[] = {"moves", "what", "follows"};
#endif

namespace {

std::atomic<int>* living_locals = nullptr;

/// The program has another type of this name.
struct Local final : ebb::IReference {
    Local() { ++*living_locals; }
    ~Local() override { --*living_locals; }
    void clear() override {}
};

void churn_locals(int count) {
    std::vector<ebb::Ref<Local>> held(count);
    for (ebb::Ref<Local>& local : held) local = ebb::ReferencePool::acquire<Local>();
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Plugin test_plugin{
    .count_locals_in = [](std::atomic<int>* counter) { living_locals = counter; },
    .acquire_damage = [] { return ebb::ReferencePool::acquire<Damage>().detach(); },
    .drop_damage = [](Damage* damage) { ebb::Ref<Damage>(damage).reset(); },
    .release = [](ebb::IReference* object) { return ebb::ReferencePool::release(object); },
    .damage_stats = [] { return ebb::ReferencePool::stats<Damage>(); },
    .churn_locals = &churn_locals,
    .greet =
        [](ebb::EventBus& bus, int value) {
            bus.send(Greeting{value});
            bus.post(Greeting{value});
        },
};
