#include <ebb/detail/files.hpp>

#include <cerrno>
#include <memory>

#ifndef _WIN32
#include <dirent.h>
#endif

namespace ebb::detail {
namespace {

#ifdef _WIN32

std::error_code walk(const fs::path& folder, const EntryVisitor& visit) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        std::error_code unknown;
        visit(to_utf8(entry->path().filename()), !entry->is_symlink(unknown) && entry->is_regular_file(unknown));
    }
    return error;
}

#else

/// Not by `directory_iterator`, which in libstdc++ 12 ends the program if an allocation fails.
std::error_code walk(const fs::path& folder, const EntryVisitor& visit) {
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> stream(::opendir(folder.c_str()), close);
    if (!stream) return last_system_error();
    while (true) {
        errno = 0;
        const dirent* const entry = ::readdir(stream.get());
        if (entry == nullptr) return {errno, std::generic_category()};
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") visit(name, entry->d_type == DT_REG);
    }
}

#endif

}  // namespace

Result<> for_each_entry(const fs::path& folder, const EntryVisitor& visit) {
    const std::error_code cause = walk(folder, visit);
    if (cause && !proves_absence(cause)) return io_error("list it", cause).within(shown(folder));
    return {};
}

}  // namespace ebb::detail
