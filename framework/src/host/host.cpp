#include <ebb/detail/finally.hpp>
#include <ebb/detail/host_core.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/host.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace ebb {

using detail::HostCore;

const std::shared_ptr<HostCore>& HostCore::of(const Host& host) noexcept { return host.core_; }

Host::Host() : core_(std::make_shared<HostCore>()) {
    core_->end_ = [this] {
        core_->drain();
        stop_modules();
    };
}

Host::~Host() {
    core_->take_over();
    {
        const detail::Guard guard(*core_);
        ask_to_end();
    }
    const detail::Guard guard(*core_);
    while (!modules_.empty()) {
        // For those that were added after the shutdown.
        stop_modules();
        const std::unique_ptr<Module> last = std::move(modules_.back().module);
        modules_.pop_back();
    }
}

Module* Host::find(detail::TypeId type) const noexcept {
    const auto found = std::ranges::find_if(modules_, [&](const Entry& entry) { return entry.type == type; });
    return found == modules_.end() ? nullptr : found->module.get();
}

Module* Host::find_to_add(detail::TypeId type, bool has_arguments) {
    static_cast<void>(core_->check_thread("Host::add"));
    Module* const existing = find(type);
    if (existing != nullptr && has_arguments) {
        detail::refuse(ErrorCode::already_exists,
                       fmt::format("the host has a {} already, so the arguments are unused; add it before the modules "
                                   "that need it",
                                   type.name()));
    }
    return existing;
}

Module& Host::adopt(detail::TypeId type, const std::function<std::unique_ptr<Module>()>& make) {
    return *detail::guarded(*core_, [&] {
        const std::uint64_t begun = ++core_->modules_begun_;
        std::unique_ptr<Module> module = make();
        const int priority = module->priority();
        return modules_.emplace_back(Entry{type, std::move(module), priority, begun, true}).module.get();
    });
}

void Host::sort_updates() {
    update_order_.resize(modules_.size());
    std::iota(update_order_.begin(), update_order_.end(), std::size_t{0});
    std::ranges::stable_sort(update_order_, std::greater<>(), [&](std::size_t i) { return modules_[i].priority; });
}

void Host::tick(Duration real, Duration game) {
    HostCore& core = *core_;
    if (!core.on_own_thread()) {
        detail::refuse_thread("Host::tick");
        return;
    }
    if (core.ticking_) {
        detail::refuse(ErrorCode::invalid_state, "Host::tick was called from inside a tick");
        return;
    }
    if (core.phase_ != HostCore::Phase::running) {
        detail::refuse(ErrorCode::closed, "Host::tick was called after shutdown");
        return;
    }
    if (real < Duration::zero() || game < Duration::zero() || after(real_time_, real) == never ||
        after(game_time_, game) == never) {
        detail::refuse(ErrorCode::invalid_argument, "Host::tick was given a negative or endless time");
        return;
    }
    if (update_order_.size() != modules_.size()) sort_updates();
    real_time_ += real;
    game_time_ += game;
    const Tick tick{real, game, static_cast<float>(to_seconds(game)), ++frame_};
    detail::guarded(core, [&] {
        core.ticking_.store(true, std::memory_order_relaxed);
        for (const std::size_t index : update_order_) {
            if (!core.call([&] { modules_[index].module->update(tick); })) break;
        }
        core.ticking_.store(false, std::memory_order_relaxed);
    });
}

void Host::shutdown() {
    if (core_->check_thread("Host::shutdown")) detail::guarded(*core_, [this] { ask_to_end(); });
}

void Host::ask_to_end() noexcept {
    if (core_->phase_ != HostCore::Phase::running) return;
    core_->phase_ = HostCore::Phase::asked;
    core_->attention_ = true;
}

void Host::stop_modules() {
    // Searched afresh each time, because a shutdown hook may add a module.
    for (;;) {
        const auto last = std::find_if(modules_.rbegin(), modules_.rend(), [](const Entry& e) { return e.running; });
        if (last == modules_.rend()) return;
        last->running = false;
        const std::uint64_t begun = last->begun;
        core_->call([&] {
            // Inside the call, whose report of a dropped exception runs user code.
            const detail::Finally stopped([&] { core_->first_stopped_ = std::min(core_->first_stopped_, begun); });
            last->module->shutdown();
        });
    }
}

Result<> Host::move_to_this_thread() {
    if (core_->on_own_thread()) return {};
    if (core_->ticking_ || core_->depth_ != 0) {
        return detail::refuse(ErrorCode::invalid_state,
                              "Host::move_to_this_thread was called while the host's thread is inside a call to it");
    }
    core_->take_over();
    return {};
}

}  // namespace ebb
