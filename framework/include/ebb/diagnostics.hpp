#pragma once

#include <ebb/error.hpp>

#include <functional>
#include <string_view>

namespace ebb {

enum class Severity : std::uint8_t {
    /// Ebb carried on, but something deserves a look.
    warning,
    /// A call was refused, or work failed with no caller to tell.
    error,
};

/// One report. The message is valid during the handler's call only.
struct Diagnostic {
    Severity severity;
    ErrorCode code;
    std::string_view message;
};

/// Runs on the thread that reports, perhaps on several at once. It must not throw.
using DiagnosticsHandler = std::function<void(const Diagnostic&)>;

/// Replaces the process's handler and returns the previous one. An empty handler prints to stderr. Any thread.
DiagnosticsHandler set_diagnostics_handler(DiagnosticsHandler handler);

/// Sends a report to the handler. Any thread.
void report(Severity severity, ErrorCode code, std::string_view message);

namespace detail {
/// Reports a misuse, and returns it for the caller.
Error refuse(ErrorCode code, std::string_view message);
/// Refuses `call`, made from a thread that does not own the host.
Error refuse_thread(std::string_view call);
/// For a misuse that no return value can answer: writes to stderr, tells the handler, and aborts.
[[noreturn]] void abort_with(ErrorCode code, std::string_view message) noexcept;
}  // namespace detail

}  // namespace ebb
