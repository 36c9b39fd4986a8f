#pragma once

#include <ebb/detail/files.hpp>

#include <map>
#include <mutex>
#include <optional>

namespace ebb::detail {

/// A hash of a file's bytes, which can be taken piece by piece.
using Digest = std::size_t;

Result<Digest> digest_of_file(const fs::path& path);

/// Tells which of the files that a folder mount has met are no longer as their users saw them. Any thread.
///
/// A new stamp proves a change. An old one proves that there was none only if the file was read after the stamp's blind
/// time. Whoever read it sooner leaves a digest, with which `poll` compares the file until that time has passed.
class ChangeWatch {
public:
    using Clock = std::chrono::steady_clock;

    explicit ChangeWatch(fs::path root) : root_(std::move(root)) {}

    /// Notes the state in which a user found a file. Returns whether one who now scans it must leave a digest.
    bool meet(std::string_view name, const FileStamp& stamp);
    void note_digest(std::string_view name, const FileStamp& stamp, Digest digest);
    /// Does both, for a read that began at `started`.
    void note_read(std::string_view name, const FileContent& content, Clock::time_point started);
    /// The file counts as changed once it can be opened again.
    void note_failure(std::string_view name);
    /// The file also counts as changed when the file or folder `other` no longer has this stamp.
    void note_influence(std::string_view name, std::string_view other, const FileStamp& stamp);

    /// As `Mount::poll_changes`. A look is a `stat`, and at most one small read.
    std::vector<std::string> poll(std::size_t limit);
    [[nodiscard]] std::size_t looks_in_a_round() const;

private:
    struct Watched {
        FileStamp stamp;
        Clock::time_point trusted_from;
        std::optional<Digest> digest;
        bool changed = false;
        /// Saving a file empties it first, so that counts only at the second look.
        bool may_be_saving = false;
        bool failed = false;
        /// Under this stamp. A failure that lasts, though the file opens, is not tried for ever.
        std::uint8_t retries = 0;
    };
    /// By name. For an influence, the key is the other file's name, a NUL and the influenced one's.
    using Files = std::map<std::string, Watched, std::less<>>;

    /// How far the file at `next_` has been compared with its digest.
    struct Comparison {
        std::uint64_t size = 0;
        std::uint64_t offset = 0;
        Digest digest = 0;
        bool is_final = false;
    };

    Watched& entry_for(std::string_view name, const FileStamp& stamp);
    static void restamp(Watched& file, const FileStamp& stamp);
    bool look(const fs::path& path, Watched& file);
    void compare_piece(const fs::path& path, Watched& file, std::optional<Comparison> comparison);

    const fs::path root_;
    mutable std::mutex mutex_;
    Files files_;
    Files::iterator next_ = files_.end();
    std::optional<Comparison> comparison_;
};

}  // namespace ebb::detail
