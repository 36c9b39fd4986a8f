#pragma once

#include <ebb/time.hpp>

#include <optional>

namespace ebb {

enum class Kind : std::uint8_t { general, bullet, effect, enemy, npc, pickup, world_ui, audio_proxy, scene_prop };

/// What a request to a full pool gets.
enum class Overflow : std::uint8_t {
    /// `exhausted`, which is reported.
    fail_fast,
    /// `dropped`, quietly.
    drop_newest,
    /// An unpooled instance, destroyed when hidden.
    one_shot,
    /// A new pooled instance. It is reported once, and the surplus is trimmed later.
    expand,
    /// At the group's limit, the place of the group's longest-idle instance; otherwise as `fail_fast`.
    recycle_oldest_idle,
    /// The instance of the pool's oldest entity, which is hidden.
    recycle_oldest_active,
};

enum class Trim : std::uint8_t {
    none,
    /// The longest idle first.
    idle_only,
    /// The lowest `EntityManager::set_priority` first, then the longest idle.
    idle_and_priority,
};

/// How a node is switched on and off. An entity gets `on_wake` and `on_sleep` under each.
enum class Activation : std::uint8_t {
    set_active,
    /// The node stays active in the engine, if the type has an `on_sleep` to put it to rest.
    sleep_wake,
    /// Left to the entity's hooks.
    custom,
};

/// What Ebb does to an instance before each use. An entity gets its reset hooks under each.
enum class Reset : std::uint8_t {
    /// It sets the transform.
    transform_only,
    /// The same.
    callbacks,
    /// First it restores the engine's snapshot from creation.
    full,
    /// It leaves the position and the rotation to `on_reset`, if the type has one.
    custom,
};

/// The policy for a kind of object. Capacities count one pool's instances, active and idle. The defaults limit nothing.
struct Profile {
    /// The preset it started from. It has no effect by itself.
    Kind kind = Kind::general;
    /// Ordinary trimming stops here, while a spawner, an entity or a rule wants the pool.
    std::size_t min_retained = 0;
    /// The usual size; what is above it is trimmed first.
    std::size_t soft_capacity = unlimited;
    /// With this many, and none idle, the pool is full.
    std::size_t hard_capacity = unlimited;
    /// When off, only warm-up creates instances. The pool keeps what was warmed, and warms back what it loses.
    bool allow_runtime_expand = true;
    Overflow overflow = Overflow::fail_fast;

    Trim trim = Trim::idle_and_priority;
    /// How long an instance may idle, in real time.
    Duration idle_trim_delay = std::chrono::seconds(60);
    /// The same for instances above the soft capacity. Without it a busy pool would destroy and create every frame.
    Duration surplus_trim_delay = std::chrono::seconds(2);
    std::size_t trim_batch_per_tick = unlimited;
    /// How long the asset outlives its last instance. Unset: `ResourceOptions::asset_expiry`.
    std::optional<Duration> asset_unload_delay;
    bool keep_asset_resident = false;

    Activation activation = Activation::set_active;
    Reset reset = Reset::transform_only;
    /// An entity hides by itself after this much game time.
    Duration auto_recycle_delay = never;

    std::size_t warmup_batch_per_frame = unlimited;
    Duration warmup_frame_budget = never;
    /// Loads the asset and warms the pool as soon as it exists, whatever its rule's phase.
    bool preload_on_initialize = false;
    bool aggressive_trim_on_low_memory = true;
    /// Pools with a lower priority are trimmed first, and loaded and warmed last.
    std::int32_t priority = 0;

    friend bool operator==(const Profile&, const Profile&) = default;
};

namespace profiles {

Profile preset(Kind kind);

inline Profile general() { return preset(Kind::general); }
inline Profile bullet() { return preset(Kind::bullet); }
inline Profile effect() { return preset(Kind::effect); }
inline Profile enemy() { return preset(Kind::enemy); }
inline Profile npc() { return preset(Kind::npc); }
inline Profile pickup() { return preset(Kind::pickup); }
inline Profile world_ui() { return preset(Kind::world_ui); }
inline Profile audio_proxy() { return preset(Kind::audio_proxy); }
inline Profile scene_prop() { return preset(Kind::scene_prop); }

}  // namespace profiles
}  // namespace ebb
