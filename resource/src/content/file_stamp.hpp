#pragma once

#include "content/files.hpp"

#include <optional>

namespace ebb::detail {

/// Remembers enough of a file to tell later whether it has changed.
class FileStamp {
public:
    explicit FileStamp(const fs::path& path);

    /// Whether the file has changed since the stamp was made or last updated. Its coming or going is a change.
    bool update(const fs::path& path);

    [[nodiscard]] const std::error_code& error() const noexcept { return error_; }
    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

private:
    std::error_code error_;
    std::uint64_t size_ = 0;
    fs::file_time_type written_;
    /// Of a file so fresh that another write could leave its time stamp as it is.
    std::optional<std::size_t> digest_;
};

}  // namespace ebb::detail
