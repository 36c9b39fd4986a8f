#include <ebb/detail/files.hpp>

#include <algorithm>
#include <cerrno>

#include "file/system.hpp"

namespace ebb::detail {
namespace {

Duration since_1970(timespec time) {
    // A wrong clock can date a file beyond the range of nanoseconds.
    constexpr std::int64_t most_seconds = 9'000'000'000;
    return std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -most_seconds, most_seconds)) +
           Duration(time.tv_nsec);
}

FileStamp stamp_from(const sys::Status& status) {
    using enum FileStamp::Kind;
    const auto type = status.st_mode & S_IFMT;
    return {.kind = type == S_IFREG        ? file
                    : type == S_IFDIR      ? folder
                    : sys::is_link(status) ? link
                                           : other,
            .size = static_cast<std::uint64_t>(status.st_size),
            .identity = status.st_ino,
            .written = since_1970(sys::written_at(status)),
            .changed = since_1970(sys::changed_at(status))};
}

}  // namespace

Duration FileStamp::blind_time() const noexcept {
    using namespace std::chrono_literals;
    // FAT counts in steps of two seconds, and others by the kernel's tick.
    const Duration grain = written % 1s == 0s || changed % 1s == 0s ? 2s : 20ms;
    constexpr Duration slow_write_of_a_byte = 20ns;
    return grain + slow_write_of_a_byte * static_cast<Duration::rep>(std::min(size, std::uint64_t{1} << 32));
}

bool FileStamp::is_recent() const noexcept {
    return std::max(written, changed) > std::chrono::system_clock::now().time_since_epoch() - blind_time();
}

Result<FileStamp> stamp_of(const fs::path& path, Links links) {
    sys::Status status;
    if (sys::stat(path, status, links) == 0) return stamp_from(status);
    const std::error_code cause = last_system_error();
    if (proves_absence(cause)) return FileStamp();
    return io_error("read it", cause);
}

InputFile::~InputFile() {
    if (descriptor_ >= 0) sys::close(descriptor_);
}

Result<> InputFile::open(const fs::path& path) {
    do {
        descriptor_ = sys::open_to_read(path);
    } while (descriptor_ < 0 && errno == EINTR);
    sys::Status status;
    if (descriptor_ < 0 || sys::stat(descriptor_, status) != 0) return io_error("read it", last_system_error());
    stamp_ = stamp_from(status);
    if (stamp_.kind == FileStamp::Kind::file) return {};
    const bool folder = stamp_.kind == FileStamp::Kind::folder;
    return io_error("read it", std::make_error_code(folder ? std::errc::is_a_directory : std::errc::not_supported));
}

bool InputFile::was_rewritten() const noexcept {
    sys::Status status;
    if (sys::stat(descriptor_, status) != 0) return true;
    // Not `changed`, which also moves when another file takes this one's name.
    const FileStamp now = stamp_from(status);
    return now.size != stamp_.size || now.written != stamp_.written;
}

Result<> InputFile::read(std::uint64_t offset, std::span<char> buffer) const {
    while (!buffer.empty()) {
        const std::int64_t count =
            sys::read(descriptor_, offset, buffer.first(std::min(buffer.size(), sys::most_bytes)));
        if (count == 0) return changed_while_read();
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return io_error("read it", last_system_error());
        offset += count;
        buffer = buffer.subspan(static_cast<std::size_t>(count));
    }
    return {};
}

Result<FileContent> read_file(const fs::path& path, std::uint64_t limit) {
    for (int tries_left = 3; tries_left > 0; --tries_left) {
        InputFile file;
        if (const Result<> opened = file.open(path); !opened) return opened.error();
        if (file.size() > limit) return too_large(file.size(), limit);
        FileContent content{std::vector<std::byte>(static_cast<std::size_t>(file.size())), file.stamp()};
        const Result<> read = file.read(0, {reinterpret_cast<char*>(content.bytes.data()), content.bytes.size()});
        if (file.was_rewritten()) continue;
        if (!read) return read.error();
        return content;
    }
    return changed_while_read();
}

}  // namespace ebb::detail
