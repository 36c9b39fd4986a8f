#include <ebb/diagnostics.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <memory>
#include <mutex>
#include <utility>

#include "host/short_message.hpp"
#include "immortal.hpp"

namespace ebb {
namespace {

struct Sink {
    std::mutex mutex;
    /// Shared, so that a handler may replace itself while it runs.
    std::shared_ptr<DiagnosticsHandler> handler;
};

std::shared_ptr<DiagnosticsHandler> current_handler() noexcept {
    auto& sink = detail::immortal<Sink>();
    const std::lock_guard lock(sink.mutex);
    return sink.handler;
}

void print(Severity severity, std::string_view message) noexcept {
    const auto length = static_cast<int>(std::min<std::size_t>(message.size(), std::numeric_limits<int>::max()));
    std::fprintf(stderr, "ebb: %s: %.*s\n", severity == Severity::error ? "error" : "warning", length,
                 message.empty() ? "" : message.data());
}

}  // namespace

DiagnosticsHandler set_diagnostics_handler(DiagnosticsHandler handler) {
    auto swapped = handler ? std::make_shared<DiagnosticsHandler>(std::move(handler)) : nullptr;
    auto& sink = detail::immortal<Sink>();
    {
        const std::lock_guard lock(sink.mutex);
        sink.handler.swap(swapped);
    }
    return swapped ? *swapped : DiagnosticsHandler();
}

void report(Severity severity, ErrorCode code, std::string_view message) {
    const std::shared_ptr<DiagnosticsHandler> handler = current_handler();
    handler ? (*handler)({severity, code, message}) : print(severity, message);
}

void detail::abort_with(ErrorCode code, std::string_view message) noexcept {
    // First, since a handler may only queue the message, or never return.
    print(Severity::error, message);
    std::fflush(stderr);
    // A handler that makes the same mistake is not called again.
    static constinit thread_local bool aborting = false;
    if (const auto handler = current_handler(); handler && !std::exchange(aborting, true))
        (*handler)({Severity::error, code, message});
    std::abort();
}

Error detail::refuse(ErrorCode code, std::string_view message) {
    report(Severity::error, code, message);
    return {code, message};
}

Error detail::refuse_thread(std::string_view call) {
    return refuse(ErrorCode::wrong_thread, ShortMessage({call, " was called on a thread that does not own its host"}));
}

}  // namespace ebb
