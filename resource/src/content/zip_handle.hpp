#pragma once

#include <ebb/detail/files.hpp>

#include <zip.h>

namespace ebb::detail {

struct ZipDiscarder {
    void operator()(zip_t* archive) const noexcept { zip_discard(archive); }
};

using ZipHandle = std::unique_ptr<zip_t, ZipDiscarder>;

/// libzip's error as `io` or `out_of_memory` if the system caused it, and else as `corrupt`.
Error from_zip_error(zip_error_t* error);

/// The error does not name the file.
Result<ZipHandle> open_zip(const fs::path& path, int flags);

}  // namespace ebb::detail
