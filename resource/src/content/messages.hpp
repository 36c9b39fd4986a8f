#pragma once

#include <ebb/error.hpp>

#include <span>
#include <string>

namespace ebb::detail {

/// Whether the error tells of the moment and not of the content, so that nothing may be concluded from it.
inline bool may_pass(const Error& error) {
    return error.code() == ErrorCode::io || error.code() == ErrorCode::out_of_memory;
}

/// One error with a line for each of `problems`, and the code of the first.
Error join_problems(std::span<const Error> problems);

/// The error for a name that matches several files but for letter case.
Error ambiguous_name(std::string_view name, std::span<const std::string> matches);

/// Why a file's name cannot be an asset's, or empty if it can.
std::string_view name_fault(std::string_view name);

}  // namespace ebb::detail
