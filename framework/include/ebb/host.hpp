#pragma once

#include <ebb/detail/reference_trim.hpp>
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

/// Whether the host can tell which modules are a T. Without RTTI it cannot tell a base's.
template <class T>
concept Findable =
#if defined(__cpp_rtti) || defined(_CPPRTTI)
    std::is_class_v<T>;
#else
    std::is_final_v<T>;
#endif
}  // namespace detail

/// Owns modules and drives them from the caller's clock. A host and its modules belong to one thread: the one that
/// created it, or that last called `move_to_this_thread`.
class Host {
public:
    Host();
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    /// Shuts down, on whichever thread. Do not destroy a host from one of its own callbacks.
    ~Host();

    /// What `find` gives, or else a new T made from `arguments`. A module added during a tick is first updated in the
    /// next one. It aborts, with a message, if T is an interface that no module has, or if constructors add each other.
    ///
    /// A module that was made without arguments, as when another needed it, takes those of one later call through its
    /// `Result<> take_options(arguments...)`, which may be private if Host is a friend. That must leave the module as
    /// if it had been constructed with them. What can no longer apply, it names in its error, which is reported; it
    /// applies the rest. Arguments that no `take_options` accepts, and a second set, are reported as unused.
    template <detail::Findable T, class... Arguments>
    T& add(Arguments&&... arguments) {
        constexpr bool takes_host = std::is_constructible_v<T, Host&, Arguments...>;
        constexpr bool has_arguments = sizeof...(Arguments) != 0;
        constexpr detail::TypeId type = detail::TypeId::of<T>();
        check_thread();
        if (Module* const existing = find(type, test_for<T>())) {
            T& module = *cast<T>(existing);
            if constexpr (has_arguments) {
                if constexpr (requires { module.take_options(std::forward<Arguments>(arguments)...); }) {
                    give_options(*existing, [&] { return module.take_options(std::forward<Arguments>(arguments)...); });
                } else {
                    give_options(*existing, nullptr);
                }
            }
            return module;
        }
        if constexpr (std::is_abstract_v<T> && !has_arguments) {
            abort_for_lack_of(type);
        } else {
            static_assert(std::is_base_of_v<Module, T>, "a module derives from ebb::Module");
            return static_cast<T&>(adopt(type, test_for<T>(), has_arguments, [&]() -> std::unique_ptr<Module> {
                if constexpr (takes_host) {
                    return std::make_unique<T>(*this, std::forward<Arguments>(arguments)...);
                } else {
                    return std::make_unique<T>(std::forward<Arguments>(arguments)...);
                }
            }));
        }
    }

    /// The module of type T, or else the first that derives from T. Null if there is none. Without RTTI, T must be
    /// final. O(modules).
    template <detail::Findable T>
    [[nodiscard]] T* find() const noexcept {
        return cast<T>(find(detail::TypeId::of<T>(), test_for<T>()));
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

    /// Whether a module derives from some type. Null for a final one.
    using Test = bool (*)(Module&);

    struct Entry {
        detail::TypeId type;
        Test test;
        std::unique_ptr<Module> module;
        int priority;
        /// `HostCore::moment` in its constructor.
        std::uint64_t begun;
        bool has_options;
        /// Another module's constructor added it.
        bool needed;
    };

    template <class T>
    static T* cast(Module* module) noexcept {
        if constexpr (std::is_final_v<T>) {
            return static_cast<T*>(module);
        } else {
            return dynamic_cast<T*>(module);
        }
    }
    template <class T>
    static Test test_for() noexcept {
        if constexpr (std::is_final_v<T>) {
            return nullptr;
        } else {
            return [](Module& module) { return cast<T>(&module) != nullptr; };
        }
    }

    void check_thread() const;
    [[nodiscard]] Module* find(detail::TypeId type, Test test) const noexcept;
    void give_options(const Module& module, const std::function<Result<>()>& take);
    [[noreturn]] static void abort_for_lack_of(detail::TypeId type) noexcept;
    void abort_on_cycle(detail::TypeId type) const noexcept;
    Module& adopt(detail::TypeId type, Test test, bool has_options,
                  const std::function<std::unique_ptr<Module>()>& make);
    /// The part of a tick that is seldom needed.
    void attend(Duration elapsed);
    void ask_to_end() noexcept;
    void stop_modules();

    std::shared_ptr<detail::HostCore> core_;
    std::vector<Entry> modules_;
    std::vector<std::size_t> update_order_;
    /// The modules that have not stopped, in the order of adding.
    std::vector<std::size_t> running_;
    /// The modules whose constructors are running, the innermost last.
    std::vector<detail::TypeId> constructing_;
    detail::ReferenceAging aging_;
    Duration real_time_{};
    Duration game_time_{};
    std::uint64_t frame_ = 0;
};

}  // namespace ebb
