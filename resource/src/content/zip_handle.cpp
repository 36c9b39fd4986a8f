#include "content/zip_handle.hpp"

#include <cerrno>

namespace ebb::detail {

Error from_zip_error(zip_error_t* error) {
    const bool by_system = zip_error_system_type(error) == ZIP_ET_SYS && zip_error_code_system(error) != 0;
    const bool no_memory =
        zip_error_code_zip(error) == ZIP_ER_MEMORY || (by_system && zip_error_code_system(error) == ENOMEM);
    const bool absent = zip_error_code_zip(error) == ZIP_ER_NOENT;
    return {no_memory             ? ErrorCode::out_of_memory
            : by_system || absent ? ErrorCode::io
                                  : ErrorCode::corrupt,
            zip_error_strerror(error)};
}

Result<ZipHandle> open_zip(const fs::path& path, int flags) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* const source = zip_source_file_create(to_utf8(path).c_str(), 0, -1, &error);
    ZipHandle archive(source != nullptr ? zip_open_from_source(source, flags, &error) : nullptr);
    if (!archive) zip_source_free(source);
    Result<ZipHandle> result = archive ? Result<ZipHandle>(std::move(archive)) : from_zip_error(&error);
    zip_error_fini(&error);
    return result;
}

}  // namespace ebb::detail
