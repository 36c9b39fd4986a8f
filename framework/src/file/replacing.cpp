#include <ebb/detail/files.hpp>

#include <fmt/core.h>

#include <atomic>
#include <cerrno>

#include "file/system.hpp"

namespace ebb::detail {
namespace {

constexpr auto usual_permissions = static_cast<fs::perms>(0666);
constexpr auto any_write = static_cast<fs::perms>(0222);

Result<> outcome_of(std::error_code cause, const fs::path& path) {
    if (!cause) return {};
    const Error error = io_error("write it", cause).within(shown(path));
    return Error(cause == std::errc::file_exists ? ErrorCode::already_exists : error.code(), error.message());
}

/// Pipes and some file systems have nothing to flush.
std::error_code flush(int file) {
    return sys::flush(file) == 0 || errno == EINVAL || errno == ENOTSUP ? std::error_code() : last_system_error();
}

/// Closes the file in any case.
std::error_code fill_and_close(int file, std::string_view bytes) {
    std::error_code cause;
    while (!bytes.empty() && !cause) {
        const std::int64_t count = sys::write(file, bytes.substr(0, sys::most_bytes));
        if (count > 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (count == 0 || errno != EINTR) {
            cause = last_system_error();
        }
    }
    if (!cause) cause = flush(file);
    if (sys::close(file) != 0 && !cause) cause = last_system_error();
    return cause;
}

/// Where a write to `path` would land, even if no file is there yet.
fs::path behind_links(fs::path path, std::error_code& cause) {
    std::error_code ignored;
    for (int links = 0; !cause && fs::is_symlink(path, ignored); ++links) {
        path = path.parent_path() / fs::read_symlink(path, cause);
        if (links == 40) cause = std::make_error_code(std::errc::too_many_symbolic_link_levels);
    }
    return path;
}

/// The system gives each draft's name to one writer only. `old` is the file that is replaced, or null.
std::error_code write_through_draft(const fs::path& target, std::string_view bytes, const sys::Status* old) {
    static std::atomic<unsigned> drafts = 0;
    const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
    fs::path draft;
    int file = -1;
    do {
        draft = folder / fmt::format(".ebb-{:x}-{}.part", fs::hash_value(target), drafts++);
        file = sys::open(draft, O_WRONLY | O_CREAT | O_EXCL,
                         old != nullptr ? fs::perms::owner_read | fs::perms::owner_write : usual_permissions);
    } while (file < 0 && (errno == EEXIST || errno == EINTR));
    if (file < 0) return last_system_error();
    if (old != nullptr) sys::inherit(file, *old);

    std::error_code cause = fill_and_close(file, bytes);
    if (!cause) fs::rename(draft, target, cause);
    if (std::error_code ignored; cause) {
        fs::remove(draft, ignored);
    } else {
        // The file is whole either way: this only makes the new one last sooner.
        static_cast<void>(flush_to_disk(folder));
    }
    return cause;
}

std::error_code replace(const fs::path& path, std::string_view bytes) {
    sys::Status old;
    const bool exists = sys::stat(path, old, Links::follow) == 0;
    if (!exists && errno != ENOENT) return last_system_error();
    if (exists && (old.st_mode & S_IFMT) != S_IFREG) {
        // Renaming would replace a pipe or a device instead of writing to it.
        const int file = sys::open(path, O_WRONLY);
        return file < 0 ? last_system_error() : fill_and_close(file, bytes);
    }
    // A rename asks only the folder's permission.
    if (exists && ((static_cast<fs::perms>(old.st_mode) & any_write) == fs::perms::none || !sys::may_write(path))) {
        return std::make_error_code(std::errc::permission_denied);
    }
    std::error_code cause;
    const fs::path target = behind_links(path, cause);
    return cause ? cause : write_through_draft(target, bytes, exists ? &old : nullptr);
}

}  // namespace

Result<> replace_file(const fs::path& path, std::string_view bytes) { return outcome_of(replace(path, bytes), path); }

Result<> create_file(const fs::path& path, std::string_view bytes) {
    // An empty file claims the name.
    const int claim = sys::open(path, O_WRONLY | O_CREAT | O_EXCL, usual_permissions);
    if (claim < 0) return outcome_of(last_system_error(), path);
    sys::close(claim);
    const std::error_code cause = write_through_draft(path, bytes, nullptr);
    if (std::error_code ignored; cause) fs::remove(path, ignored);
    return outcome_of(cause, path);
}

Result<> put_in_place(const fs::path& draft, const fs::path& path) {
    if (Result<> flushed = flush_to_disk(draft); !flushed) return flushed;
    std::error_code cause;
    fs::rename(draft, path, cause);
    return outcome_of(cause, path);
}

Result<> flush_to_disk(const fs::path& path) {
    if (std::error_code ignored; !sys::flushes_folders && fs::is_directory(path, ignored)) return {};
    const int file = sys::open_to_flush(path);
    if (file < 0) return outcome_of(last_system_error(), path);
    const std::error_code cause = flush(file);
    sys::close(file);
    return outcome_of(cause, path);
}

}  // namespace ebb::detail
