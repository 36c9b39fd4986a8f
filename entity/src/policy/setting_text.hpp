#pragma once

#include <ebb/time.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ebb::detail {

/// In lower case, and without underscores, hyphens and blanks: `DropNewest` and `drop_newest` are one word.
std::string plain_word(std::string_view word);
/// The position of `word` among `known`, compared as plain words.
std::optional<std::size_t> find_word(std::string_view word, std::span<const std::string_view> known);

/// Empty if it is negative, not a number, or beyond the clock's range. Infinity is `never`.
std::optional<Duration> duration_of(double seconds);
/// Reads "1.5", "1.5s", "1500 ms" and "never".
std::optional<Duration> parse_duration(std::string_view text);

}  // namespace ebb::detail
