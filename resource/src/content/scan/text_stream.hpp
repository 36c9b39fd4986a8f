#pragma once

#include "content/json.hpp"

#include <ebb/detail/encoding.hpp>
#include <ebb/scanner.hpp>

namespace ebb::detail {

/// A range of a file as UTF-8, in pieces, so that scanning it takes little memory.
class TextStream {
public:
    TextStream(ScanFile& file, std::uint64_t offset, std::uint64_t size)
        : file_(file), offset_(offset), end_(offset + size) {}

    /// Empty at the end, and after a failed read.
    std::string_view next();
    [[nodiscard]] const Result<>& status() const noexcept { return status_; }

private:
    ScanFile& file_;
    std::uint64_t offset_;
    std::uint64_t end_;
    TextDecoder decoder_;
    std::string piece_;
    Result<> status_;
};

/// Walks the JSON in a range of a file, unless it is above the size limit.
Result<> walk_json(ScanFile& file, std::uint64_t offset, std::uint64_t size, JsonVisitor& visitor);

}  // namespace ebb::detail
