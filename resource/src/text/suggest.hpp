#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ebb::detail {

/// The end of a message about an unknown word: `; did you mean "x"?`, or nothing if no known word is near it.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> known);

}  // namespace ebb::detail
