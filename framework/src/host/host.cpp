#include <ebb/detail/finally.hpp>
#include <ebb/detail/host_core.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/host.hpp>

#include <algorithm>
#include <bit>

#include "host/short_message.hpp"

namespace ebb {

using detail::HostCore;
using detail::ShortMessage;

const std::shared_ptr<HostCore>& HostCore::of(const Host& host) noexcept { return host.core_; }

Host::Host() : core_(HostCore::make()) {
    core_->end_ = [this] {
        core_->drain();
        stop_modules();
        core_->close_inbox();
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

void Host::check_thread() const { static_cast<void>(core_->check_thread("Host::add")); }

Module* Host::find(detail::TypeId type, Test test) const noexcept {
    auto found = std::ranges::find_if(modules_, [&](const Entry& entry) { return entry.type == type; });
    if (found == modules_.end() && test != nullptr)
        found = std::ranges::find_if(modules_, [&](const Entry& entry) { return test(*entry.module); });
    return found == modules_.end() ? nullptr : found->module.get();
}

void Host::give_options(const Module& module, const std::function<Result<>()>& take) {
    const auto at = static_cast<std::size_t>(
        std::ranges::find(modules_, &module, [](const Entry& entry) { return entry.module.get(); }) - modules_.begin());
    const std::string_view name = modules_[at].type.name();
    if (!take || modules_[at].has_options) {
        detail::refuse(ErrorCode::already_exists,
                       ShortMessage({"the host has a ", name,
                                     " already, so the arguments are unused; give them once, before the modules that "
                                     "need it"}));
        return;
    }
    if (!core_->on_own_thread()) return;
    detail::guarded(*core_, [&] {
        const Result<> taken = take();
        modules_[at].has_options = true;
        if (!taken) detail::refuse(taken.error().code(), ShortMessage({name, ": ", taken.error().message()}));
    });
}

void Host::abort_for_lack_of(detail::TypeId type) noexcept {
    detail::abort_with(ErrorCode::not_found,
                       ShortMessage({"the host has no ", type.name(), "; first add a module that derives from it"}));
}

void Host::abort_on_cycle(detail::TypeId type) const noexcept {
    auto each = std::ranges::find(constructing_, type);
    if (each == constructing_.end()) return;
    ShortMessage message({"modules add each other in their constructors: "});
    for (; each != constructing_.end(); ++each) {
        message.append(each->name());
        message.append(" -> ");
    }
    message.append(type.name());
    message.append("; let one of them find the other when it first needs it");
    detail::abort_with(ErrorCode::cycle, message);
}

Module& Host::adopt(detail::TypeId type, Test test, bool has_options,
                    const std::function<std::unique_ptr<Module>()>& make) {
    abort_on_cycle(type);
    return *detail::guarded(*core_, [&] {
        const bool needed = !constructing_.empty();
        constructing_.push_back(type);
        const detail::Finally constructed([&] { constructing_.pop_back(); });
        // Room first, since a module that has been made is owed its shutdown.
        const std::size_t room = std::bit_ceil(modules_.size() + constructing_.size());
        modules_.reserve(room);
        running_.reserve(room);
        update_order_.reserve(room);

        const std::uint64_t begun = ++core_->modules_begun_;
        std::unique_ptr<Module> module = make();
        Module* const made = module.get();
        const auto stand_in = std::ranges::find_if(
            modules_, [&](const Entry& entry) { return entry.needed && entry.test != nullptr && entry.test(*made); });
        const std::string_view base = stand_in != modules_.end() ? stand_in->type.name() : "";
        const int priority = made->priority();
        running_.push_back(modules_.size());
        modules_.push_back({type, test, std::move(module), priority, begun, has_options, needed});
        core_->attend_at_ = Duration::zero();
        if (!base.empty()) {
            report(Severity::warning, ErrorCode::already_exists,
                   ShortMessage({"a ", base, " was made for a module that needs one, which will not see the ",
                                 type.name(), "; add that one first"}));
        }
        return made;
    });
}

void Host::attend(Duration elapsed) {
    // Before the inbox is looked at, so that work which comes later sets it back.
    core_->attend_at_ = aging_.update(real_time_, elapsed, core_->tick_budget);
    for (std::size_t added = update_order_.size(); added < modules_.size(); ++added) {
        const auto priority_of = [&](std::size_t index) { return modules_[index].priority; };
        update_order_.insert(std::ranges::upper_bound(update_order_, priority_of(added), std::greater<>(), priority_of),
                             added);
    }
    core_->run_deferred();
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
    real_time_ += real;
    game_time_ += game;
    const Tick tick{real, game, static_cast<float>(to_seconds(game)), ++frame_};
    detail::guarded(core, [&] {
        core.ticking_.store(true, std::memory_order_relaxed);
        if (real_time_ >= core.attend_at_.load(std::memory_order_relaxed)) [[unlikely]]
            attend(real);
        // By position, since adding a module may move the list.
        for (std::size_t turn = 0, turns = update_order_.size(); turn < turns; ++turn) {
            if (!core.call([&] { modules_[update_order_[turn]].module->update(tick); })) break;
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
    // A shutdown hook may add a module.
    while (!running_.empty()) {
        core_->run_deferred();
        Module& last = *modules_[running_.back()].module;
        const std::uint64_t begun = modules_[running_.back()].begun;
        running_.pop_back();
        core_->call([&] {
            // Inside the call, whose report of a dropped exception runs user code.
            const detail::Finally stopped([&] { core_->first_stopped_ = std::min(core_->first_stopped_, begun); });
            last.shutdown();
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
