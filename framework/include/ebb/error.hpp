#pragma once

#include <cstdint>
#include <string_view>

namespace ebb {

/// What went wrong, for code to branch on. `Error::message` says the rest.
enum class ErrorCode : std::uint8_t {
    invalid_argument,
    /// The call is not allowed at this moment, such as a tick from inside a tick.
    invalid_state,
    not_found,
    already_exists,
    /// A name matches several files that differ only in letter case.
    ambiguous,
    wrong_type,
    wrong_thread,
    double_release,
    stale_handle,
    /// The object belongs to another pool or host, or to none.
    foreign_object,
    cycle,
    /// The object is spawned, locked, depended on, or vetoes.
    in_use,
    /// The pool is full.
    exhausted,
    /// The pool is full, and its policy is to drop requests quietly.
    dropped,
    cancelled,
    /// The pool, scope or host has been closed.
    closed,
    out_of_memory,
    io,
    /// A file's content is malformed or fails its checksum.
    corrupt,
    /// A file has a newer format version than this build reads.
    unsupported_version,
    limit_exceeded,
    /// A loader or an engine reported a failure of its own.
    failed,
    /// A handle was still held at shutdown.
    leaked,
};

/// The enumerator's spelling.
std::string_view to_string(ErrorCode code) noexcept;

/// A code, and a message that names the thing and the cause.
class Error {
public:
    /// Copies the message. If there is no memory for that, the message is the code's spelling.
    Error(ErrorCode code, std::string_view message);

    /// Allocates nothing. The message must outlive the error and its copies, as a string literal does.
    static Error literal(ErrorCode code, std::string_view message) noexcept { return {message, code}; }

    Error(const Error& other);
    Error(Error&& other) noexcept : text_(other.text_), size_(other.size_), code_(other.code_), owned_(other.owned_) {
        other.text_ = "";
        other.size_ = 0;
        other.owned_ = false;
    }
    Error& operator=(Error other) noexcept;
    ~Error() {
        if (owned_) free_text(text_);
    }

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }
    [[nodiscard]] std::string_view message() const noexcept { return {text_, size_}; }

    /// The same error, with "`context`: " before its message.
    [[nodiscard]] Error within(std::string_view context) const;

private:
    Error(std::string_view message, ErrorCode code) noexcept
        : text_(message.data()), size_(static_cast<std::uint32_t>(message.size())), code_(code), owned_(false) {}
    static void free_text(const char* text) noexcept;

    const char* text_;
    std::uint32_t size_;
    ErrorCode code_;
    bool owned_;
};

}  // namespace ebb
