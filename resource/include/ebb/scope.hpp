#pragma once

#include <ebb/name.hpp>

#include <memory>

namespace ebb {

class ResourceManager;

namespace detail {
class ResourceSeam;
class Runtime;
}  // namespace detail

/// How far some work has come.
struct Progress {
    /// Items that have ended, well or not.
    std::size_t done = 0;
    std::size_t total = 0;
    std::size_t failed = 0;

    [[nodiscard]] bool finished() const noexcept { return done == total; }
    /// From 0 to 1; 1 if there is no work.
    [[nodiscard]] float fraction() const noexcept {
        return total == 0 ? 1.0F : static_cast<float>(done) / static_cast<float>(total);
    }
};

/// Names a Scope in options. The default is no scope. Work given to a scope that has closed is refused.
struct ScopeId {
    std::uint32_t value = 0;

    explicit operator bool() const noexcept { return value != 0; }
    friend bool operator==(ScopeId, ScopeId) = default;
};

/// A level's lifetime: it holds what was loaded, warmed or shown in it. Host's thread, but it may be dropped on any,
/// which closes it.
class [[nodiscard]] Scope {
public:
    Scope() noexcept = default;
    Scope(Scope&&) noexcept = default;
    Scope& operator=(Scope&& other) noexcept;
    ~Scope();

    /// Hides its entities, cancels its loads, and frees its idle instances and assets unless something else holds them.
    void close() { close(false); }
    /// The same, but the coming ticks do the freeing, under their budget.
    void close_gradually() { close(true); }

    /// Whether it is open.
    explicit operator bool() const noexcept;
    [[nodiscard]] ScopeId id() const noexcept { return id_; }
    operator ScopeId() const noexcept { return id_; }

    /// Counts the assets that its requests have to load, the requests, and the instances it warms. While it is open,
    /// `done` never falls, and the fraction falls only when work is added. O(1), after a first call that visits its
    /// loads.
    [[nodiscard]] Progress progress() const;

private:
    friend class ResourceManager;

    Scope(std::weak_ptr<detail::Runtime> runtime, ScopeId id) noexcept : runtime_(std::move(runtime)), id_(id) {}
    void close(bool gradually);

    std::weak_ptr<detail::Runtime> runtime_;
    ScopeId id_;
};

/// One asynchronous request. It is copyable, and dropping it does not cancel. Host's thread.
class LoadTicket {
public:
    LoadTicket() noexcept = default;

    /// Ends the request as `cancelled`, and calls its callback before returning. False if it had ended already.
    bool cancel() const;
    /// Whether its callback is yet to run.
    [[nodiscard]] bool pending() const noexcept;
    /// From 0 to 1, by assets; 0 until they are all known. O(1), after a first call that visits them.
    [[nodiscard]] float progress() const;
    /// Moves it, and what it waits for, ahead of lower priorities. It never lowers one.
    void raise_priority(std::int32_t priority) const;

private:
    friend class ResourceManager;
    friend class detail::ResourceSeam;

    LoadTicket(std::weak_ptr<detail::Runtime> runtime, std::uint64_t id) noexcept
        : runtime_(std::move(runtime)), id_(id) {}

    std::weak_ptr<detail::Runtime> runtime_;
    std::uint64_t id_ = 0;
};

}  // namespace ebb
