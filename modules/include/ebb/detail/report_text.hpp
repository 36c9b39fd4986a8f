#pragma once

#include <ebb/detail/text.hpp>
#include <ebb/result.hpp>
#include <ebb/time.hpp>

#include <string>

/// What snapshots, advice and the inspector share to write their reports.
namespace ebb::detail {

/// A string in double quotes that both JSON and TOML read.
std::string as_string_literal(std::string_view bytes);

/// Such as `1.25 ms`, and `-` for zero.
std::string rounded_duration(Duration span);
/// Such as `12.5 KiB`.
std::string rounded_bytes(std::uint64_t bytes);

}  // namespace ebb::detail
