#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>

#include <fmt/core.h>

#include <cerrno>

namespace ebb::detail {

fs::path from_utf8(std::string_view name) { return std::u8string(name.begin(), name.end()); }

std::string to_utf8(const fs::path& path) {
    const std::u8string name = path.u8string();
    return {name.begin(), name.end()};
}

std::string shown(const fs::path& path) { return printable(to_utf8(path)); }

Error io_error(std::string_view action, std::error_code cause) {
    return {cause == std::errc::not_enough_memory ? ErrorCode::out_of_memory : ErrorCode::io,
            fmt::format("cannot {}: {}", action, cause.message())};
}

Error too_large(std::uint64_t size, std::uint64_t limit) {
    return {ErrorCode::limit_exceeded, fmt::format("has {} bytes; the limit is {} MiB", size, limit >> 20)};
}

Error changed_while_read() { return Error::literal(ErrorCode::io, "it changed while it was being read"); }

std::error_code last_system_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

bool proves_absence(std::error_code cause) noexcept {
    return cause == std::errc::no_such_file_or_directory || cause == std::errc::not_a_directory ||
           cause == std::errc::filename_too_long || cause == std::errc::too_many_symbolic_link_levels;
}

}  // namespace ebb::detail
