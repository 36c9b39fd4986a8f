#pragma once

#include <ebb/detail/entity_instance.hpp>

namespace ebb::detail {

using Instance = EntityInstanceObject;
using Use = Instance::Use;

struct Sibling;
struct ByAge;

/// A show that waits for its asset.
struct PendingShow final : IReference {
    ShowOptions options;
    Ref<HeldData> data;
    LoadTicket ticket;
    /// A `hide_after` that came meanwhile. It counts from the show.
    std::optional<Duration> delay;

    void clear() override {
        data.reset();
        ticket = {};
        delay.reset();
    }
};

/// What only some entities need, kept apart so that the others stay small. A hide resets all of it but the priority.
struct EntityLinks : Hook<Sibling>, Hook<ByAge> {
    Instance* instance = nullptr;
    std::uint64_t caller_id = 0;
    Ref<PendingShow> pending;

    Instance* parent = nullptr;
    List<EntityLinks, Sibling> children;
    Name socket;
    /// Whether the engine and the hooks know of the parent, which they do once both are shown.
    bool joined = false;
    bool listed_by_age = false;

    std::uint8_t signals = 0;
    std::uint32_t timer_position = not_in_heap;
    std::uint32_t watch_position = not_in_heap;
    /// Negative if distance is not watched.
    float max_distance = -1;
    std::optional<Vec3> origin;
    std::function<bool(Entity&)> predicate;

    std::int32_t priority = 0;
};

inline PoolEntry& entry_of(Instance& instance) noexcept { return ObjectAccess::entry(instance); }

/// Starts to fetch an instance's four cache lines, which would otherwise miss one after another.
EBB_INLINE void prefetch_instance(const Instance* instance) noexcept {
    const auto* const memory = reinterpret_cast<const std::byte*>(instance);
    prefetch(memory);
    prefetch(memory + 64);
    prefetch(memory + 128);
    prefetch(memory + 192);
}

}  // namespace ebb::detail
