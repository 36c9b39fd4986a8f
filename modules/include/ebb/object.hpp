#pragma once

#include <ebb/detail/pool_entry.hpp>
#include <ebb/detail/slot.hpp>
#include <ebb/reference_pool.hpp>

#include <boost/intrusive/parent_from_member.hpp>

#include <memory>

namespace ebb {

enum class ReleaseCause : std::uint8_t { expired, over_capacity, requested, low_memory, shutdown };

namespace detail {
struct ObjectAccess;
}

/// Names one object for as long as it is in its pool, spawned or not. Null by default, and safe to keep for ever.
class ObjectId {
public:
    ObjectId() noexcept = default;

    /// Whether the object is still in its pool.
    explicit operator bool() const noexcept { return ref_.alive() != nullptr; }
    friend bool operator==(const ObjectId&, const ObjectId&) = default;

private:
    friend struct detail::ObjectAccess;
    detail::SlotRef ref_;
};

/// What an ObjectPool holds. Its hooks run on the host's thread, and may call back into any pool.
/// A type that does not override `clear` is destroyed and constructed again after each release, so no member outlasts
/// it. One that does keeps what its `clear` leaves, such as the capacity of its containers.
class ObjectBase : public IReference, detail::ClearIsOptional {
public:
    ObjectBase() noexcept = default;
    ObjectBase(const ObjectBase&) = delete;
    ObjectBase& operator=(const ObjectBase&) = delete;

    /// If it throws, the spawn is undone.
    virtual void on_spawn() {}
    /// The spawn ends even if this throws.
    virtual void on_unspawn() {}
    /// The object's handles are stale already. What it depends on is still alive.
    virtual void on_release(ReleaseCause /*cause*/) {}
    /// The veto. A shutdown does not ask.
    [[nodiscard]] virtual bool can_release() const { return true; }
    void clear() override { destroy_target(); }

    /// Null outside a pool.
    [[nodiscard]] ObjectId id() const noexcept;
    /// Empty outside a pool; still set during `on_release`.
    [[nodiscard]] Name name() const noexcept { return entry_.home != nullptr ? entry_.home->name : Name(); }
    [[nodiscard]] std::uint32_t spawn_count() const noexcept { return entry_.spawn_count; }
    [[nodiscard]] bool locked() const noexcept { return entry_.has(detail::PoolEntry::locked); }
    [[nodiscard]] std::int32_t priority() const noexcept { return entry_.home != nullptr ? entry_.home->priority : 0; }
    /// How many dependencies lead to this object.
    [[nodiscard]] std::uint32_t dependents() const noexcept {
        return entry_.home != nullptr ? entry_.home->dependents : 0;
    }
    /// On the clock of `ObjectPoolManager::now`.
    [[nodiscard]] Duration last_use() const noexcept { return entry_.last_use; }

private:
    friend struct detail::ObjectAccess;

    virtual void destroy_target() {}
    /// The last step of a release. An object that its layer has placed, and not acquired, ends itself here.
    virtual void dispose() { detail::release_owned(*this); }
    /// An instance's asset, of which it keeps a spawn by itself. For reports.
    [[nodiscard]] virtual ObjectId held_object() const { return {}; }
    /// Whether it was asked for by itself, and so outlasts an owner that only happened to use it too.
    [[nodiscard]] virtual bool lingers(Duration /*now*/) const { return false; }

    detail::PoolEntry entry_;
};

namespace detail {

struct ObjectAccess {
    static PoolEntry& entry(ObjectBase& object) noexcept { return object.entry_; }
    static ObjectBase& object(PoolEntry& entry) noexcept {
        return *boost::intrusive::get_parent_from_member(&entry, &ObjectBase::entry_);
    }
    static void destroy_target(ObjectBase& object) { object.destroy_target(); }
    static void dispose(ObjectBase& object) { object.dispose(); }
    static ObjectId held(const ObjectBase& object) { return object.held_object(); }
    static bool lingers(const ObjectBase& object, Duration now) { return object.lingers(now); }
    static const SlotRef& ref(const ObjectId& id) noexcept { return id.ref_; }
    static ObjectId id(SlotRef ref) noexcept {
        ObjectId id;
        id.ref_ = {ref.slot, ref.generation & Slot::life_mask};
        return id;
    }
};

template <class T>
T* object_as(PoolEntry* entry) noexcept {
    return entry != nullptr ? static_cast<T*>(&ObjectAccess::object(*entry)) : nullptr;
}

/// A target on its way into a pool, which knows the wrapper's type.
template <class Target>
struct Wrapped {
    Target target;
};

}  // namespace detail

/// An ObjectBase that holds its target. The target is destroyed right after `on_release`; the wrapper is reused.
/// An override of `clear` should call this class's.
template <class Target>
class Object : public ObjectBase {
public:
    Object() noexcept {}
    ~Object() override { Object::destroy_target(); }

    void clear() override { destroy_target(); }

    /// For `ObjectPool::add`.
    [[nodiscard]] static detail::Wrapped<Target> wrap(Target target) { return {std::move(target)}; }

    /// Builds the target in place, in a wrapper from `ReferencePool::acquire`. For targets that cannot move.
    template <class... Arguments>
    Target& emplace(Arguments&&... arguments) {
        destroy_target();
        std::construct_at(std::addressof(target_), std::forward<Arguments>(arguments)...);
        detail::ObjectAccess::entry(*this).set(detail::PoolEntry::has_target, true);
        return target_;
    }

    [[nodiscard]] Target& target() noexcept { return target_; }
    [[nodiscard]] const Target& target() const noexcept { return target_; }

private:
    void destroy_target() final {
        detail::PoolEntry& entry = detail::ObjectAccess::entry(*this);
        if (!entry.has(detail::PoolEntry::has_target)) return;
        entry.set(detail::PoolEntry::has_target, false);
        std::destroy_at(std::addressof(target_));
    }

    union {
        Target target_;
    };
};

}  // namespace ebb

template <>
struct std::hash<ebb::ObjectId> {
    std::size_t operator()(const ebb::ObjectId& id) const noexcept {
        return std::hash<ebb::detail::Slot*>()(ebb::detail::ObjectAccess::ref(id).slot);
    }
};
