#include "content/messages.hpp"

#include "content/limits.hpp"

#include <ebb/detail/text.hpp>

namespace ebb::detail {

Error join_problems(std::span<const Error> problems) {
    std::string lines;
    for (const Error& problem : problems) lines.append(lines.empty() ? "" : "\n").append(problem.message());
    return {problems.front().code(), lines};
}

Error ambiguous_name(std::string_view name, std::span<const std::string> matches) {
    std::string names;
    for (const std::string& match : matches) {
        names += fmt::format("{}\"{}\"", names.empty() ? "" : " or ", printable(match));
    }
    return {ErrorCode::ambiguous,
            fmt::format("\"{}\" could be {}, which differ only in letter case", printable(name), names)};
}

std::string_view name_fault(std::string_view name) {
    static_assert(limits::name_size == 1024);
    if (name.size() > limits::name_size) return "the name is longer than the limit of 1024 bytes";
    if (!is_utf8(name)) return "the name is not UTF-8";
    if (name.size() > 2 && name[1] == ':' && name[2] == '/') return "the name looks like a drive's";
    std::size_t start = 0;
    for (std::size_t i = 0; i <= name.size(); ++i) {
        const char c = i < name.size() ? name[i] : '/';
        if (c == '\\') return "the name has a backslash, which Ebb reads as a separator";
        if (static_cast<unsigned char>(c) < 0x20 && c != '\t' && c != '\n' && c != '\r') {
            return "the name has a control character";
        }
        if (c != '/') continue;
        const std::string_view part = name.substr(start, i - start);
        if (part.empty() || part == "." || part == "..") return "the name is not a plain path inside the folder";
        start = i + 1;
    }
    return {};
}

}  // namespace ebb::detail
