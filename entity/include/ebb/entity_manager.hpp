#pragma once

#include <ebb/entity_events.hpp>
#include <ebb/event_bus.hpp>
#include <ebb/resource_manager.hpp>
#include <ebb/spawner.hpp>

namespace ebb {

struct EntityOptions {
    /// Null: a NodeTree of the manager's own.
    Engine* engine = nullptr;
    /// The instances that one tick's warm-up may create, over all pools.
    Budget warmup_budget = {.count = 64};
    /// The entities that timers and conditions may hide in one tick. By default all that are due.
    Budget auto_recycle_budget;
};

/// The order in which a group's entities are updated and visited.
enum class GroupOrder : std::uint8_t {
    /// Pool by pool, as they lie in memory. It is the fastest, but warm-up and trimming change it.
    memory,
    /// By `Entity::serial`, across the group's types. No tuning of its pools changes it.
    showing,
};

/// One instance pool, as reports see it.
struct EntityPoolStatus {
    Name group;
    Name asset;
    std::string_view type;
    /// While nothing uses it, a destroyed pool that has only its name, options and statistics.
    AnyPool pool;
    Profile profile;
    /// The `profile` and `mount` of the rule in force; empty if it names none.
    std::string rule_profile;
    std::string rule_mount;
    std::size_t shown = 0;
    std::size_t loading = 0;
    /// Whether it has ever been used in a scope.
    bool scoped = false;
    std::size_t group_limit = unlimited;
    /// Of the rule in force.
    WarmupPhase rule_phase = WarmupPhase::app_initialize;
    std::size_t rule_prewarm = 0;
};

/// Shows, hides and attaches entities, on pooled instances. Every call belongs to the host's thread.
/// Commands refuse a stale handle and report it; queries answer for it quietly. Calls are O(1) unless they say
/// otherwise.
class EntityManager final : public Module {
public:
    explicit EntityManager(Host& host, const EntityOptions& options = {});
    ~EntityManager() override;

    /// Adds a group. Its pools have `profile` unless a rule names another; `limit` caps their instances together.
    /// Groups take their turns in the order they were added.
    Result<> add_group(Name name, const Profile& profile = {}, std::size_t limit = unlimited,
                       GroupOrder order = GroupOrder::memory) {
        return add_group(name, profile, limit, order, nullptr);
    }
    /// The same, with the entity type for which rules warm assets that have no spawner yet.
    template <class T>
    Result<> add_group(Name name, const Profile& profile = {}, std::size_t limit = unlimited,
                       GroupOrder order = GroupOrder::memory) {
        return add_group(name, profile, limit, order, &detail::EntityTypeOf<T>::value);
    }

    /// The pool for a group, an asset (or none) and a type, made on first use. With an unknown group or a malformed
    /// name it is reported, and the spawner's shows fail with that error.
    template <class T>
    [[nodiscard]] Spawner<T> spawner(Name group, Name asset = {}) {
        return Spawner<T>(open_pool(group, asset, detail::EntityTypeOf<T>::value));
    }

    /// Hides the entity and all attached to it, children first; one that is loading is cancelled. Its handle is stale
    /// at once. `mode` is for the entity itself.
    Result<> hide(EntityHandle entity, HideMode mode = HideMode::recycle);
    /// Hides the entities that exist when it is called, oldest first. O(n log n).
    void hide_all();
    Result<> hide_all(Name group);

    /// Replaces any earlier parent, and puts the child at `offset` from the socket. It keeps its own scale unless
    /// `offset` has one. Either may still be loading. Refused if it closes a cycle, or if the parent lacks the socket.
    /// O(depth) only if the child has children or a parent, or the new parent is loading.
    Result<> attach(EntityHandle child, EntityHandle parent, Name socket = {}, const Transform& offset = {});
    /// The child stays where it is in the world. O(depth).
    Result<> detach(EntityHandle child);

    /// Hides after this much game time, instead of any earlier delay or the profile's; `never` cancels.
    Result<> hide_after(EntityHandle entity, Duration delay);
    /// Hides when it is further than `distance` from `origin`; by default, from where it is now. Checked every tick.
    /// Each call of these three adds a condition, and the first that is met hides the entity.
    Result<> hide_beyond(EntityHandle entity, float distance, std::optional<Vec3> origin = {});
    /// Hides when `predicate` returns true. Checked every tick.
    Result<> hide_when(EntityHandle entity, std::function<bool(Entity&)> predicate);
    /// Hides when the engine or the game gives this signal.
    Result<> hide_on(EntityHandle entity, Signal signal);
    /// Returns whether it hid the entity. Signals come late, so a stale handle is ignored quietly.
    bool signal(EntityHandle entity, Signal signal);

    /// These two belong to the instance, and stay with it when the entity is hidden.
    Result<> set_locked(EntityHandle entity, bool locked);
    Result<> set_priority(EntityHandle entity, std::int32_t priority);

    /// Whether the entity is loading or shown.
    [[nodiscard]] bool alive(EntityHandle entity) const;
    [[nodiscard]] bool loading(EntityHandle entity) const;
    /// Null unless the entity is shown, and is a T or of a subclass. Without RTTI, T is `Entity`, a final type or the
    /// root of a Family.
    template <detail::Queryable T = Entity>
    [[nodiscard]] T* get(EntityHandle entity) const {
        return static_cast<T*>(get(entity, detail::query_for<T>()));
    }
    /// The live entity with this caller's id, or null.
    [[nodiscard]] EntityHandle find(std::uint64_t id) const;
    [[nodiscard]] EntityHandle parent(EntityHandle entity) const;
    [[nodiscard]] std::vector<EntityHandle> children(EntityHandle entity) const;
    /// Empty unless the entity is shown. O(depth).
    [[nodiscard]] std::optional<Transform> world_transform(EntityHandle entity) const;
    /// The instance, for `why_alive` and `add_dependency`. A discard destroys it whatever depends on it.
    [[nodiscard]] ObjectId instance(EntityHandle entity) const;

    /// Shown entities. A group's count is O(its pools that have any).
    [[nodiscard]] std::size_t count() const noexcept;
    [[nodiscard]] std::size_t count(Name group) const;
    /// Entities that wait for their asset.
    [[nodiscard]] std::size_t loading_count() const noexcept;

    /// Calls `visit(T&)` for each shown entity of the group that `get<T>` would give, in the group's order. Those
    /// hidden meanwhile are skipped, and those shown meanwhile are not visited.
    template <detail::Queryable T = Entity, class Visit>
    EBB_INLINE void for_each(Name group, Visit visit) {
        visit_all<T>(group, visit);
    }
    /// The same, over all groups.
    template <detail::Queryable T = Entity, class Visit>
    EBB_INLINE void for_each(Visit visit) {
        visit_all<T>(std::nullopt, visit);
    }

    /// Replaces the profiles and rules, for existing pools too. On an error nothing changes. A rule that matches no
    /// mounted asset is a warning, so mount first.
    Result<> configure(PoolConfig config);
    /// Warms the pools whose rule has this phase: those that a Spawner still refers to, and those of groups with a
    /// type.
    /// `scene_load` also loads the asset of each such pool that no rule warms, and fills it to `min_retained`.
    WarmupTicket warm_up(WarmupPhase phase, ScopeId scope = {});
    /// While the game is busy, pools do not shrink below their soft capacity. O(pools).
    void set_busy(bool busy);

    [[nodiscard]] std::vector<EntityPoolStatus> pools() const;
    /// The counts of all instance pools, summed; the means stay zero. O(pools).
    [[nodiscard]] PoolStats stats() const;
    [[nodiscard]] Engine& engine() const noexcept;

private:
    friend class Host;

    /// The engine can change only while there is no instance.
    Result<> take_options(const EntityOptions& options);
    [[nodiscard]] int priority() const override { return 1000; }
    /// Warms, updates the entities, then hides those that are due.
    void update(const Tick& tick) override;
    /// Hides every entity and destroys every instance.
    void shutdown() override;

    Result<> add_group(Name name, const Profile& profile, std::size_t limit, GroupOrder order,
                       const detail::EntityType* type);
    AnySpawner open_pool(Name group, Name asset, const detail::EntityType& type);
    [[nodiscard]] Entity* get(EntityHandle entity, const detail::Query* query) const;

    template <class T, class Visit>
    EBB_INLINE void visit_all(std::optional<Name> group, Visit& visit) {
        detail::Pass pass(*world_, group, detail::query_for<T>());
        while (pass.next()) pass.visit_run([&visit](Entity& entity) { visit(static_cast<T&>(entity)); });
        pass.end();
    }

    std::shared_ptr<detail::World> world_;
};

}  // namespace ebb
