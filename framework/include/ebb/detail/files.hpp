#pragma once

#include <ebb/result.hpp>
#include <ebb/time.hpp>

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

// Reading and replacing files, for every layer. Nothing here knows a format, and any thread may call it.
namespace ebb::detail {

namespace fs = std::filesystem;

fs::path from_utf8(std::string_view name);
std::string to_utf8(const fs::path& path);
/// A path as messages show it.
std::string shown(const fs::path& path);

/// "cannot `action`: " and the system's reason. The code is `io`, or `out_of_memory`.
Error io_error(std::string_view action, std::error_code cause);
Error too_large(std::uint64_t size, std::uint64_t limit);
Error changed_while_read();
std::error_code last_system_error();
/// Whether the cause proves that there is no such file. Any other may pass, and says nothing about the file.
bool proves_absence(std::error_code cause) noexcept;

/// Tells one state of a file from another without reading it.
struct FileStamp {
    enum class Kind : std::uint8_t { absent, file, folder, link, other };

    /// How long a file can go on changing under one stamp: clocks are coarse, and a write is stamped when it begins.
    [[nodiscard]] Duration blind_time() const noexcept;
    /// Whether that time may still last, so that an equal stamp will not prove equal content.
    [[nodiscard]] bool is_recent() const noexcept;

    friend bool operator==(const FileStamp&, const FileStamp&) = default;

    Kind kind = Kind::absent;
    std::uint64_t size = 0;
    /// Zero where the system has no numbers for files.
    std::uint64_t identity = 0;
    /// Since 1970. A program can set the first, but not the second.
    Duration written{};
    Duration changed{};
};

enum class Links : std::uint8_t { follow, keep };

/// Fails only if it cannot tell. Errors of reading do not name the file.
Result<FileStamp> stamp_of(const fs::path& path, Links links = Links::follow);

/// `is_plain_file` is true only for a regular file that is no link, and may be false if the system does not say.
using EntryVisitor = std::function<void(std::string_view name, bool is_plain_file)>;
/// Visits what is in a folder, in no order. One that is not there holds nothing. The error names the folder.
Result<> for_each_entry(const fs::path& folder, const EntryVisitor& visit);

/// A regular file, open for reading. It stays the same file if another takes its name.
class InputFile {
public:
    InputFile() = default;
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    /// Once for each object.
    Result<> open(const fs::path& path);

    /// As it was when the file was opened.
    [[nodiscard]] const FileStamp& stamp() const noexcept { return stamp_; }
    [[nodiscard]] std::uint64_t size() const noexcept { return stamp_.size; }
    /// Whether it has been written to since, so that what was read may be a mix of two versions.
    [[nodiscard]] bool was_rewritten() const noexcept;
    /// Fills the whole buffer, or fails.
    Result<> read(std::uint64_t offset, std::span<char> buffer) const;

private:
    int descriptor_ = -1;
    FileStamp stamp_;
};

struct FileContent {
    [[nodiscard]] std::string_view text() const noexcept {
        return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }

    std::vector<std::byte> bytes;
    FileStamp stamp;
};

/// Gives one whole version of a file, or fails. Refuses one above `limit` bytes before it allocates.
Result<FileContent> read_file(const fs::path& path, std::uint64_t limit);

/// Writes a file whole, or leaves what was there, even through a power cut or beside other writers. It keeps the
/// permissions, writes through links, and refuses a read-only file. Errors of writing name the file.
Result<> replace_file(const fs::path& path, std::string_view bytes);
/// The same, but fails with `already_exists` if anything has that name.
Result<> create_file(const fs::path& path, std::string_view bytes);

/// The last step of those, for a draft that the caller has written in a place of its own: flushes and renames it.
Result<> put_in_place(const fs::path& draft, const fs::path& path);
/// Waits until a file, or a folder's names, are on the disk.
Result<> flush_to_disk(const fs::path& path);

}  // namespace ebb::detail
