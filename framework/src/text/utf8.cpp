#include <ebb/detail/text.hpp>

#include <fmt/core.h>
#include <boost/locale/utf.hpp>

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
    namespace utf = boost::locale::utf;
    const char* next = bytes.data();
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.data() + bytes.size());
    return code == utf::illegal || code == utf::incomplete ? 0 : next - bytes.data();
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
