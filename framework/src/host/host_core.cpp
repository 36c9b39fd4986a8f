#include <ebb/detail/host_core.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

namespace ebb::detail {
namespace {

/// Handlers that always post again, or always ask for more, must not hold up a shutdown for ever.
constexpr int most_drain_rounds = 16;

void report_lost([[maybe_unused]] const std::exception_ptr& exception) noexcept {
#if __cpp_exceptions
    constexpr std::string_view lost = "an exception was dropped, as it came after another or inside a destructor";
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception& known) {
        report(Severity::error, ErrorCode::failed, fmt::format("{}: {}", lost, known.what()));
    } catch (...) {
        report(Severity::error, ErrorCode::failed, lost);
    }
#endif
}

}  // namespace

Result<> HostCore::check_thread(std::string_view call) const {
    if (!on_own_thread()) return refuse_thread(call);
    return {};
}

void HostCore::keep(std::exception_ptr exception) noexcept {
    if (depth_ == 0 || threw()) return report_lost(exception);
    thrown_.push_back({std::move(exception), depth_});
    attention_ = true;
}

bool HostCore::interrupted() const noexcept { return threw() || (phase_ == Phase::asked && depth_ == 1); }

void HostCore::keep_until_return(std::shared_ptr<const void> object) {
    kept_.push_back(std::move(object));
    attention_ = true;
}

std::exception_ptr HostCore::leave() noexcept {
    if (depth_ == 1) {
        if (phase_ == Phase::asked) {
            phase_ = Phase::ended;
            call(end_);
        }
        while (!kept_.empty()) std::exchange(kept_, {}).clear();
    }
    std::exception_ptr first;
    if (!thrown_.empty() && thrown_.back().depth == depth_) {
        first = std::move(thrown_.back().exception);
        thrown_.pop_back();
    }
    attention_ = --depth_ != 0 && (!thrown_.empty() || !kept_.empty() || phase_ == Phase::asked);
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
    deliver(false);
    bool busy = true;
    for (int round = 0; busy && round < most_drain_rounds; ++round) {
        busy = false;
        // By index and by copy, since a callback may add a module.
        for (std::size_t i = cancels_.size(); i-- > 0;) {
            bool any = true;
            call([&, cancel = cancels_[i]] { any = cancel(); });
            busy |= any;
        }
        busy |= deliver(false);
    }
    deliver(true);
}

}  // namespace ebb::detail
