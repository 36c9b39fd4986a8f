#pragma once

#include <ebb/detail/pool_core.hpp>
#include <ebb/diagnostics.hpp>

namespace ebb {

template <class T>
class ObjectPool;
template <class T>
class Lease;

namespace detail {
struct PoolAccess;
EBB_COLD void report_stale_handle(std::string_view type);
}  // namespace detail

/// One spawn of an object, as a plain value: pass it to `ObjectPool::unspawn` when done. From then on it is stale, and
/// never reaches the object's next user.
template <class T>
class Handle {
public:
    Handle() noexcept = default;

    /// Whether the spawn lasts. It reports nothing.
    explicit operator bool() const noexcept {
        const detail::PoolEntry* const entry = use_.in_use();
        return entry != nullptr && entry->pool().holds_ticket(ticket_);
    }

    /// Null for a null handle. Null, and reported, for a stale one.
    [[nodiscard]] T* get() const {
        if (*this) return detail::object_as<T>(use_.slot->entry);
        if (use_.slot != nullptr) detail::report_stale_handle(detail::type_name<T>());
        return nullptr;
    }

    /// The object's id; null if the handle is stale.
    [[nodiscard]] ObjectId id() const noexcept { return *this ? detail::ObjectAccess::id(use_) : ObjectId(); }
    operator ObjectId() const noexcept { return id(); }

    friend bool operator==(const Handle&, const Handle&) = default;

private:
    friend class Lease<T>;
    friend class ObjectPool<T>;

    detail::SlotRef use_;
    std::uint64_t ticket_ = 0;
};

/// One spawn of an object, which ends when the lease is dropped. It turns empty if its pool or host is destroyed.
/// It may be destroyed or assigned to on any thread; on another than the host's, the spawn ends in the next tick.
template <class T>
class [[nodiscard]] Lease {
public:
    Lease() noexcept = default;
    Lease(Lease&& other) noexcept : use_(std::exchange(other.use_, {})) {}
    Lease& operator=(Lease&& other) noexcept {
        end(std::exchange(use_, std::exchange(other.use_, {})));
        return *this;
    }
    EBB_INLINE ~Lease() { end(use_); }

    /// Unspawns now. On another thread it is refused, and the lease stays as it was.
    EBB_INLINE void reset() noexcept {
        const detail::SlotRef use = std::exchange(use_, {});
        if (ended(use)) return;
        if (detail::PoolCore::on_thread_of(*use.slot)) [[likely]]
            return detail::PoolCore::unspawn(*use.slot);
        use_ = use;
        detail::refuse_thread("Lease::reset");
    }

    /// Leaves the spawn to the caller.
    [[nodiscard]] Handle<T> detach() {
        Handle<T> handle;
        if (detail::PoolEntry* const entry = use_.in_use(); entry != nullptr && entry->pool().check("Lease::detach")) {
            handle.ticket_ = entry->pool().issue_ticket();
            handle.use_ = std::exchange(use_, {});
        }
        return handle;
    }

    [[nodiscard]] T* get() const noexcept { return detail::object_as<T>(use_.in_use()); }
    T* operator->() const noexcept { return get(); }
    T& operator*() const noexcept { return *get(); }
    explicit operator bool() const noexcept { return use_.in_use() != nullptr; }

    /// The object's id; null if the lease is empty.
    [[nodiscard]] ObjectId id() const noexcept { return *this ? detail::ObjectAccess::id(use_) : ObjectId(); }
    operator ObjectId() const noexcept { return id(); }

private:
    friend struct detail::PoolAccess;

    explicit Lease(detail::SlotRef use) noexcept : use_(use) {}

    EBB_INLINE static bool ended(detail::SlotRef use) noexcept {
        return use.slot == nullptr || use.slot->current() != use.generation;
    }
    EBB_INLINE static void end(detail::SlotRef use) noexcept {
        if (ended(use)) return;
        if (detail::PoolCore::on_thread_of(*use.slot)) [[likely]]
            return detail::PoolCore::unspawn(*use.slot);
        detail::PoolCore::unspawn_later(use);
    }

    detail::SlotRef use_;
};

}  // namespace ebb
