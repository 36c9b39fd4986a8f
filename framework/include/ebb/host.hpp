#pragma once

#include <ebb/detail/type_id.hpp>
#include <ebb/module.hpp>
#include <ebb/result.hpp>

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace ebb {

namespace detail {
class HostCore;
}

/// Owns modules and drives them from the caller's clock. A host and its modules belong to one thread: the one that
/// created it, or that last called `move_to_this_thread`.
class Host {
public:
    Host();
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    /// Shuts down, on whichever thread. Do not destroy a host from one of its own callbacks.
    ~Host();

    /// The module of type T, made from `arguments` if there is none yet; if there is, arguments are reported as unused.
    /// A module added during a tick is first updated in the next one.
    template <class T, class... Arguments>
    T& add(Arguments&&... arguments) {
        static_assert(std::is_base_of_v<Module, T>, "a module derives from ebb::Module");
        constexpr detail::TypeId type = detail::TypeId::of<T>();
        if (Module* const existing = find_to_add(type, sizeof...(Arguments) != 0)) return static_cast<T&>(*existing);
        return static_cast<T&>(adopt(type, [&]() -> std::unique_ptr<Module> {
            if constexpr (std::is_constructible_v<T, Host&, Arguments...>) {
                return std::make_unique<T>(*this, std::forward<Arguments>(arguments)...);
            } else {
                return std::make_unique<T>(std::forward<Arguments>(arguments)...);
            }
        }));
    }

    /// Null if there is none. O(modules).
    template <class T>
    [[nodiscard]] T* find() const noexcept {
        return static_cast<T*>(find(detail::TypeId::of<T>()));
    }

    /// Advances both clocks by `elapsed`, and updates the modules.
    void tick(Duration elapsed) { tick(elapsed, elapsed); }
    /// Refused and reported with negative time, inside a tick, after shutdown, and on another thread.
    void tick(Duration real, Duration game);

    /// Delivers the queued events, then shuts the modules down, last added first; they then refuse new work. It runs to
    /// its end whatever throws. From a callback, it waits until the outermost call into the host returns.
    void shutdown();

    /// Gives the host, with its modules, pools and handles, to the calling thread. The last owner must have finished
    /// with it, as through a job queue or a join. Refused while a tick or another call is in progress. O(1).
    Result<> move_to_this_thread();

    [[nodiscard]] Duration real_time() const noexcept { return real_time_; }
    [[nodiscard]] Duration game_time() const noexcept { return game_time_; }
    /// Ticks so far.
    [[nodiscard]] std::uint64_t frame() const noexcept { return frame_; }

private:
    friend class detail::HostCore;

    struct Entry {
        detail::TypeId type;
        std::unique_ptr<Module> module;
        int priority;
        /// `HostCore::moment` in its constructor.
        std::uint64_t begun;
        bool running;
    };

    [[nodiscard]] Module* find(detail::TypeId type) const noexcept;
    Module* find_to_add(detail::TypeId type, bool has_arguments);
    Module& adopt(detail::TypeId type, const std::function<std::unique_ptr<Module>()>& make);
    void sort_updates();
    void ask_to_end() noexcept;
    void stop_modules();

    std::shared_ptr<detail::HostCore> core_;
    std::vector<Entry> modules_;
    std::vector<std::size_t> update_order_;
    Duration real_time_{};
    Duration game_time_{};
    std::uint64_t frame_ = 0;
};

}  // namespace ebb
