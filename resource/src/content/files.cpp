#include "content/files.hpp"

#include "content/limits.hpp"
#include "text/encoding.hpp"

#include <cerrno>
#include <chrono>

namespace ebb::detail {

fs::path from_utf8(std::string_view name) { return std::u8string(name.begin(), name.end()); }

std::string to_utf8(const fs::path& path) {
    const std::u8string name = path.u8string();
    return {name.begin(), name.end()};
}

std::string shown(const fs::path& path) { return printable(to_utf8(path)); }

Error io_error(std::string_view action, std::error_code cause) {
    return {ErrorCode::io, fmt::format("cannot {}: {}", action, cause.message())};
}

std::error_code last_system_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

bool is_recent(fs::file_time_type written) {
    using namespace std::chrono_literals;
    const bool whole_seconds = written.time_since_epoch() % 1s == 0s;
    const std::chrono::milliseconds grain = whole_seconds ? 2000ms : 20ms;
    const fs::file_time_type now = fs::file_time_type::clock::now();
    return written > now - grain && written < now + grain;
}

Result<> InputFile::open(const fs::path& path) {
    // This also refuses pipes and devices, whose opening could block.
    std::error_code error;
    size_ = fs::file_size(path, error);
    if (error) return io_error("read it", error);
    errno = 0;
    stream_.rdbuf()->pubsetbuf(nullptr, 0);
    stream_.open(path, std::ios::binary);
    if (!stream_) return io_error("read it", last_system_error());
    return {};
}

Result<> InputFile::read(std::uint64_t offset, std::span<char> buffer) {
    errno = 0;
    if (offset != position_) stream_.seekg(static_cast<std::streamoff>(offset));
    position_ = offset + buffer.size();
    if (buffer.empty() || stream_.read(buffer.data(), static_cast<std::streamsize>(buffer.size()))) return {};
    if (stream_.eof()) return Error::literal(ErrorCode::io, "it changed while it was being read");
    return io_error("read it", last_system_error());
}

Result<Bytes> read_file(const fs::path& path, std::uint64_t limit) {
    InputFile file;
    if (const Result<> opened = file.open(path); !opened) return opened.error();
    if (file.size() > limit) return limits::too_large(file.size(), limit);
    Bytes bytes(static_cast<std::size_t>(file.size()));
    if (const Result<> read = file.read(0, {reinterpret_cast<char*>(bytes.data()), bytes.size()}); !read) {
        return read.error();
    }
    return bytes;
}

}  // namespace ebb::detail
