#pragma once

#include <ebb/mount.hpp>

#include <filesystem>
#include <fstream>
#include <span>

namespace ebb::detail {

namespace fs = std::filesystem;

fs::path from_utf8(std::string_view name);
std::string to_utf8(const fs::path& path);
/// A path as messages show it.
std::string shown(const fs::path& path);

/// "cannot `action`: " and the system's reason.
Error io_error(std::string_view action, std::error_code cause);
std::error_code last_system_error();

/// Whether a change made now could leave a file with the time stamp `written`, because file systems round them.
bool is_recent(fs::file_time_type written);

/// A regular file, open for reading. Its errors do not name it.
class InputFile {
public:
    Result<> open(const fs::path& path);

    /// As it was when the file was opened.
    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
    /// Fills the whole buffer, or fails.
    Result<> read(std::uint64_t offset, std::span<char> buffer);

private:
    std::ifstream stream_;
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
};

/// Refuses a file above `limit` bytes before it allocates. The error does not name the file.
Result<Bytes> read_file(const fs::path& path, std::uint64_t limit);

}  // namespace ebb::detail
