#pragma once

#include <ebb/object_pool_manager.hpp>

// The seam of the object pools: all that Ebb's layers may do with a pool beyond its public calls.
//
// A layer's objects are ObjectBases without spawn hooks. The pool applies the release rule to them and keeps the
// counts. Calls trust that the thread is right and that the object is in the pool. Those marked "may release" run
// `on_release` hooks, and need a Guard.
namespace ebb::detail {

/// A pool that belongs to a layer. The game can see and tune it, but not destroy it. A cheap, copyable reference.
class LayerPool {
public:
    /// All that a pool has counted, for a later pool to go on from.
    using History = PoolCounters;

    /// If the name is taken or the host has shut down, that is reported and the pool is a destroyed one.
    template <class T>
    static LayerPool create(ObjectPoolManager& manager, Name name, const PoolOptions& options, PoolLabels labels) {
        return create(manager, name, type_index<T>(), options, std::move(labels));
    }
    [[nodiscard]] static bool name_is_taken(const ObjectPoolManager& manager, Name name);
    /// Destroys pools for a shutdown, the last one's objects first, and reports spawns still held. May release.
    static void shut_down(ObjectPoolManager& manager, std::span<const LayerPool> pools);
    /// Frees what an owner that has ended leaves unused, now or in the coming ticks, and what only that held. An object
    /// that `lingers` stays. May release.
    static void free_leftovers(ObjectPoolManager& manager, std::span<const ObjectId> objects, bool gradually);
    /// A destroyed pool that only gives these statistics.
    [[nodiscard]] static AnyPool remembered(const ObjectPoolManager& manager, Name name, const PoolOptions& options,
                                            const History& history);

    /// Whether the game has a `view` of it.
    [[nodiscard]] bool viewed() const noexcept { return core_.use_count() > 2; }
    /// Destroys an empty pool.
    [[nodiscard]] History retire() const;
    void resume(const History& history) const noexcept { core_->counters() = history; }

    /// The pool as the game sees it.
    template <class T = ObjectBase>
    [[nodiscard]] ObjectPool<T> view() const noexcept {
        return PoolAccess::pool<T>(core_);
    }
    /// Whether a call may go ahead with no `check` and no `time_`: the pool is open, and this is its thread.
    [[nodiscard]] EBB_INLINE bool fast() const noexcept { return core_->fast(); }
    /// The same question of an open pool, on the right thread.
    [[nodiscard]] EBB_INLINE bool samples_costs() const noexcept { return !core_->plain(); }
    /// Whether an unspawn now would release something.
    [[nodiscard]] EBB_INLINE bool sheds() const noexcept { return core_->sheds(); }
    /// Refuses `call` on another thread and, if `must_be_open`, once the pool is destroyed.
    [[nodiscard]] Result<> check(std::string_view call, bool must_be_open = true) const {
        return core_->check(call, must_be_open);
    }
    [[nodiscard]] bool closed() const noexcept { return core_->closed(); }
    [[nodiscard]] std::size_t size() const noexcept { return core_->size(); }
    /// Whether its objects' bytes exceed its `byte_budget`. O(1).
    [[nodiscard]] bool over_budget() const noexcept { return core_->over_budget(); }
    /// Whether it has an object that eviction could take. O(log n), amortized.
    [[nodiscard]] bool has_unused() const { return core_->has_unused(); }

    // Adding. An object enters withheld: it counts, but nothing can spawn or evict it until one of the next two calls.

    /// The object is one that was acquired and detached, or one that overrides `dispose`.
    void add(ObjectBase& object, Name name = {}) const;
    /// For the request that it was made for.
    void spawn_new(ObjectBase& object) const { core_->settle(entry(object), true); }
    /// Makes it idle, without a use.
    void offer_new(ObjectBase& object) const { core_->settle(entry(object), false); }
    /// Takes an idle object of a single-spawn pool off offer again, until `discard`.
    static void withhold(ObjectBase& object) noexcept;
    [[nodiscard]] static bool withheld(const ObjectBase& object) noexcept {
        return entry(object).has(PoolEntry::withheld);
    }

    // Spawns that the layer keeps track of by itself, in a single-spawn pool.

    /// Names all objects of one name, for as long as there is one.
    using Namesakes = NameBucket*;
    [[nodiscard]] static Namesakes namesakes_of(const ObjectBase& object) noexcept { return &entry(object).bucket(); }
    /// Spawns the most recently used idle one. Null if there is none, which it does not count.
    [[nodiscard]] EBB_INLINE ObjectBase* spawn_idle(Namesakes among) const noexcept {
        return among != nullptr ? object_as<ObjectBase>(core_->take_newest(*among)) : nullptr;
    }
    /// The one that `spawn_idle` would take, if that needs no call. Otherwise null.
    [[nodiscard]] EBB_INLINE static ObjectBase* next_idle(Namesakes among) noexcept {
        if (among == nullptr || std::prev(among->recent.end()) == among->recent.end()) [[unlikely]]
            return nullptr;
        PoolEntry& newest = among->recent.back();
        return newest.has(PoolEntry::laned) ? nullptr : &ObjectAccess::object(newest);
    }
    EBB_INLINE void spawn_next(ObjectBase& next) const noexcept { core_->take_unlaned(entry(next)); }
    /// A spawned object is in no list, so its two links are the layer's until the unspawn.
    template <int which>
    [[nodiscard]] EBB_INLINE static std::byte* spare_word(const ObjectBase& object) noexcept {
        const auto node = entry(object).this_ptr();
        return reinterpret_cast<std::byte*>(which == 0 ? ListNodes::get_next(node) : ListNodes::get_previous(node));
    }
    template <int which>
    EBB_INLINE static void set_spare_word(ObjectBase& object, std::byte* word) noexcept {
        const auto node = entry(object).this_ptr();
        const auto value = reinterpret_cast<ListNodes::node_ptr>(word);
        which == 0 ? ListNodes::set_next(node, value) : ListNodes::set_previous(node, value);
    }
    /// May release, but not in a pool with a `batch`.
    EBB_INLINE void unspawn(ObjectBase& object) const { core_->drop_unleased_spawn(entry(object)); }
    /// Releases an object now, whatever keeps it.
    void discard(ObjectBase& object) const { core_->discard(entry(object)); }

    /// While a caller up the stack refers to an object, no sweep releases it. `let_go` returns whether none is left.
    EBB_INLINE static void hold(ObjectBase& object) noexcept { ++entry(object).holds; }
    EBB_INLINE static bool let_go(ObjectBase& object) noexcept { return --entry(object).holds == 0; }
    [[nodiscard]] EBB_INLINE static bool held(const ObjectBase& object) noexcept { return entry(object).holds != 0; }

    /// When the longest-idle object was last used. Stamps of one host's pools compare.
    [[nodiscard]] std::optional<UseStamp> longest_idle() const;
    /// Releases that object, unless it vetoes.
    bool evict_longest_idle() const;

    // What only the layer can count.

    void count_miss() const noexcept { ++core_->counters().misses; }
    void count_exhaustion() const noexcept { ++core_->counters().exhaustions; }
    EBB_INLINE void count_auto_recycle() const noexcept { ++core_->counters().auto_recycles; }
    /// These time their scope if `sample_costs` says that it is their turn.
    [[nodiscard]] CostTimer time_spawn() const noexcept { return CostTimer(core_->sample(&History::acquire_cost)); }
    [[nodiscard]] CostTimer time_unspawn() const noexcept { return CostTimer(core_->sample(&History::release_cost)); }

    // Leases, in a multi-spawn pool.

    /// One more spawn. Empty, and reported as `call`, on another thread.
    template <class T>
    [[nodiscard]] EBB_INLINE static Lease<T> share(T& object, std::string_view call) {
        PoolCore& pool = entry(object).pool();
        return pool.fast() || pool.check(call, false) ? lease(object) : Lease<T>();
    }
    /// The same, on the right thread.
    template <class T>
    [[nodiscard]] EBB_INLINE static Lease<T> lease(T& object) noexcept {
        entry(object).pool().take_spawn(entry(object));
        return adopt_spawn(object);
    }
    /// An object keeps its slot until its release. A table of slots saves a lease the way from the object to both that
    /// and its pool.
    [[nodiscard]] static Slot& slot_of(const ObjectBase& object) noexcept { return *PoolCore::ref(entry(object)).slot; }
    template <class T>
    [[nodiscard]] EBB_INLINE static T& object_in(const Slot& slot) noexcept {
        return static_cast<T&>(ObjectAccess::object(*slot.entry));
    }
    template <class T>
    [[nodiscard]] EBB_INLINE Lease<T> lease_own(Slot& slot) const noexcept {
        const SlotRef use{&slot, slot.current()};
        core_->take_spawn(*slot.entry);
        return PoolAccess::lease<T>(use);
    }
    /// A lease for a spawn that the layer has: that of `spawn_new`, or one that it gave up with `keep_spawn`.
    template <class T>
    [[nodiscard]] EBB_INLINE static Lease<T> adopt_spawn(T& object) noexcept {
        return PoolAccess::lease<T>(PoolCore::ref(entry(object)));
    }
    template <class T>
    static void keep_spawn(Lease<T> lease) noexcept {
        PoolAccess::forget(lease);
    }

    // One object's settings and edges, in any pool.

    /// Null if it is gone.
    template <class T = ObjectBase>
    [[nodiscard]] static T* find(ObjectId object) noexcept {
        return object_as<T>(ObjectAccess::ref(object).alive());
    }
    [[nodiscard]] static AnyPool pool_of(const ObjectBase& object);
    /// The object that this one keeps a spawn of by itself, if any.
    [[nodiscard]] static ObjectId held_by(const ObjectBase& object) { return ObjectAccess::held(object); }
    [[nodiscard]] static std::size_t bytes_of(const ObjectBase& object) noexcept;
    static void set_bytes(ObjectBase& object, std::size_t bytes) {
        entry(object).pool().set_bytes(entry(object), bytes);
    }

    /// The release rule, but for the veto.
    [[nodiscard]] static bool unused(const ObjectBase& object) noexcept { return entry(object).unused(); }

    /// Counts a dependent that is no object, such as a load in flight. Neither is a use. They never fail, except that
    /// an object's first `pin` in a single-spawn pool allocates.
    static void pin(ObjectBase& object) { entry(object).pool().pin(entry(object)); }
    static void unpin(ObjectBase& object) { entry(object).pool().unpin(entry(object)); }
    /// An edge of the layer's own, which the game cannot remove. With `spawns` it holds a spawn of `used` too. If this
    /// or one of the next two throws, the edges are as they were.
    static void link(ObjectBase& user, ObjectBase& used, bool spawns);
    /// Drops the user's own edges, after `make_new` has linked their successors. May release.
    static void relink(ObjectBase& user, const std::function<void()>& make_new);
    /// Gives `to` an edge like each of the own edges of `from`.
    static void copy_links(ObjectBase& from, ObjectBase& to);
    /// The other ends of an object's own edges, oldest edge first, and once for each. Objects whose release has begun
    /// are left out. O(those edges).
    [[nodiscard]] static std::vector<ObjectBase*> used_by(const ObjectBase& user);
    [[nodiscard]] static std::vector<ObjectBase*> users_of(const ObjectBase& used);
    /// Whether `user` is `used`, or depends on it by any path. Unless the order of the graph rules that out in O(1),
    /// it searches from both ends in turn, and answers true if `most_steps` edges do not tell.
    [[nodiscard]] static bool depends_on(ObjectBase& user, ObjectBase& used, std::size_t most_steps = unlimited);

private:
    explicit LayerPool(std::shared_ptr<PoolCore> core) noexcept : core_(std::move(core)) {}
    static LayerPool create(ObjectPoolManager& manager, Name name, std::uint32_t type, const PoolOptions& options,
                            PoolLabels labels);
    EBB_INLINE static PoolEntry& entry(const ObjectBase& object) noexcept {
        return ObjectAccess::entry(const_cast<ObjectBase&>(object));
    }

    std::shared_ptr<PoolCore> core_;
};

}  // namespace ebb::detail
