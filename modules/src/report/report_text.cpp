#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <fstream>

namespace ebb::detail {
namespace {

namespace fs = std::filesystem;

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

std::error_code write(const fs::path& path, std::string_view text) {
    errno = 0;
    std::ofstream file(path, std::ios::binary);
    file.write(text.data(), static_cast<std::streamsize>(text.size()));
    file.close();
    return file ? std::error_code() : std::error_code(errno != 0 ? errno : EIO, std::generic_category());
}

std::error_code write_and_rename(const fs::path& path, std::string_view text) {
    std::error_code ignored;
    const fs::file_status old = fs::status(path, ignored);
    // Renaming would replace a pipe or a device instead of writing to it.
    if (fs::exists(old) && !fs::is_regular_file(old)) return write(path, text);
    std::error_code error;
    const fs::path target = fs::exists(old) ? fs::canonical(path, error) : path;
    if (error) return error;
    fs::path draft;
    for (int number = 0; draft.empty() || fs::exists(fs::symlink_status(draft, ignored)); ++number) {
        draft = target.parent_path() / fmt::format(".ebb-{:x}-{}.part", fs::hash_value(target), number);
    }
    error = write(draft, text);
    if (!error && fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    if (!error) fs::rename(draft, target, error);
    if (error) fs::remove(draft, ignored);
    return error;
}

}  // namespace

std::string as_string_literal(std::string_view bytes) {
    std::string literal = "\"";
    for (const char c : as_utf8(bytes)) {
        if (is_control(c)) {
            literal += fmt::format("\\u{:04x}", static_cast<int>(c));
        } else {
            literal.append(c == '"' || c == '\\' ? 1 : 0, '\\') += c;
        }
    }
    return literal + '"';
}

std::string rounded_duration(Duration span) {
    if (span == Duration::zero()) return "-";
    auto value = static_cast<double>(span.count());
    for (const char* unit : {"ns", "us", "ms", "s"}) {
        if (value < 999.5) return fmt::format("{:.3g} {}", value, unit);
        value /= 1000;
    }
    return fmt::format("{:.0f} s", to_seconds(span));
}

std::string rounded_bytes(std::uint64_t bytes) {
    if (bytes < 1024) return fmt::format("{} B", bytes);
    auto value = static_cast<double>(bytes) / 1024;
    for (const char* unit : {"KiB", "MiB"}) {
        if (value < 1024) return fmt::format("{:.1f} {}", value, unit);
        value /= 1024;
    }
    return fmt::format("{:.1f} GiB", value);
}

Result<> replace_file(const fs::path& path, std::string_view text) {
    const std::error_code error = write_and_rename(path, text);
    if (!error) return {};
    const std::u8string name = path.u8string();
    return Error(ErrorCode::io, fmt::format("{}: cannot write it: {}",
                                            as_one_line(std::string(name.begin(), name.end())), error.message()));
}

}  // namespace ebb::detail
