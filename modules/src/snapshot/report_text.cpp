#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <fstream>

namespace ebb::detail {
namespace {

namespace fs = std::filesystem;

/// The length of the character that `bytes` begins with, or 0 if that is not UTF-8.
std::size_t first_character(std::string_view bytes) {
    const auto within = [&](std::size_t at, unsigned low, unsigned high) {
        return at < bytes.size() && static_cast<unsigned char>(bytes[at]) >= low &&
               static_cast<unsigned char>(bytes[at]) <= high;
    };
    if (within(0, 0, 0x7F)) return 1;
    // The second byte's range rules out overlong forms, surrogates and what lies beyond Unicode.
    const unsigned low = bytes[0] == '\xE0' ? 0xA0 : bytes[0] == '\xF0' ? 0x90 : 0x80;
    const unsigned high = bytes[0] == '\xED' ? 0x9F : bytes[0] == '\xF4' ? 0x8F : 0xBF;
    if (!within(0, 0xC2, 0xF4) || !within(1, low, high)) return 0;
    if (within(0, 0xC2, 0xDF)) return 2;
    if (!within(2, 0x80, 0xBF)) return 0;
    if (within(0, 0xE0, 0xEF)) return 3;
    return within(3, 0x80, 0xBF) ? 4 : 0;
}

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

std::string escape(std::string_view bytes, bool controls_too) {
    std::string text;
    while (!bytes.empty()) {
        const std::size_t length = controls_too && is_control(bytes[0]) ? 0 : first_character(bytes);
        if (length == 0) text += fmt::format("\\x{:02X}", static_cast<unsigned char>(bytes[0]));
        text += bytes.substr(0, length);
        bytes.remove_prefix(length == 0 ? 1 : length);
    }
    return text;
}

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

std::string as_utf8(std::string_view bytes) { return escape(bytes, false); }

std::string as_one_line(std::string_view bytes) { return escape(bytes, true); }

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
