#pragma once

#include <set>

#include "core/editions.hpp"
#include "core/groups.hpp"
#include "core/links.hpp"
#include "core/reuse_forecast.hpp"
#include "core/turn.hpp"

namespace ebb::detail {

/// What the rules say for one pool.
struct PoolPolicy {
    Profile profile;
    /// Null if none matches.
    std::shared_ptr<const Rule> rule;
    Name mount;

    /// What a warm-up without a count fills the pool to.
    [[nodiscard]] std::size_t usual_count() const noexcept {
        return std::max(rule ? rule->prewarm : 0, profile.min_retained);
    }
};

/// What one pool has asked for the asset that it last saw loaded.
struct AssetTerms {
    ObjectId asset;
    /// Files the terms even once the asset is gone.
    const ObjectBase* address = nullptr;
    /// As its mount spells it.
    Name name;
    /// Where it was asked from.
    Name mount;
    bool resident = false;
    std::optional<Duration> unload_delay;
};

/// All that stays of a pool while nothing uses it.
struct PoolRecord : IdMapHook<PoolRecord> {
    Group* group = nullptr;
    const EntityType* type = nullptr;
    Name asset;
    /// Its object pool's.
    Name name;
    /// In the order of creation.
    std::uint32_t number = 0;
    bool ever_scoped = false;
    bool expansion_reported = false;
    /// Whether the warm-up that needs no call has had its chance.
    bool started = false;
    /// The greatest count that it was warmed to outside any scope.
    std::size_t warmed = 0;
    /// The records of one group and asset form a ring.
    PoolRecord* next_alike = this;
    AssetTerms terms;
    /// Each spawner holds another reference. Null while it is retired, when `history` has its counts.
    std::shared_ptr<InstancePool> open;
    LayerPool::History history;
};

/// The instances of one group, asset and entity type. Its object pool decides when they go.
/// A spawner may outlive the host, so `world` and `record` are valid only while `objects` is open.
class InstancePool : public Hook<InstancePool> {
public:
    InstancePool(World& owner, const Host& host, PoolRecord& identity, LayerPool object_pool, HandleTable& handles)
        : objects(std::move(object_pool)),
          world(owner),
          type(*identity.type),
          group(*identity.group),
          record(identity),
          source{identity.asset, group.name, host},
          ordered(group.ordered),
          chunks(*this, type, handles) {
        rank.pool = this;
    }

    [[nodiscard]] std::string label() const;
    /// Orders the pools in a pass: by group, then by creation.
    [[nodiscard]] std::uint64_t turn() const noexcept { return std::uint64_t{group.number} << 32U | record.number; }
    /// Whether its type is the one asked for, or a subclass. `sample` is one of its entities.
    [[nodiscard]] EBB_INLINE bool answers(const Query* query, const Entity& sample) const {
        return query == nullptr || type.id.identical(query->type) || answers_otherwise(*query, sample);
    }

    [[nodiscard]] const PoolPolicy& policy() const noexcept { return policy_; }
    [[nodiscard]] const Profile& profile() const noexcept { return policy_.profile; }
    void set_policy(PoolPolicy policy, const HandleTable& handles);
    void set_busy(bool busy);
    /// A pool that nothing wants has no `min_retained`.
    void set_wanted(bool wanted);
    /// Whether its profile or its rule asks for it even if the game has no spawner.
    [[nodiscard]] bool wanted_by_policy() const noexcept;
    /// Keeps at least this many instances, until the claim is withdrawn.
    void claim(ScopeId scope, std::size_t count);
    void withdraw_claim(ScopeId scope, std::size_t count);
    /// The greatest claim, with its scope.
    [[nodiscard]] std::pair<std::size_t, ScopeId> greatest_claim() const noexcept;
    /// Keeps at least this many while a warm-up to that count runs.
    void begin_warming(std::size_t count);
    void end_warming(std::size_t count);
    [[nodiscard]] bool warming() const noexcept { return !warming_.empty(); }
    [[nodiscard]] std::size_t warming_to() const noexcept { return warming() ? *warming_.rbegin() : 0; }
    /// What a pool that may not grow holds on to, outside any scope. Zero for others.
    [[nodiscard]] std::size_t fixed_count() const noexcept {
        return profile().allow_runtime_expand ? 0 : std::min(record.warmed, profile().hard_capacity);
    }
    /// How many instances the game has been promised: by scopes, by warm-ups that run, and as a fixed pool.
    [[nodiscard]] std::size_t reserved() const noexcept {
        return std::max({greatest_claim().first, warming_to(), fixed_count()});
    }
    /// Where ordinary trimming stops.
    [[nodiscard]] std::size_t floor() const noexcept;
    /// The object pool's options for a profile.
    [[nodiscard]] static PoolOptions options_for(const Profile& profile, std::size_t floor, std::size_t one_shots);

    [[nodiscard]] std::size_t pooled() const noexcept { return objects.size() - one_shots_; }
    /// Whether another pooled instance is within the hard capacity and the group's limit.
    [[nodiscard]] bool has_room() const noexcept {
        return pooled() < profile().hard_capacity && group.instances < group.limit;
    }
    /// A new instance without a node or an entity, withheld from the object pool.
    Result<Instance*> add_instance(bool one_shot);
    /// Takes idle instances off offer for good. Until they are discarded they take no place, like one-shots.
    void set_aside(std::span<Instance* const> idle);
    /// Stops counting an instance that the object pool has released.
    void count_release(const Instance& instance);
    /// Call before any user code, once an instance has left the object pool.
    void forget_namesakes() noexcept {
        if (objects.size() == 0) namesakes_ = nullptr;
    }
    /// Null if none is idle.
    [[nodiscard]] EBB_INLINE Instance* spawn_idle() noexcept {
        auto* const idle = static_cast<Instance*>(objects.spawn_idle(namesakes_));
        if (idle != nullptr) forecast_.take();
        return idle;
    }
    /// The same in two steps, of which the first may give null even if one is idle.
    [[nodiscard]] EBB_INLINE Instance* next_idle() const noexcept {
        return static_cast<Instance*>(LayerPool::next_idle(namesakes_));
    }
    EBB_INLINE void spawn_next(Instance& next) noexcept {
        objects.spawn_next(next);
        forecast_.take();
    }
    /// The pool may release it at once.
    EBB_INLINE void unspawn(const Seat& seat) {
        forecast_.add(seat);
        objects.unspawn(seat.instance);
    }
    /// Whether `became_idle` must follow an unspawn. Such a pool is not `plain`.
    [[nodiscard]] EBB_INLINE bool hears_of_idle() const noexcept { return awaits_idle_ || overridden_; }
    /// For its group's IdleRanking, which has found nothing to take, and must `reconsider` when that changes.
    void await_idle() noexcept;
    void reconsider() noexcept;
    /// Whether its instances hold an asset that is overridden.
    [[nodiscard]] bool overridden() const noexcept { return overridden_; }
    void set_overridden(bool overridden) noexcept;
    /// For a shutdown.
    void stop() noexcept;
    /// Whether an instance is spawned, for an entity or for a show in progress.
    [[nodiscard]] bool in_use() const noexcept { return objects.view().stats().active != 0; }
    /// When an instance last became idle, as far as that is known in O(1).
    [[nodiscard]] Duration last_use() const noexcept {
        return next_idle() != nullptr ? next_idle()->last_use() : wanted_at;
    }
    /// Frees the empty chunks, but for this many.
    void trim(std::size_t spares) {
        chunks.trim(spares);
        forecast_.fit(chunks.size());
    }
    void set_priority(Instance& instance, std::int32_t priority);

    [[nodiscard]] EBB_INLINE bool lists_by_age() const noexcept {
        return profile().overflow == Overflow::recycle_oldest_active;
    }
    /// Lists the newest use, if the overflow policy needs the order of age.
    EBB_INLINE void list_by_age(Instance& instance) {
        if (lists_by_age()) [[unlikely]]
            append_by_age(instance);
    }
    [[nodiscard]] const List<Links, ByAge>& by_age() const noexcept { return by_age_; }

    const LayerPool objects;
    World& world;
    const EntityType& type;
    Group& group;
    PoolRecord& record;
    const ShowSource source;
    /// Its group's.
    const bool ordered;
    std::size_t shown = 0;
    std::size_t loading = 0;
    /// The scope that it was last used in, while that is open. A show there needs no check.
    ScopeId last_scope;
    /// Whether its group, type and profile leave every step of a show or a hide at the least: no order, no hooks to
    /// reset or wake it, no timer of their own, and plain activation.
    bool plain = false;
    /// The profile's, unless that leaves the work to a hook which the type lacks.
    Activation activation = Activation::set_active;
    Reset reset = Reset::transform_only;
    /// Whether a show has more to do to reset an instance than to place it.
    bool resets = false;
    /// Whether the Passes have it in their lists.
    bool in_passes = false;
    /// Whether the PoolDirectory will look at it.
    bool in_review = false;
    /// When it last had a chunk to spare, in real time.
    Duration spare_since{};
    /// The scopes, warm-ups and shows in progress that refer to it.
    std::size_t users = 0;
    /// The engine's node for its idle instances. Pools may share one.
    NodeId node;
    ChunkStore chunks;
    Editions editions;
    Turn visit_turn;
    Turn update_turn;
    IdleRanking::Rank rank;
    Outflow outflow;
    /// An idle instance that the AssetShedder could not release.
    ObjectId unshed;
    /// When it was last known to be wanted, in real time, and its place among those that will be asked again.
    Duration wanted_at{};
    std::uint32_t wanted_position = not_in_heap;
    /// Orders it among the pools that are warming.
    std::uint64_t warming_turn = 0;

private:
    bool answers_otherwise(const Query& query, const Entity& sample) const;
    void append_by_age(Instance& instance);
    void apply_limits();
    void update_plain() noexcept;

    LayerPool::Namesakes namesakes_ = nullptr;
    ReuseForecast forecast_;
    PoolPolicy policy_;
    bool busy_ = false;
    bool wanted_ = true;
    bool awaits_idle_ = false;
    bool overridden_ = false;
    bool stopped_ = false;
    std::size_t one_shots_ = 0;
    /// Counts, with their scopes.
    std::set<std::pair<std::size_t, std::uint32_t>> claims_;
    std::multiset<std::size_t> warming_;
    /// Live entities, oldest first.
    List<Links, ByAge> by_age_;
    /// The last query for another type, and the answer.
    mutable std::optional<std::pair<std::uint32_t, bool>> answer_;
};

}  // namespace ebb::detail
