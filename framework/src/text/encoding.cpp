#include <ebb/detail/encoding.hpp>

#include <boost/locale/utf.hpp>

#include <iterator>

namespace ebb::detail {
namespace {

char32_t byte_at(std::string_view bytes, std::size_t i) { return static_cast<unsigned char>(bytes[i]); }

bool is_surrogate(char32_t code) { return code >= 0xD800 && code <= 0xDFFF; }

void append_code(char32_t code, std::string& text) {
    boost::locale::utf::utf_traits<char>::encode(code, std::back_inserter(text));
}

char32_t from_windows_1252(char32_t byte) {
    constexpr std::u16string_view from_0x80 =
        u"\u20AC\uFFFD\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\uFFFD\u017D\uFFFD"
        u"\uFFFD\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\uFFFD\u017E\u0178";
    return byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
}

/// Returns how many bytes it used.
std::size_t decode_utf8(std::string_view bytes, bool last, std::string& text) {
    std::size_t copied = 0;
    std::size_t at = 0;
    while (at < bytes.size()) {
        if (byte_at(bytes, at) < 0x80) {
            ++at;
        } else if (const std::size_t length = utf8_length(bytes.substr(at))) {
            at += length;
        } else if (!last && bytes.size() - at < 4) {
            break;
        } else {
            text += bytes.substr(copied, at - copied);
            append_code(from_windows_1252(byte_at(bytes, at)), text);
            copied = ++at;
        }
    }
    text += bytes.substr(copied, at - copied);
    return at;
}

/// Returns how many bytes it used.
std::size_t decode_utf16(std::string_view bytes, bool big, bool last, std::string& text) {
    const auto unit = [&](std::size_t i) -> char32_t {
        return byte_at(bytes, big ? i : i + 1) << 8 | byte_at(bytes, big ? i + 1 : i);
    };
    std::size_t at = 0;
    for (; at + (last ? 2 : 4) <= bytes.size(); at += 2) {
        char32_t code = unit(at);
        if ((code & 0xFC00) == 0xD800 && at + 4 <= bytes.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
        }
        append_code(is_surrogate(code) ? 0xFFFD : code, text);
    }
    return at;
}

}  // namespace

void TextDecoder::detect(std::string_view& bytes) {
    encoding_ = Encoding::utf8;
    if (bytes.starts_with("\xEF\xBB\xBF")) {
        bytes.remove_prefix(3);
    } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        encoding_ = bytes[0] == '\xFF' ? Encoding::utf16_little : Encoding::utf16_big;
        bytes.remove_prefix(2);
    } else if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) {
        // Every format read here begins with an ASCII character, whose other half in UTF-16 is zero.
        encoding_ = bytes[1] == 0 ? Encoding::utf16_little : Encoding::utf16_big;
    }
}

void TextDecoder::decode(std::string_view bytes, bool last, std::string& text) {
    if (encoding_ == Encoding::unknown) detect(bytes);
    if (!rest_.empty()) bytes = rest_.append(bytes);
    const std::size_t used = encoding_ == Encoding::utf8
                                 ? decode_utf8(bytes, last, text)
                                 : decode_utf16(bytes, encoding_ == Encoding::utf16_big, last, text);
    rest_ = std::string(bytes.substr(used));
}

std::string decode_text(std::string_view bytes) {
    std::string text;
    TextDecoder().decode(bytes, true, text);
    return text;
}

std::string repair_utf8(std::string_view bytes) {
    std::string text;
    decode_utf8(bytes, true, text);
    return text;
}

}  // namespace ebb::detail
