#pragma once

#include <ebb/result.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>

namespace ebb::detail {

inline constexpr std::size_t json_depth_limit = 256;

/// A value that is neither an object nor an array. A whole number that is not negative is a `std::uint64_t`.
using JsonScalar = std::variant<std::nullptr_t, bool, std::uint64_t, std::int64_t, double, std::string_view>;

enum class JsonContainer : std::uint8_t { object, array };

/// Meets a document's values in order. `key` is empty for the root and in arrays. Views last for the call only.
class JsonVisitor {
public:
    virtual ~JsonVisitor() = default;

    virtual void enter(std::string_view key, JsonContainer container) = 0;
    virtual void leave() = 0;
    virtual void scalar(std::string_view key, const JsonScalar& value) = 0;

    [[nodiscard]] bool stopped() const noexcept { return stopped_; }

protected:
    /// Ends the walk early, with success.
    void stop() noexcept { stopped_ = true; }

private:
    bool stopped_ = false;
};

/// Gives UTF-8 text piece by piece, and an empty piece at the end. A piece lasts until the next call.
using TextPieces = std::function<std::string_view()>;

/// Parses without building a document and without recursion. An error has the line and column, but no file name.
Result<> walk_json(const TextPieces& pieces, JsonVisitor& visitor);
Result<> walk_json(std::string_view text, JsonVisitor& visitor);

/// UTF-8 text as a JSON string, with its quotes.
std::string json_quote(std::string_view text);

}  // namespace ebb::detail
