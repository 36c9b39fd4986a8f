#pragma once

#include <ebb/detail/announcer.hpp>

#include "core/pool_directory.hpp"
#include "core/scope_book.hpp"
#include "core/timer_wheel.hpp"
#include "core/watcher.hpp"
#include "policy/warmer.hpp"

namespace ebb::detail {

/// The parts of one EntityManager. Each owns its state; showing, hiding and the like are functions over them.
struct World final : ScopeListener {
    World(Host& owner, EntityManager& facade, const EntityOptions& chosen);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World() = default;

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

    HostCore& core;
    Host& host;
    EntityManager& manager;
    bool closed = false;
    HandleTable handles;
    Passes passes;
    Announcer<ShowEnded> show_ended;
    Announcer<EntityHidden> entity_hidden;
    ObjectPoolManager& object_pools;
    const ResourceSeam resources;
    EngineLink engine;
    TimerWheel timers;
    const Budget timer_budget;
    Watcher watcher;
    /// The live entities that have a caller's id.
    IdMap<Links> by_caller_id;
    /// Entities that wait for their asset.
    std::size_t loading = 0;
    /// The descendants that are being hidden; nested hides stack theirs on top.
    std::vector<Instance*> hiding;
    GroupTable groups;
    RuleBook rules;
    PoolDirectory pools;
    ScopeBook scopes;
    Warmer warmer;
};

}  // namespace ebb::detail
