#pragma once

#include "core/herald.hpp"
#include "core/placement.hpp"
#include "core/pool_directory.hpp"
#include "core/scope_book.hpp"
#include "core/timer_wheel.hpp"
#include "core/watcher.hpp"
#include "policy/asset_shedder.hpp"
#include "policy/renewal.hpp"
#include "policy/warmer.hpp"

namespace ebb::detail {

/// The parts of one EntityManager. Each owns its state; showing, hiding and the like are functions over them.
struct World final : ScopeListener {
    World(Host& owner, EntityManager& facade, const EntityOptions& chosen);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    /// It needs a Guard.
    Result<> take_options(const EntityOptions& chosen);

    /// Refuses `call` on another thread and once shutdown has begun.
    [[nodiscard]] Result<> check(std::string_view call) const;
    /// Null for a stale handle, and on another thread.
    [[nodiscard]] EBB_INLINE Instance* find(EntityHandle handle) const noexcept {
        return core.on_own_thread() ? handles.find(handle) : nullptr;
    }
    /// The first half of `find`. It is left to check that the handle is current, and the entity live.
    [[nodiscard]] EBB_INLINE std::optional<Seat> seat_of(EntityHandle handle) const noexcept {
        if (!core.on_own_thread()) [[unlikely]]
            return {};
        return handles.seat_of(handle);
    }
    /// Refuses `call`, for which `find` gave null.
    [[nodiscard]] EBB_COLD Error refuse_handle(EntityHandle handle, std::string_view call) const;

    /// The pool, which is opened and starts its own warm-up if need be. It needs a Guard.
    Result<std::shared_ptr<InstancePool>> open_pool(Name group, Name asset, const EntityType& type);
    void update(const Tick& tick);
    /// It needs a Guard.
    void shut_down();

    void on_close(ScopeId scope, std::vector<ObjectId>& unused) override;
    void add_progress(ScopeId scope, Progress& progress) const override { warmer.add_progress(scope, progress); }
    void on_outdated(Name asset) override { renewal.on_outdated(asset); }
    void shed_assets() override { shedder.shed(); }

    HostCore& core;
    Host& host;
    EntityManager& manager;
    bool closed = false;
    HandleTable handles;
    Passes passes;
    Herald herald;
    ObjectPoolManager& object_pools;
    const ResourceSeam resources;
    EngineLink engine;
    TimerWheel timers;
    Budget timer_budget;
    Watcher watcher;
    /// The live entities that have a caller's id.
    IdMap<Links> by_caller_id;
    /// Entities that wait for their asset.
    std::size_t loading = 0;
    /// Shown entities whose parent is not.
    std::size_t drifts = 0;
    List<Drift> drifting;
    GroupTable groups;
    RuleBook rules;
    PoolDirectory pools;
    ScopeBook scopes;
    Warmer warmer;
    Renewal renewal;
    AssetShedder shedder;
};

}  // namespace ebb::detail
