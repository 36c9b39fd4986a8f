#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/host.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace ebb {

Host::Host() : thread_(detail::this_thread()) {}

Host::~Host() {
    closing_ = true;
    stop_modules();
    while (!modules_.empty()) {
        const std::unique_ptr<Module> last = std::move(modules_.back().module);
        modules_.pop_back();
    }
}

Module* Host::find(detail::TypeId type) const noexcept {
    const auto found = std::ranges::find_if(modules_, [&](const Entry& entry) { return entry.type == type; });
    return found == modules_.end() ? nullptr : found->module.get();
}

Module* Host::find_to_add(detail::TypeId type, bool has_arguments) {
    if (thread_ != detail::this_thread()) detail::refuse_thread("Host::add");
    Module* const existing = find(type);
    if (existing != nullptr && has_arguments) {
        detail::refuse(ErrorCode::already_exists,
                       fmt::format("the host has a {} already, so the arguments are unused; add it before the modules "
                                   "that need it",
                                   type.name()));
    }
    return existing;
}

Module& Host::adopt(detail::TypeId type, std::unique_ptr<Module> module) {
    const int priority = module->priority();
    return *modules_.emplace_back(Entry{type, std::move(module), priority, true}).module;
}

void Host::sort_updates() {
    update_order_.resize(modules_.size());
    std::iota(update_order_.begin(), update_order_.end(), std::size_t{0});
    std::ranges::stable_sort(update_order_, std::greater<>(), [&](std::size_t i) { return modules_[i].priority; });
}

void Host::tick(Duration real, Duration game) {
    if (thread_ != detail::this_thread()) {
        detail::refuse_thread("Host::tick");
        return;
    }
    if (ticking_ || closing_) {
        detail::refuse(ticking_ ? ErrorCode::invalid_state : ErrorCode::closed,
                       ticking_ ? "Host::tick was called from inside a tick" : "Host::tick was called after shutdown");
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
    {
        ticking_ = true;
        const detail::Finally done([this] { ticking_ = false; });
        for (const std::size_t index : update_order_) modules_[index].module->update(tick);
    }
    if (closing_) stop_modules();
}

void Host::shutdown() {
    if (thread_ != detail::this_thread()) {
        detail::refuse_thread("Host::shutdown");
        return;
    }
    if (!std::exchange(closing_, true) && !ticking_) stop_modules();
}

void Host::stop_modules() {
    // Searched afresh each time, because a shutdown hook may add a module.
    for (;;) {
        const auto last = std::find_if(modules_.rbegin(), modules_.rend(), [](const Entry& e) { return e.running; });
        if (last == modules_.rend()) return;
        last->running = false;
        last->module->shutdown();
    }
}

}  // namespace ebb
