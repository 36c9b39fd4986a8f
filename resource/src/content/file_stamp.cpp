#include "content/file_stamp.hpp"

#include "content/limits.hpp"

namespace ebb::detail {
namespace {

std::optional<std::size_t> digest_of(const fs::path& path) {
    const Result<Bytes> bytes = read_file(path, 4 * limits::mebibyte);
    if (!bytes) return std::nullopt;
    return std::hash<std::string_view>()(as_text(*bytes));
}

}  // namespace

FileStamp::FileStamp(const fs::path& path) : size_(fs::file_size(path, error_)) {
    if (!error_) written_ = fs::last_write_time(path, error_);
    if (!error_ && is_recent(written_)) digest_ = digest_of(path);
}

bool FileStamp::update(const fs::path& path) {
    const FileStamp now(path);
    const bool changed = now.size_ != size_ || now.written_ != written_ ||
                         (digest_ && digest_ != (now.digest_ ? now.digest_ : digest_of(path)));
    *this = now;
    return changed;
}

}  // namespace ebb::detail
