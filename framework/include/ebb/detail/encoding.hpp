#pragma once

#include <ebb/detail/text.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace ebb::detail {

/// Turns text, as people save it, into UTF-8 without a byte-order mark, piece by piece. It reads UTF-8, and UTF-16 in
/// either byte order with or without a mark. A byte that fits no UTF-8 sequence is read as Windows-1252.
class TextDecoder {
public:
    /// Appends to `text`. The first piece decides the encoding.
    void decode(std::string_view bytes, bool last, std::string& text);

private:
    enum class Encoding : std::uint8_t { unknown, utf8, utf16_little, utf16_big };

    void detect(std::string_view& bytes);

    Encoding encoding_ = Encoding::unknown;
    /// The start of a character that the previous piece cut off.
    std::string rest_;
};

/// A whole file through a TextDecoder.
std::string decode_text(std::string_view bytes);

/// The bytes, with those that fit no UTF-8 sequence read as Windows-1252.
std::string repair_utf8(std::string_view bytes);

}  // namespace ebb::detail
