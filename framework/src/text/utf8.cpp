#include <ebb/detail/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

std::string escaped(std::string_view bytes, bool controls_too, std::size_t limit) {
    std::string text;
    for (std::size_t at = 0; at < bytes.size();) {
        if (at >= limit) return text + "...";
        const auto byte = static_cast<unsigned char>(bytes[at]);
        const std::size_t length = controls_too && (byte < ' ' || byte == 0x7F) ? 0 : utf8_length(bytes.substr(at));
        if (length == 0) text += fmt::format("\\x{:02X}", byte);
        text += bytes.substr(at, length);
        at += std::max<std::size_t>(length, 1);
    }
    return text;
}

}  // namespace

std::size_t utf8_length(std::string_view bytes) noexcept {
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

bool is_utf8(std::string_view bytes) noexcept {
    while (!bytes.empty()) {
        const std::size_t length = utf8_length(bytes);
        if (length == 0) return false;
        bytes.remove_prefix(length);
    }
    return true;
}

std::string as_utf8(std::string_view bytes) { return escaped(bytes, false, bytes.size()); }

std::string as_one_line(std::string_view bytes) { return escaped(bytes, true, bytes.size()); }

std::string printable(std::string_view bytes, std::size_t limit) { return escaped(bytes, true, limit); }

}  // namespace ebb::detail
