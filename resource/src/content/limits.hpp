#pragma once

#include <ebb/error.hpp>

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>

/// docs/formats.md states these, and the limits of JSON and TOML.
namespace ebb::detail::limits {

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

inline constexpr std::uint64_t asset_size = 2048 * mebibyte;
/// A file that a scanner parses as JSON or XML, and a manifest.
inline constexpr std::uint64_t document_size = 256 * mebibyte;
inline constexpr std::size_t name_size = 1024;
inline constexpr std::size_t assets = 2'000'000;
inline constexpr std::size_t references = 1'000'000;
inline constexpr std::size_t xml_depth = 256;
inline constexpr std::size_t xml_nodes = 16'000'000;
inline constexpr std::size_t statement_size = 65'536;
inline constexpr std::size_t world_patterns = 256;
inline constexpr std::size_t pattern_size = 1024;
inline constexpr std::uint32_t pattern_steps = 100'000;

inline Error too_many(std::string_view things, std::size_t limit) {
    return {ErrorCode::limit_exceeded, fmt::format("has more than the limit of {} {}", limit, things)};
}

}  // namespace ebb::detail::limits
