#pragma once

#include <ebb/event_bus.hpp>
#include <ebb/reference_pool.hpp>

/// A pooled type that both binaries know.
struct Damage final : ebb::IReference {
    int amount = 0;
    void clear() override { amount = 0; }
};

/// An event that the plug-in uses before the program does.
struct Greeting {
    int value;
};

/// What the plug-in exports, as `test_plugin`.
struct Plugin {
    /// Sets where the plug-in counts its living Local objects.
    void (*count_locals_in)(std::atomic<int>* counter);
    Damage* (*acquire_damage)();
    void (*drop_damage)(Damage* damage);
    bool (*release)(ebb::IReference* object);
    ebb::ReferenceStats (*damage_stats)();
    /// Leaves `count` Local objects idle in the calling thread's cache.
    void (*churn_locals)(int count);
    void (*greet)(ebb::EventBus& bus, int value);
};
