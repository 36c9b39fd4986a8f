#pragma once

#include <ebb/error.hpp>

#include <new>
#include <type_traits>
#include <utility>

namespace ebb {

namespace detail {
/// Reports that a Result was read on the side it does not hold, and aborts. `error` is null if it held a value.
[[noreturn]] void bad_result_access(const Error* error) noexcept;
}  // namespace detail

/// A value or an Error, with the names of `std::expected`. Reading the side it does not hold reports why and aborts.
template <class T = void>
class [[nodiscard]] Result {
public:
    template <class U = T>
        requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Result> &&
                 !std::is_same_v<std::remove_cvref_t<U>, Error>)
    Result(U&& value) : value_(std::forward<U>(value)), ok_(true) {}  // NOLINT(bugprone-forwarding-reference-overload)
    Result(Error error) noexcept : error_(std::move(error)), ok_(false) {}

    Result(const Result& other)
        requires std::is_copy_constructible_v<T>
        : ok_(other.ok_) {
        if (ok_) {
            new (&value_) T(other.value_);
        } else {
            new (&error_) Error(other.error_);
        }
    }
    Result(Result&& other) noexcept { take(other); }
    Result& operator=(Result other) noexcept {
        destroy();
        take(other);
        return *this;
    }
    ~Result() { destroy(); }

    [[nodiscard]] bool has_value() const noexcept { return ok_; }
    explicit operator bool() const noexcept { return ok_; }

    T& value() & noexcept { return check(), value_; }
    const T& value() const& noexcept { return check(), value_; }
    /// By value, so that `for (auto& x : f().value())` does not dangle.
    T value() && noexcept { return check(), std::move(value_); }
    T& operator*() & noexcept { return value(); }
    const T& operator*() const& noexcept { return value(); }
    T operator*() && noexcept { return std::move(*this).value(); }
    T* operator->() noexcept { return &value(); }
    const T* operator->() const noexcept { return &value(); }

    [[nodiscard]] T value_or(T fallback) const& { return ok_ ? value_ : std::move(fallback); }
    [[nodiscard]] T value_or(T fallback) && { return ok_ ? std::move(value_) : std::move(fallback); }

    [[nodiscard]] const Error& error() const noexcept {
        if (ok_) detail::bad_result_access(nullptr);
        return error_;
    }

private:
    void check() const noexcept {
        if (!ok_) detail::bad_result_access(&error_);
    }
    void take(Result& other) noexcept {
        ok_ = other.ok_;
        if (ok_) {
            new (&value_) T(std::move(other.value_));
        } else {
            new (&error_) Error(std::move(other.error_));
        }
    }
    void destroy() noexcept {
        if (ok_) {
            value_.~T();
        } else {
            error_.~Error();
        }
    }

    union {
        T value_;
        Error error_;
    };
    bool ok_;
};

/// Success or an Error. `return {};` is success.
template <>
class [[nodiscard]] Result<void> {
public:
    Result() noexcept : result_(true) {}
    Result(Error error) noexcept : result_(std::move(error)) {}

    [[nodiscard]] bool has_value() const noexcept { return result_.has_value(); }
    explicit operator bool() const noexcept { return has_value(); }
    /// Aborts with the message if this is an error.
    void value() const noexcept { result_.value(); }
    [[nodiscard]] const Error& error() const noexcept { return result_.error(); }

private:
    Result<bool> result_;
};

}  // namespace ebb
