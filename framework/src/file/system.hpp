#pragma once

#include <ebb/detail/files.hpp>

#include <fcntl.h>
#include <sys/stat.h>

#include <ctime>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

// The system's calls on files, under one set of names. Each fails as its POSIX namesake does.
namespace ebb::detail::sys {

/// The most that one call reads or writes.
inline constexpr std::size_t most_bytes = std::size_t{1} << 30;

#ifdef _WIN32

using Status = struct ::_stat64;

inline int stat(const fs::path& path, Status& status, Links /*links*/) { return ::_wstat64(path.c_str(), &status); }
inline int stat(int file, Status& status) { return ::_fstat64(file, &status); }
inline int open(const fs::path& path, int flags, fs::perms /*permissions*/ = {}) {
    return ::_wopen(path.c_str(), flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE);
}
inline int open_to_read(const fs::path& path) { return open(path, O_RDONLY); }
inline int open_to_flush(const fs::path& path) { return open(path, O_WRONLY); }
inline std::int64_t read(int file, std::uint64_t offset, std::span<char> buffer) {
    if (::_lseeki64(file, static_cast<std::int64_t>(offset), SEEK_SET) < 0) return -1;
    return ::_read(file, buffer.data(), static_cast<unsigned>(buffer.size()));
}
inline std::int64_t write(int file, std::string_view bytes) {
    return ::_write(file, bytes.data(), static_cast<unsigned>(bytes.size()));
}
inline int flush(int file) { return ::_commit(file); }
inline int close(int file) { return ::_close(file); }
inline bool is_link(const Status& /*status*/) { return false; }
inline bool may_write(const fs::path& path) { return ::_waccess(path.c_str(), 2) == 0; }
inline void inherit(int /*file*/, const Status& /*old*/) {}
inline timespec written_at(const Status& status) { return {status.st_mtime, 0}; }
inline timespec changed_at(const Status& status) { return written_at(status); }
inline constexpr bool flushes_folders = false;

#else

using Status = struct ::stat;

inline int stat(const fs::path& path, Status& status, Links links) {
    return links == Links::follow ? ::stat(path.c_str(), &status) : ::lstat(path.c_str(), &status);
}
inline int stat(int file, Status& status) { return ::fstat(file, &status); }
inline int open(const fs::path& path, int flags, fs::perms permissions = {}) {
    return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, static_cast<mode_t>(permissions));
}
/// Does not wait if the file turns out to be a pipe.
inline int open_to_read(const fs::path& path) { return open(path, O_RDONLY | O_NONBLOCK); }
inline int open_to_flush(const fs::path& path) { return open_to_read(path); }
inline std::int64_t read(int file, std::uint64_t offset, std::span<char> buffer) {
    return ::pread(file, buffer.data(), buffer.size(), static_cast<off_t>(offset));
}
inline std::int64_t write(int file, std::string_view bytes) { return ::write(file, bytes.data(), bytes.size()); }
inline int flush(int file) { return ::fsync(file); }
inline int close(int file) { return ::close(file); }
inline bool is_link(const Status& status) { return S_ISLNK(status.st_mode); }
inline bool may_write(const fs::path& path) { return ::access(path.c_str(), W_OK) == 0; }
/// Gives a file the owner, group and permissions of another, as far as this user may.
inline void inherit(int file, const Status& old) {
    [[maybe_unused]] const bool owned =
        ::fchown(file, old.st_uid, old.st_gid) == 0 || ::fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
    ::fchmod(file, old.st_mode & 0777);
}
#ifdef __APPLE__
inline timespec written_at(const Status& status) { return status.st_mtimespec; }
inline timespec changed_at(const Status& status) { return status.st_ctimespec; }
#else
inline timespec written_at(const Status& status) { return status.st_mtim; }
inline timespec changed_at(const Status& status) { return status.st_ctim; }
#endif
inline constexpr bool flushes_folders = true;

#endif

}  // namespace ebb::detail::sys
