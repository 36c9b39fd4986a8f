#pragma once

#include <span>
#include <string>
#include <string_view>

// Letter case, suggestions and UTF-8, for every layer.
namespace ebb::detail {

/// The text with its ASCII letters in lower case.
std::string fold_case(std::string_view text);

/// The end of a message about an unknown word: `; did you mean "x"?`, or nothing if no known word is near it.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> known);

/// The length of the character that `bytes` begins with, or 0 if that is not UTF-8. There is at least one byte.
std::size_t utf8_length(std::string_view bytes) noexcept;
bool is_utf8(std::string_view bytes) noexcept;

/// The bytes, with `\xNN` for each that is not UTF-8.
std::string as_utf8(std::string_view bytes);
/// The same, and for control characters too.
std::string as_one_line(std::string_view bytes);
/// The same for a message, which cuts what is too long.
std::string printable(std::string_view bytes, std::size_t limit = 1024);

}  // namespace ebb::detail
