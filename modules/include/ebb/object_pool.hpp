#pragma once

#include <ebb/lease.hpp>

namespace ebb {

class ObjectPoolManager;

/// A pool of any type. It is a cheap, copyable reference that may outlive the pool: a destroyed pool is empty and
/// refuses new objects. Every call belongs to the host's thread; others are refused.
class AnyPool {
public:
    /// A pool that is destroyed already.
    AnyPool();
    // There is no move, so that a pool is never null.
    AnyPool(const AnyPool&) noexcept = default;
    AnyPool& operator=(const AnyPool&) noexcept = default;

    /// Whether the pool still exists.
    explicit operator bool() const noexcept { return !core_->closed(); }
    [[nodiscard]] Name name() const noexcept { return core_->name(); }
    /// Objects, idle or spawned.
    [[nodiscard]] std::size_t size() const noexcept { return core_->size(); }
    [[nodiscard]] PoolStats stats() const noexcept { return core_->stats(); }
    /// Every object's id. O(n).
    [[nodiscard]] std::vector<ObjectId> objects() const;
    /// Objects that could go now. It asks each veto. O(n).
    [[nodiscard]] std::size_t releasable_count() const;
    [[nodiscard]] bool can_spawn(Name name = {}) const;

    [[nodiscard]] const PoolOptions& options() const noexcept { return core_->options(); }
    /// Sweeps if the capacity, the byte budget or the expiry changes; a pool with a `batch` leaves that to the tick.
    Result<> configure(const PoolOptions& options) const { return core_->configure(options); }
    Result<> set_capacity(std::size_t capacity) const;
    Result<> set_expire_after(Duration expire_after) const;

    /// A locked object can be spawned, but not released. O(log n), like the next two.
    Result<> set_locked(ObjectId object, bool locked) const;
    Result<> set_priority(ObjectId object, std::int32_t priority) const;
    /// Gives one object an expiry of its own, or the pool's again.
    Result<> set_expire_after(ObjectId object, std::optional<Duration> expire_after) const;

    /// Releases what has expired, then evicts down to the capacity. Returns how many went, like the next two.
    std::size_t sweep() const;
    /// Releases what has expired, then evicts until `count` have gone in all, whatever the capacity.
    std::size_t sweep(std::size_t count) const;
    /// Releases everything that can go, whatever its age and the floor.
    std::size_t release_unused(const Budget& budget = {}) const;
    /// Releases one object. Fails, quietly, with `in_use` if something keeps it.
    Result<> release(ObjectId object) const;

private:
    friend struct detail::PoolAccess;
    template <class T>
    friend class ObjectPool;

    explicit AnyPool(std::shared_ptr<detail::PoolCore> core) noexcept : core_(std::move(core)) {}
    [[nodiscard]] detail::PoolCore& core() const noexcept { return *core_; }

    std::shared_ptr<detail::PoolCore> core_;
};

namespace detail {

/// How the pools' own sources, and their seam, get behind the public types.
struct PoolAccess {
    static const std::shared_ptr<PoolCore>& core(const AnyPool& pool) noexcept { return pool.core_; }
    static PoolSet& set(const ObjectPoolManager& manager) noexcept;
    template <class T>
    static ObjectPool<T> pool(std::shared_ptr<PoolCore> core) noexcept {
        return ObjectPool<T>(std::move(core));
    }
    template <class T>
    EBB_INLINE static Lease<T> lease(SlotRef use) noexcept {
        return Lease<T>(use);
    }
    template <class T>
    static void forget(Lease<T>& lease) noexcept {
        lease.use_ = {};
    }
};

}  // namespace detail

/// A pool of T, which derives from ObjectBase.
template <class T>
class ObjectPool : public AnyPool {
public:
    ObjectPool() = default;

    /// Adds an idle object: `T::wrap(target)`, or a `Ref<T>`, which is left as it was on an error.
    /// If the pool is over capacity, the object may be released at once.
    template <class Source>
    Result<ObjectId> add(Source&& object, const ObjectOptions& options = {}) const {
        const Result<detail::SlotRef> added = insert(std::forward<Source>(object), options, false);
        if (!added) return added.error();
        return detail::ObjectAccess::id(*added);
    }

    /// `add` and `spawn` in one step: what to do after a miss.
    template <class Source>
    Result<Lease<T>> add_spawned(Source&& object, const ObjectOptions& options = {}) const {
        const Result<detail::SlotRef> added = insert(std::forward<Source>(object), options, true);
        if (!added) return added.error();
        return detail::PoolAccess::lease<T>(*added);
    }

    /// An object of this name: an idle one, or in a multi-spawn pool any. Empty on a miss. O(1).
    EBB_INLINE Lease<T> spawn(Name name = {}) const { return detail::PoolAccess::lease<T>(core().spawn(name)); }

    /// Ends a detached spawn. A stale handle, or another pool's, is refused. O(1).
    Result<> unspawn(const Handle<T>& handle) const { return core().unspawn_handle(handle.use_, handle.ticket_); }

    /// The object, spawned or not. Null if it is not in this pool.
    [[nodiscard]] T* get(ObjectId object) const noexcept {
        detail::PoolEntry* const entry = detail::ObjectAccess::ref(object).alive();
        return entry != nullptr && &entry->pool() == &core() ? detail::object_as<T>(entry) : nullptr;
    }

    /// Offers each object that can go to `filter(const T&)`, in eviction order, and releases up to `count` of those it
    /// accepts. O(n log n).
    template <class Filter>
    std::size_t release_if(Filter filter, std::size_t count = unlimited) const {
        return core().release_if([&](const ObjectBase& object) { return filter(static_cast<const T&>(object)); },
                                 count);
    }

private:
    friend struct detail::PoolAccess;

    explicit ObjectPool(std::shared_ptr<detail::PoolCore> core) noexcept : AnyPool(std::move(core)) {}

    template <class U>
    Result<detail::SlotRef> insert(Ref<U>&& object, const ObjectOptions& options, bool spawned) const {
        T* const typed = object.get();
        if (Result<> admitted = core().admit(typed, options, detail::may_have_hooks<U>); !admitted) {
            return admitted.error();
        }
        return core().settle_for_caller(detail::ObjectAccess::entry(*object.detach()), spawned);
    }

    template <class Target>
    Result<detail::SlotRef> insert(detail::Wrapped<Target>&& wrapped, const ObjectOptions& options,
                                   bool spawned) const {
        Ref<T> object = ReferencePool::acquire<T>();
        if (!object) return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for a pooled object");
        object->emplace(std::move(wrapped.target));
        return insert(std::move(object), options, spawned);
    }
};

}  // namespace ebb
