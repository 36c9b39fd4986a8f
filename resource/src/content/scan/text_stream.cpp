#include "content/scan/text_stream.hpp"

#include "content/limits.hpp"

#include <ebb/detail/files.hpp>

#include <algorithm>

namespace ebb::detail {

std::string_view TextStream::next() {
    constexpr std::uint64_t piece_size = 65'536;
    piece_.clear();
    while (piece_.empty() && offset_ < end_ && status_) {
        const auto count = static_cast<std::size_t>(std::min(piece_size, end_ - offset_));
        const Result<std::string> bytes = file_.read(offset_, count);
        offset_ += count;
        if (bytes) {
            decoder_.decode(*bytes, offset_ == end_, piece_);
        } else {
            status_ = bytes.error();
        }
    }
    return piece_;
}

Result<> walk_json(ScanFile& file, std::uint64_t offset, std::uint64_t size, JsonVisitor& visitor) {
    if (size > limits::document_size) return too_large(size, limits::document_size);
    TextStream stream(file, offset, size);
    const Result<> walked = walk_json([&] { return stream.next(); }, visitor);
    return stream.status() ? walked : stream.status();
}

}  // namespace ebb::detail
