#pragma once

#include <ebb/detail/budget_meter.hpp>
#include <ebb/entity_manager.hpp>

#include <map>

#include "entity_links.hpp"
#include "reuse_forecast.hpp"

namespace ebb::detail {

struct Group {
    Name name;
    Profile profile;
    std::size_t limit = unlimited;
    /// For rules that warm assets without a spawner. May be null.
    const EntityType* type = nullptr;
    std::vector<InstancePool*> pools;
    /// One-shots do not count.
    std::size_t instances = 0;
};

/// The instances of one group, asset and entity type. It decides whether one may be made; its object pool decides when
/// they go.
class InstancePool {
public:
    InstancePool(World& owner, Group& parent_group, Name asset_name, const EntityType& entity_type);
    /// One that only fails.
    explicit InstancePool(Error why) : broken(std::move(why)) {}

    /// Refuses `call` if the pool is broken or closed, or on another thread. Until it has passed, `world` may dangle.
    [[nodiscard]] Result<> check(std::string_view call) const;
    [[nodiscard]] std::string label() const;

    /// Takes the profile from the rules and the group.
    void apply_rules();
    /// Turns the profile, the busy flag and the scopes' claims into the object pool's options.
    void apply_limits();
    [[nodiscard]] std::size_t pooled() const noexcept { return core->size() - one_shots; }
    /// Whether another pooled instance is within the hard capacity and the group's limit.
    [[nodiscard]] bool has_room() const noexcept {
        return pooled() < profile.hard_capacity && group->instances < group->limit;
    }

    /// A spawned instance for a request that found none idle, as the overflow policy allows. It may be uninitialized.
    Result<Instance*> provide(ScopeId scope);
    /// A spawned, uninitialized instance.
    Result<Instance*> create(ScopeId scope, bool one_shot);
    /// Makes the node and the Entity, and calls `on_create`. The caller holds the instance with a HookGuard.
    Result<> initialize(Instance& instance, AnyAsset loaded);
    /// Creates one idle instance.
    Result<> warm(const AnyAsset& loaded, ScopeId scope);
    /// The other end of an instance's life.
    void destroy(Instance& instance);

    /// Empty if it is not loaded.
    AnyAsset loaded_asset();
    /// Applies the profile's asset policy to a newly loaded asset.
    void adopt_asset(const AnyAsset& loaded);
    void note_scope(ScopeId scope) {
        if (scope != last_scope) scope_claims.try_emplace((last_scope = scope).value, 0);
        ever_scoped = true;
    }
    /// Adds what the scope alone kept to `unused`.
    void leave_scope(ScopeId scope, std::vector<ObjectId>& unused);

    World* world = nullptr;
    PoolCore* core = nullptr;
    EntityType type{TypeId::of<void>(), nullptr, nullptr, nullptr, nullptr};
    Name group_name;
    Name asset;
    NodeId node;
    std::size_t shown = 0;
    std::size_t loading = 0;
    /// The profile asks for no reset hooks, no timer, no order of age, and plain activation.
    bool plain = false;
    /// In the world's list of pools to update.
    bool updating = false;
    Members members;
    ReuseForecast recently_hidden;
    Profile profile;

    Group* group = nullptr;
    AnyPool objects;
    std::optional<Rule> rule;
    Name mount;
    std::optional<Error> broken;
    /// Live entities, oldest first; kept only for `recycle_oldest_active`.
    List<EntityLinks, ByAge> by_age;
    std::vector<std::uint32_t> free_members;
    std::size_t one_shots = 0;
    /// The open scopes that have used it, with the instances each has warmed.
    std::map<std::uint32_t, std::size_t> scope_claims;
    ScopeId last_scope;
    bool ever_scoped = false;
    /// The asset as it was last seen loaded.
    ObjectId asset_object;
    bool locked_asset = false;
    bool delayed_asset = false;
    bool expansion_reported = false;
    std::uint64_t warmed_frame = 0;
    std::size_t warmed_in_frame = 0;
    BudgetMeter warming_time{Budget()};

private:
    Result<Instance*> overflow(ScopeId scope);
    bool recycle_oldest_idle();
    bool recycle_oldest_active();
    [[nodiscard]] Error exhausted() const;
    void apply_asset_policy();
    void sort_by_age();
};

}  // namespace ebb::detail
