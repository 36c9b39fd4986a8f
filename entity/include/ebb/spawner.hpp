#pragma once

#include <ebb/detail/entity_type.hpp>
#include <ebb/object_pool.hpp>
#include <ebb/profile.hpp>

namespace ebb {

namespace detail {
class Warmer;
struct WarmupJob;
}  // namespace detail

/// One warm-up. It is copyable, and dropping it does not cancel. Host's thread, but any may copy or destroy it.
class WarmupTicket {
public:
    WarmupTicket() noexcept = default;

    /// Counts instances. Those that were there already are done, and those that could not be made have failed.
    /// Cancelling takes the rest off the total.
    [[nodiscard]] Progress progress() const noexcept;
    /// Stops it at the next tick. The instances it has made stay.
    void cancel() const;
    /// As in WarmupFinished; 0 if the warm-up was refused.
    [[nodiscard]] std::uint64_t id() const noexcept;

private:
    friend class detail::Warmer;

    explicit WarmupTicket(std::shared_ptr<detail::WarmupJob> job) noexcept : job_(std::move(job)) {}

    std::shared_ptr<detail::WarmupJob> job_;
};

/// The pool of one group, asset and entity type, without the type. It is a cheap, copyable reference; once its host is
/// gone, it refuses all work. Host's thread, but any may copy or destroy it.
class AnySpawner {
public:
    AnySpawner() noexcept = default;

    /// Whether it can show.
    explicit operator bool() const noexcept;

    /// Makes the coming ticks load the asset and create instances until the pool has `count`, or as many as it may.
    /// A scope keeps that many until it closes.
    WarmupTicket warm_up(std::size_t count, ScopeId scope = {}) const;
    /// The same, to the `prewarm` of its rule or the `min_retained` of its profile, whichever is more.
    WarmupTicket warm_up(ScopeId scope = {}) const;

    [[nodiscard]] PoolStats stats() const noexcept;
    /// The profile in force, with its rule's overrides.
    [[nodiscard]] Profile profile() const;
    /// The instances' pool, for `release_unused` and the like.
    [[nodiscard]] AnyPool pool() const;

private:
    friend class EntityManager;
    template <class T>
    friend class Spawner;

    EBB_INLINE Result<EntityHandle> show(const ShowOptions& options, std::byte* data, bool block) const {
        // Decided here, where it is usually a constant. Reading back what the caller has just written would stall.
        return show(options, data, block, options.parent || options.id != 0);
    }
    Result<EntityHandle> show(const ShowOptions& options, std::byte* data, bool block, bool linked) const;
    /// For a show that is refused, or whose cost is sampled.
    EBB_COLD Result<EntityHandle> show_checked(const ShowOptions& options, std::byte* data, bool block) const;
    /// Refuses `call` unless it can show, on this thread.
    [[nodiscard]] Result<> check(std::string_view call) const;

    std::shared_ptr<detail::InstancePool> pool_;
    /// Why there is no pool, if one was asked for.
    std::shared_ptr<const Error> failure_;
};

/// Shows entities of type T. Its names are resolved already, so this is the hot path: O(1), and no allocation once
/// warm.
template <class T>
class Spawner : public AnySpawner {
public:
    using Data = typename detail::DataOf<T>::Type;

    Spawner() noexcept = default;

    /// Completes at once if an idle instance or the loaded asset is at hand. Otherwise the entity is loading: its
    /// handle works, and a ShowEnded event tells how it went.
    Result<EntityHandle> show(const ShowOptions& options, Data data) const {
        return AnySpawner::show(options, reinterpret_cast<std::byte*>(std::addressof(data)), false);
    }
    Result<EntityHandle> show(const ShowOptions& options = {}) const { return show(options, Data()); }

    /// Loads the asset, if need be, before it returns.
    Result<EntityHandle> show_now(const ShowOptions& options, Data data) const {
        return AnySpawner::show(options, reinterpret_cast<std::byte*>(std::addressof(data)), true);
    }
    Result<EntityHandle> show_now(const ShowOptions& options = {}) const { return show_now(options, Data()); }

private:
    friend class EntityManager;

    explicit Spawner(AnySpawner untyped) noexcept : AnySpawner(std::move(untyped)) {}
};

}  // namespace ebb
