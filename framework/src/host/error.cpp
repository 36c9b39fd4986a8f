#include <ebb/diagnostics.hpp>
#include <ebb/result.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "host/short_message.hpp"

namespace ebb {

std::string_view to_string(ErrorCode code) noexcept {
    switch (code) {
        // clang-format off
        case ErrorCode::invalid_argument: return "invalid_argument";
        case ErrorCode::invalid_state: return "invalid_state";
        case ErrorCode::not_found: return "not_found";
        case ErrorCode::already_exists: return "already_exists";
        case ErrorCode::ambiguous: return "ambiguous";
        case ErrorCode::wrong_type: return "wrong_type";
        case ErrorCode::wrong_thread: return "wrong_thread";
        case ErrorCode::double_release: return "double_release";
        case ErrorCode::stale_handle: return "stale_handle";
        case ErrorCode::foreign_object: return "foreign_object";
        case ErrorCode::cycle: return "cycle";
        case ErrorCode::in_use: return "in_use";
        case ErrorCode::exhausted: return "exhausted";
        case ErrorCode::dropped: return "dropped";
        case ErrorCode::cancelled: return "cancelled";
        case ErrorCode::closed: return "closed";
        case ErrorCode::out_of_memory: return "out_of_memory";
        case ErrorCode::io: return "io";
        case ErrorCode::corrupt: return "corrupt";
        case ErrorCode::unsupported_version: return "unsupported_version";
        case ErrorCode::limit_exceeded: return "limit_exceeded";
        case ErrorCode::failed: return "failed";
        case ErrorCode::leaked: return "leaked";
            // clang-format on
    }
    return "unknown";
}

Error::Error(ErrorCode code, std::string_view message) : Error(message, code) {
    auto* const copy = static_cast<char*>(::operator new(size_ + std::size_t{1}, std::nothrow));
    if (copy == nullptr) {
        *this = literal(code, to_string(code));
        return;
    }
    *std::copy_n(message.data(), size_, copy) = '\0';
    text_ = copy;
    owned_ = true;
}

Error::Error(const Error& other) : Error(other.message(), other.code_) {
    if (other.owned_) *this = Error(other.code_, other.message());
}

Error& Error::operator=(Error other) noexcept {
    std::swap(text_, other.text_);
    std::swap(size_, other.size_);
    std::swap(code_, other.code_);
    std::swap(owned_, other.owned_);
    return *this;
}

void Error::free_text(const char* text) noexcept { ::operator delete(const_cast<char*>(text)); }

Error Error::within(std::string_view context) const { return {code_, fmt::format("{}: {}", context, message())}; }

void detail::bad_result_access(const Error* error) noexcept {
    if (error == nullptr) abort_with(ErrorCode::invalid_state, "took the error of a Result that succeeded");
    abort_with(ErrorCode::invalid_state, ShortMessage({"took the value of a Result that failed: ", error->message()}));
}

}  // namespace ebb
