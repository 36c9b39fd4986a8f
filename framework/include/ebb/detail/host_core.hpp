#pragma once

#include <ebb/detail/config.hpp>
#include <ebb/detail/thread_id.hpp>
#include <ebb/result.hpp>
#include <ebb/time.hpp>

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

// The seam of a host: who owns it, how user code is called, and how it ends.
//
// A public call that can reach user code opens a Guard. Under it, `HostCore::call` runs that code, and an exception is
// kept instead of cutting the work short. When the guard ends it passes the first one on. When the outermost guard
// ends, a shutdown that was asked for meanwhile runs. So no caller up the stack ever finds its host taken apart.
namespace ebb {
class Host;
class Module;
}  // namespace ebb

namespace ebb::detail {

class Inbox;

/// What a host's modules and pools share. They keep it alive, so they can ask it even after the host is gone.
class HostCore {
public:
    /// Room for `keep_until_return`, inside the object that is kept.
    struct Keeper {
        std::shared_ptr<const void> object;
        Keeper* next = nullptr;
    };

    /// One with an inbox. It is never freed, only used for a later host, so a thread that drops a handle may call
    /// `on_own_thread` and `defer_end` through a plain pointer at any time.
    static std::shared_ptr<HostCore> make();
    static const std::shared_ptr<HostCore>& of(const Host& host) noexcept;

    [[nodiscard]] bool on_own_thread() const noexcept {
        return owner_.load(std::memory_order_relaxed) == known_thread();
    }
    /// Refuses `call` on another thread.
    [[nodiscard]] Result<> check_thread(std::string_view call) const;
    /// Makes the calling thread the owner.
    void take_over() noexcept { owner_.store(this_thread(), std::memory_order_relaxed); }

    /// Leaves work for the host's thread, which runs it under a Guard, in order, at the start of the next tick or of
    /// the shutdown. Once modules have begun to stop, it is dropped. Any thread.
    void defer(std::function<void()> work) noexcept;
    /// The same for the end of a handle, which must be safe whichever modules have stopped: it is taken until all have.
    /// Returns whether it will run. Work that captures two pointers or less needs no allocation of its own.
    bool defer_end(std::function<void()> work) noexcept;
    /// Runs that work now, under a Guard. Returns whether there was any.
    bool run_deferred() noexcept;

    /// Runs user code, under a Guard. Returns false if it threw.
    template <class Code>
    EBB_INLINE bool call(Code&& code) noexcept {
#if __cpp_exceptions
        try {
            code();
        } catch (...) {
            keep(std::current_exception());
            return false;
        }
#else
        code();
#endif
        return true;
    }
    /// Whether the innermost guard will end in an exception.
    [[nodiscard]] bool threw() const noexcept {
        return attention_ && !thrown_.empty() && thrown_.back().depth == depth_;
    }
    /// Whether it will end in that or in a shutdown, so that its caller can use no result.
    [[nodiscard]] bool interrupted() const noexcept;
    /// Keeps something in memory until the outermost guard ends.
    void keep_until_return(std::shared_ptr<const void> object);
    /// The same without an allocation. The keeper must not be in use.
    void keep_until_return(std::shared_ptr<const void> object, Keeper& keeper) noexcept;

    /// Whether a shutdown waits for the outermost guard, and that is not a tick's.
    [[nodiscard]] bool closing_outside_tick() const noexcept { return phase_ == Phase::asked && !ticking_; }
    /// Adds a step for the start of a shutdown, while every module still works: it cancels a layer's work in flight,
    /// and returns whether there was any. Later ones run first.
    void on_shutdown(std::function<bool()> cancel_work);
    /// Sets how a shutdown delivers queued events, unless that is set already. It returns whether there were any; after
    /// the `last`, none may come.
    void on_shutdown_deliver(const Module& bus, std::function<bool(bool last)> deliver) {
        if (bus_ != nullptr && bus_ != &bus) return;
        deliver_ = std::move(deliver);
        bus_ = deliver_ ? &bus : nullptr;
    }

    /// Marks the present moment in the order of adding modules.
    [[nodiscard]] std::uint64_t moment() const noexcept { return modules_begun_; }
    /// Whether a module that existed at that moment, or was being made, has stopped.
    [[nodiscard]] bool stopped_since(std::uint64_t moment) const noexcept { return first_stopped_ <= moment; }

    /// What one tick may release.
    Budget tick_budget = default_tick_budget;

private:
    friend class Guard;
    friend class ebb::Host;

    enum class Phase : std::uint8_t { running, asked, ended };

    static constexpr Budget default_tick_budget{.count = 256};

    struct Thrown {
        std::exception_ptr exception;
        /// Of the guard that will pass it on.
        unsigned depth;
    };

    EBB_COLD void keep(std::exception_ptr exception) noexcept;
    /// Ends the innermost guard, and returns its exception.
    std::exception_ptr leave() noexcept;
    EBB_COLD void leave_and_throw();
    EBB_COLD void leave_quietly() noexcept;
    /// Delivers events and cancels work until both are at rest.
    void drain();
    void close_inbox() noexcept;
    void recycle() noexcept;

    std::atomic<ThreadId> owner_{this_thread()};
    unsigned depth_ = 0;
    /// Whether a guard's end may have more to do than to count.
    bool attention_ = false;
    Phase phase_ = Phase::running;
    std::atomic<bool> ticking_{false};
    /// The real time from which a tick has more to do than to update the modules.
    std::atomic<Duration> attend_at_{Duration::zero()};
    Inbox* inbox_ = nullptr;
    /// At most one for each open guard, the innermost last.
    std::vector<Thrown> thrown_;
    std::vector<std::shared_ptr<const void>> kept_;
    Keeper* keepers_ = nullptr;
    /// The host's shutdown sequence.
    std::function<void()> end_;
    /// They stay where they are while they run.
    std::vector<std::unique_ptr<std::function<bool()>>> cancels_;
    std::function<bool(bool)> deliver_;
    const Module* bus_ = nullptr;
    std::uint64_t modules_begun_ = 0;
    std::uint64_t first_stopped_ = ~std::uint64_t{0};
    HostCore* next_spare_ = nullptr;
};

/// Spans one call into Ebb, on the host's thread.
class Guard {
public:
    EBB_INLINE explicit Guard(HostCore& host) noexcept : host_(&host) { ++host.depth_; }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    /// Without `end`, as in a destructor, an exception goes to the enclosing guard, or else to the diagnostics handler.
    EBB_INLINE ~Guard() {
        if (host_ != nullptr) host_->attention_ ? host_->leave_quietly() : void(--host_->depth_);
    }

    /// Passes on the first exception that user code threw.
    EBB_INLINE void end() {
        HostCore& host = *host_;
        host_ = nullptr;
        host.attention_ ? host.leave_and_throw() : void(--host.depth_);
    }

private:
    HostCore* host_;
};

/// Runs the body of a public call under a Guard.
template <class Body>
EBB_INLINE auto guarded(HostCore& host, Body body) {
    Guard guard(host);
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        guard.end();
    } else {
        auto result = body();
        guard.end();
        return result;
    }
}

}  // namespace ebb::detail
