#pragma once

#include <set>

#include "core/editions.hpp"
#include "core/groups.hpp"
#include "core/links.hpp"
#include "core/reuse_forecast.hpp"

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
    /// The records of one asset form a ring, and so do those of one group that have none.
    PoolRecord* next_of_asset = this;
    AssetTerms terms;
    /// Each spawner holds another reference. Null while it is retired, when `history` has its counts.
    std::shared_ptr<InstancePool> open;
    LayerPool::History history;
};

/// The instances of one group, asset and entity type. Its object pool decides when they go.
/// A spawner may outlive the host, so `world` and `record` are valid only while `objects` is open.
class InstancePool {
public:
    InstancePool(World& owner, const Host& host, PoolRecord& identity, LayerPool object_pool, HandleTable& handles)
        : objects(std::move(object_pool)),
          world(owner),
          type(*identity.type),
          group(*identity.group),
          record(identity),
          source{identity.asset, group.name, host},
          ordered(group.ordered),
          chunks(*this, type, handles) {}

    [[nodiscard]] std::string label() const;
    /// Orders the pools in a pass: by group, then by creation.
    [[nodiscard]] std::uint64_t turn() const noexcept { return std::uint64_t{group.number} << 32U | record.number; }
    /// Whether its type is the one asked for, or a subclass. `sample` is one of its entities.
    [[nodiscard]] EBB_INLINE bool answers(const Query* query, const Entity& sample) const {
        return query == nullptr || type.id.identical(query->type) || answers_otherwise(*query, sample);
    }

    [[nodiscard]] const PoolPolicy& policy() const noexcept { return policy_; }
    [[nodiscard]] const Profile& profile() const noexcept { return policy_.profile; }
    void set_policy(PoolPolicy policy, bool busy, const HandleTable& handles);
    /// Keeps at least this many instances, until the claim is withdrawn.
    void claim(ScopeId scope, std::size_t count);
    void withdraw_claim(ScopeId scope, std::size_t count);
    /// The greatest claim, with its scope.
    [[nodiscard]] std::pair<std::size_t, ScopeId> greatest_claim() const noexcept;
    /// The object pool's options for a profile.
    [[nodiscard]] static PoolOptions options_for(const Profile& profile, std::size_t floor, std::size_t one_shots);

    [[nodiscard]] std::size_t pooled() const noexcept { return objects.size() - one_shots_; }
    /// Whether another pooled instance is within the hard capacity and the group's limit.
    [[nodiscard]] bool has_room() const noexcept {
        return pooled() < profile().hard_capacity && group.instances < group.limit;
    }
    /// A new instance without a node or an entity, withheld from the object pool.
    Result<Instance*> add_instance(bool one_shot);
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
    /// Frees the empty chunks, but for this many.
    void trim(std::size_t spares) {
        chunks.trim(spares);
        forecast_.fit(chunks.size());
    }
    void set_priority(Instance& instance, std::int32_t priority);

    /// Lists the newest use, if the overflow policy needs the order of age.
    EBB_INLINE void list_by_age(Instance& instance) {
        if (profile().overflow == Overflow::recycle_oldest_active) [[unlikely]]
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
    /// Whether its group and profile leave every step of a show or a hide at the least: no order, no reset hooks, no
    /// timer of their own, and plain activation. Shutdown clears it.
    bool plain = false;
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

private:
    bool answers_otherwise(const Query& query, const Entity& sample) const;
    void append_by_age(Instance& instance);
    void apply_limits();

    LayerPool::Namesakes namesakes_ = nullptr;
    ReuseForecast forecast_;
    PoolPolicy policy_;
    bool busy_ = false;
    std::size_t one_shots_ = 0;
    /// Counts, with their scopes.
    std::set<std::pair<std::size_t, std::uint32_t>> claims_;
    /// Live entities, oldest first.
    List<Links, ByAge> by_age_;
    /// The last query for another type, and the answer.
    mutable std::optional<std::pair<std::uint32_t, bool>> answer_;
};

}  // namespace ebb::detail
