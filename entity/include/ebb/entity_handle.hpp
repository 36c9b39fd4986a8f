#pragma once

#include <cstdint>
#include <functional>

namespace ebb {

/// One use of an instance, from show to hide. Null by default. Its generation has 38 bits, and hosts start far apart
/// in them, so a stale handle, or another host's, reaches no entity. `EntityManager::alive` tells whether it is stale.
struct EntityHandle {
    std::uint64_t value = 0;

    /// Whether it is not null. Unlike a Lease, it does not know whether its entity is still there.
    explicit operator bool() const noexcept { return value != 0; }
    friend bool operator==(EntityHandle, EntityHandle) = default;
};

/// Something that happened to an entity, which it may have asked to be hidden on.
enum class Signal : std::uint8_t { particles_stopped, animation_ended, sound_finished, collision };

}  // namespace ebb

template <>
struct std::hash<ebb::EntityHandle> {
    std::size_t operator()(ebb::EntityHandle entity) const noexcept { return std::hash<std::uint64_t>()(entity.value); }
};
