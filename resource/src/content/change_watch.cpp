#include "content/change_watch.hpp"

#include <boost/container_hash/hash.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace ebb::detail {
namespace {

constexpr std::size_t piece_size = 16'384;
constexpr std::uint8_t most_retries = 3;

void add_piece(Digest& digest, std::string_view piece) {
    boost::hash_combine(digest, std::hash<std::string_view>()(piece));
}

/// Adds the piece at `offset` to the digest, and moves past it.
Result<> add_piece(Digest& digest, const InputFile& file, std::uint64_t& offset) {
    std::array<char, piece_size> buffer;
    const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(piece_size, file.size() - offset));
    Result<> read = file.read(offset, {buffer.data(), size});
    if (read && size > 0) add_piece(digest, {buffer.data(), size});
    offset += size;
    return read;
}

Digest digest_of(std::string_view bytes) {
    Digest digest = 0;
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) add_piece(digest, bytes.substr(at, piece_size));
    return digest;
}

}  // namespace

Result<Digest> digest_of_file(const fs::path& path) {
    InputFile file;
    Result<> status = file.open(path);
    Digest digest = 0;
    for (std::uint64_t offset = 0; status && offset < file.size();) status = add_piece(digest, file, offset);
    // Its new stamp will tell of that.
    if (!status && !(file.size() > 0 && file.was_rewritten())) return status.error();
    return digest;
}

/// A change that was seen to happen is recent, whatever the file's clock says.
void ChangeWatch::restamp(Watched& file, const FileStamp& stamp) {
    file = {.stamp = stamp,
            .trusted_from = Clock::now() + stamp.blind_time(),
            .changed = true,
            .may_be_saving = stamp.size > 0 || (file.may_be_saving && stamp.kind == FileStamp::Kind::file)};
}

ChangeWatch::Watched& ChangeWatch::entry_for(std::string_view name, const FileStamp& stamp) {
    auto file = files_.lower_bound(name);
    if (file == files_.end() || file->first != name) {
        const auto trusted_from = stamp.is_recent() ? Clock::now() + stamp.blind_time() : Clock::time_point::min();
        file = files_.emplace_hint(
            file, name, Watched{.stamp = stamp, .trusted_from = trusted_from, .may_be_saving = stamp.size > 0});
    } else if (file->second.stamp != stamp) {
        restamp(file->second, stamp);
    }
    return file->second;
}

bool ChangeWatch::meet(std::string_view name, const FileStamp& stamp) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    return now < entry_for(name, stamp).trusted_from;
}

void ChangeWatch::note_read(std::string_view name, const FileContent& content, Clock::time_point started) {
    std::unique_lock lock(mutex_);
    Watched& file = entry_for(name, content.stamp);
    file.failed = false;
    if (started >= file.trusted_from) return;
    lock.unlock();
    note_digest(name, content.stamp, digest_of(content.text()));
}

void ChangeWatch::note_digest(std::string_view name, const FileStamp& stamp, Digest digest) {
    const std::lock_guard lock(mutex_);
    Watched& file = files_.find(name)->second;
    if (file.stamp != stamp || file.digest.value_or(digest) != digest) {
        file.changed = true;
    } else {
        file.digest = digest;
    }
}

void ChangeWatch::note_failure(std::string_view name) {
    const std::lock_guard lock(mutex_);
    if (const auto file = files_.find(name); file != files_.end()) file->second.failed = true;
}

void ChangeWatch::note_influence(std::string_view name, std::string_view other, const FileStamp& stamp) {
    std::string key = std::string(other).append(1, '\0').append(name);
    const std::lock_guard lock(mutex_);
    files_.try_emplace(std::move(key), Watched{.stamp = stamp});
}

void ChangeWatch::compare_piece(const fs::path& path, Watched& file, std::optional<Comparison> comparison) {
    if (!comparison) {
        comparison = {.size = file.stamp.size, .is_final = Clock::now() >= file.trusted_from};
        // A large file is compared only once, when that settles it.
        if (!comparison->is_final && comparison->size > piece_size) return;
    }
    InputFile input;
    if (!input.open(path) || input.stamp() != file.stamp || input.size() != comparison->size ||
        !add_piece(comparison->digest, input, comparison->offset)) {
        return;
    }
    if (comparison->offset < comparison->size) {
        comparison_ = comparison;
    } else if (comparison->digest != file.digest) {
        restamp(file, file.stamp);
    } else if (comparison->is_final && Clock::now() >= file.trusted_from) {
        file.digest.reset();
    }
}

bool ChangeWatch::look(const fs::path& path, Watched& file) {
    const std::optional<Comparison> comparison = std::exchange(comparison_, std::nullopt);
    const Result<FileStamp> stamp = stamp_of(path);
    if (!stamp) return false;
    if (*stamp != file.stamp) {
        restamp(file, *stamp);
    } else if (file.changed) {
        file.digest.reset();
    } else if (file.failed && file.retries < most_retries && InputFile().open(path)) {
        file.failed = false;
        file.changed = true;
        ++file.retries;
    } else if (file.digest) {
        compare_piece(path, file, comparison);
    }
    const bool empty = stamp->kind == FileStamp::Kind::file && stamp->size == 0;
    return file.changed && !(empty && std::exchange(file.may_be_saving, false));
}

std::vector<std::string> ChangeWatch::poll(std::size_t limit) {
    std::vector<std::string> names;
    std::vector<Watched*> returned;
    const std::lock_guard lock(mutex_);
    for (std::size_t files_left = files_.size(); limit > 0 && files_left > 0; --limit) {
        if (next_ == files_.end()) next_ = files_.begin();
        const std::string_view key = next_->first;
        const std::size_t cut = key.find('\0');
        if (look(root_ / from_utf8(key.substr(0, cut)), next_->second)) {
            names.emplace_back(key.substr(cut + 1));
            returned.push_back(&next_->second);
        }
        if (!comparison_) ++next_, --files_left;
    }
    // Only now, so that a failed allocation loses no change.
    for (Watched* const file : returned) file->changed = false;
    return names;
}

std::size_t ChangeWatch::looks_in_a_round() const {
    const std::lock_guard lock(mutex_);
    return files_.size() + (comparison_ ? static_cast<std::size_t>(comparison_->size / piece_size) : 0);
}

}  // namespace ebb::detail
