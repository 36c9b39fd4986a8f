#pragma once

#include <ebb/result.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ebb {

/// The file that a scanner looks at, and the folder around it. Valid during the scanner's call only.
class ScanFile {
public:
    virtual ~ScanFile() = default;

    /// The asset's name.
    [[nodiscard]] virtual std::string_view name() const = 0;
    [[nodiscard]] virtual std::uint64_t size() const = 0;
    /// `count` bytes from `offset` on, or fewer at the end of the file.
    virtual Result<std::string> read(std::uint64_t offset, std::size_t count) = 0;
    /// Whether a reference to `path` would lead to a file.
    virtual bool has_file(std::string_view path) = 0;
    /// The other files in this file's folder, without the folder's name, sorted bytewise.
    virtual std::vector<std::string> files_beside() = 0;

    /// The whole file as UTF-8 without a byte-order mark, however it was saved. Refuses files above 256 MiB.
    Result<std::string> text();
};

/// Paths relative to the scanned file's folder, with `/` or `\`. Empty and repeated ones are ignored.
using References = std::vector<std::string>;

/// Tells what a file refers to. It runs on the host's thread, or on the one that packs. Ebb adds the file's name to its
/// error.
using Scanner = std::function<Result<References>(ScanFile&)>;

class Scanners;

namespace detail {
/// Whether all are Ebb's own, which may run on any thread.
bool are_built_in(const Scanners& scanners) noexcept;
}  // namespace detail

/// Which scanner reads which files. Extensions ignore ASCII case, the dot is optional, and the longest match wins.
class Scanners {
public:
    /// Starts with the scanners for glTF, GLB, Tiled, OBJ and MTL.
    Scanners();

    /// Replaces any scanner that the extension has. It may have several parts, as in ".anim.json".
    void add(std::string_view extension, Scanner scanner);
    void remove(std::string_view extension);
    void clear() noexcept { entries_.clear(); }

    /// The scanner for an asset's name, or null. Valid until this registry changes. O(scanners).
    [[nodiscard]] const Scanner* find(std::string_view name) const;

private:
    friend bool detail::are_built_in(const Scanners& scanners) noexcept;

    struct Entry {
        std::string suffix;
        Scanner scanner;
        bool built_in = false;
    };

    std::vector<Entry> entries_;
};

}  // namespace ebb
