#include <ebb/detail/attempt.hpp>
#include <ebb/detail/host_core.hpp>
#include <ebb/diagnostics.hpp>

#include <utility>

#include "host/inbox.hpp"
#include "host/short_message.hpp"
#include "immortal.hpp"

namespace ebb::detail {
namespace {

/// Handlers that always post again, or always ask for more, must not hold up a shutdown for ever.
constexpr int most_drain_rounds = 16;

/// So that keeping an exception, which may say that memory ran out, seldom needs any.
constexpr std::size_t usual_throwing_depth = 4;

struct SpareCores {
    std::mutex mutex;
    HostCore* first = nullptr;
};

void report_lost([[maybe_unused]] const std::exception_ptr& exception) noexcept {
#if __cpp_exceptions
    constexpr std::string_view lost = "an exception was dropped, as it came after another or inside a destructor";
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception& known) {
        report(Severity::error, ErrorCode::failed, ShortMessage({lost, ": ", known.what()}));
    } catch (...) {
        report(Severity::error, ErrorCode::failed, lost);
    }
#endif
}

}  // namespace

std::shared_ptr<HostCore> HostCore::make() {
    auto& spares = immortal<SpareCores>();
    HostCore* taken = nullptr;
    {
        const std::lock_guard lock(spares.mutex);
        if (spares.first != nullptr) taken = std::exchange(spares.first, spares.first->next_spare_);
    }
    if (taken == nullptr) {
        auto inbox = std::make_unique<Inbox>();
        taken = new HostCore();
        taken->inbox_ = inbox.release();
    }
    std::shared_ptr<HostCore> core(taken, [](HostCore* unused) { unused->recycle(); });
    core->take_over();
    core->inbox_->open();
    core->thrown_.reserve(usual_throwing_depth);
    return core;
}

void HostCore::recycle() noexcept {
    inbox_->discard();
    owner_.store(~ThreadId{0}, std::memory_order_relaxed);
    attend_at_ = Duration::zero();
    tick_budget = default_tick_budget;
    phase_ = Phase::running;
    end_ = nullptr;
    cancels_.clear();
    deliver_ = nullptr;
    bus_ = nullptr;
    modules_begun_ = 0;
    first_stopped_ = ~std::uint64_t{0};
    auto& spares = immortal<SpareCores>();
    const std::lock_guard lock(spares.mutex);
    next_spare_ = std::exchange(spares.first, this);
}

void HostCore::defer(std::function<void()> work) noexcept {
    if (inbox_ != nullptr && inbox_->put(std::move(work), Inbox::Intake::everything)) attend_at_ = Duration::zero();
}

bool HostCore::defer_end(std::function<void()> work) noexcept {
    if (inbox_ == nullptr || !inbox_->put(std::move(work), Inbox::Intake::ends)) return false;
    attend_at_ = Duration::zero();
    return true;
}

bool HostCore::run_deferred() noexcept {
    return inbox_ != nullptr && inbox_->empty_into([this](const Inbox::Work& work) { call(work); });
}

void HostCore::close_inbox() noexcept {
    inbox_->restrict_to(Inbox::Intake::nothing);
    run_deferred();
}

void HostCore::on_shutdown(std::function<bool()> cancel_work) {
    cancels_.push_back(std::make_unique<std::function<bool()>>(std::move(cancel_work)));
}

Result<> HostCore::check_thread(std::string_view call) const {
    if (!on_own_thread()) return refuse_thread(call);
    return {};
}

void HostCore::keep(std::exception_ptr exception) noexcept {
    if (depth_ == 0 || threw() || !attempt([&] { thrown_.push_back({exception, depth_}); }))
        return report_lost(exception);
    attention_ = true;
}

bool HostCore::interrupted() const noexcept { return threw() || (phase_ == Phase::asked && depth_ == 1); }

void HostCore::keep_until_return(std::shared_ptr<const void> object) {
    kept_.push_back(std::move(object));
    attention_ = true;
}

void HostCore::keep_until_return(std::shared_ptr<const void> object, Keeper& keeper) noexcept {
    keeper = {std::move(object), std::exchange(keepers_, &keeper)};
    attention_ = true;
}

std::exception_ptr HostCore::leave() noexcept {
    if (depth_ == 1) {
        if (phase_ == Phase::asked) {
            phase_ = Phase::ended;
            call(end_);
        }
        while (!kept_.empty() || keepers_ != nullptr) {
            std::exchange(kept_, {}).clear();
            if (keepers_ != nullptr) std::exchange(std::exchange(keepers_, keepers_->next)->object, nullptr).reset();
        }
    }
    std::exception_ptr first;
    if (!thrown_.empty() && thrown_.back().depth == depth_) {
        first = std::move(thrown_.back().exception);
        thrown_.pop_back();
    }
    attention_ = --depth_ != 0 && (!thrown_.empty() || !kept_.empty() || keepers_ != nullptr || phase_ == Phase::asked);
    return first;
}

void HostCore::leave_and_throw() {
    if (const std::exception_ptr first = leave()) std::rethrow_exception(first);
}

void HostCore::leave_quietly() noexcept {
    if (std::exception_ptr first = leave()) keep(std::move(first));
}

void HostCore::drain() {
    const auto deliver = [this](bool last) {
        bool any = true;
        call([&] { any = deliver_ && deliver_(last); });
        return any;
    };
    run_deferred();
    deliver(false);
    bool busy = true;
    for (int round = 0; busy && round < most_drain_rounds; ++round) {
        busy = run_deferred();
        // By index, since a callback may add a module.
        for (std::size_t i = cancels_.size(); i-- > 0;) {
            bool any = true;
            call([&] { any = (*cancels_[i])(); });
            busy |= any;
        }
        busy |= deliver(false);
    }
    inbox_->restrict_to(Inbox::Intake::ends);
    run_deferred();
    deliver(true);
}

}  // namespace ebb::detail
