#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

#include "immortal.hpp"

namespace ebb {
namespace {

struct Sink {
    std::mutex mutex;
    /// Shared, so that a handler may replace itself while it runs.
    std::shared_ptr<DiagnosticsHandler> handler;
};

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
    auto& sink = detail::immortal<Sink>();
    std::unique_lock lock(sink.mutex);
    const std::shared_ptr<DiagnosticsHandler> handler = sink.handler;
    lock.unlock();
    if (handler) {
        (*handler)({severity, code, message});
        return;
    }
    const std::string line = fmt::format("ebb: {}: {}\n", severity == Severity::error ? "error" : "warning", message);
    std::fwrite(line.data(), 1, line.size(), stderr);
}

Error detail::refuse(ErrorCode code, std::string_view message) {
    report(Severity::error, code, message);
    return {code, message};
}

Error detail::refuse_thread(std::string_view call) {
    return refuse(ErrorCode::wrong_thread, fmt::format("{} was called on a thread that does not own its host", call));
}

}  // namespace ebb
