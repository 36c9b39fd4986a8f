#pragma once

#include <string_view>

namespace ebb::detail {

/// Whether a profile file could be the first part of a save that is still going on, given the text that it replaces:
/// it is malformed, lacks a setting that the other has, or seems to break off within a line.
bool may_be_half_written(std::string_view bytes, std::string_view earlier_bytes);

}  // namespace ebb::detail
