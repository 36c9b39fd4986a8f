#pragma once

#include <string>
#include <string_view>

namespace ebb::detail {

/// The text with its ASCII letters in lower case.
std::string fold_case(std::string_view text);

}  // namespace ebb::detail
