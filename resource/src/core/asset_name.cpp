#include <ebb/mount.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb {
namespace {

bool is_absolute(std::string_view name) {
    const auto is_slash = [&](std::size_t i) { return i < name.size() && (name[i] == '/' || name[i] == '\\'); };
    return is_slash(0) || (is_slash(2) && name[1] == ':');
}

}  // namespace

Result<std::string> normalize_asset_name(std::string_view name) {
    const auto invalid = [&](std::string_view why) {
        return Error(ErrorCode::invalid_argument, fmt::format("\"{}\" {}", name, why));
    };
    if (is_absolute(name)) return invalid("is an absolute path; names are relative to the content folder");
    std::string normal;
    normal.reserve(name.size());
    for (std::size_t start = 0; start < name.size();) {
        const auto* const slash =
            std::find_if(name.data() + start, name.data() + name.size(), [](char c) { return c == '/' || c == '\\'; });
        const std::string_view part(name.data() + start, slash);
        start += part.size() + 1;
        if (part.empty() || part == ".") continue;
        if (part == "..") {
            if (normal.empty()) return invalid("leaves the content folder");
            const std::size_t last = normal.rfind('/');
            normal.resize(last == std::string::npos ? 0 : last);
            continue;
        }
        if (!normal.empty()) normal += '/';
        normal += part;
    }
    if (normal.empty()) return invalid("names no file");
    return normal;
}

}  // namespace ebb
