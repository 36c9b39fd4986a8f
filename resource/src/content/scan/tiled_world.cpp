#include "content/limits.hpp"
#include "content/scan/builtin.hpp"
#include "content/scan/member_strings.hpp"
#include "content/scan/text_stream.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <memory>

namespace ebb::detail {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

PCRE2_SPTR units(const std::string& text) { return reinterpret_cast<PCRE2_SPTR>(text.c_str()); }

Error pattern_error(ErrorCode code, std::string_view pattern, int pcre2_error) {
    std::array<PCRE2_UCHAR, 256> why{};
    pcre2_get_error_message(pcre2_error, why.data(), why.size());
    if (pcre2_error == PCRE2_ERROR_HEAP_FAILED || pcre2_error == PCRE2_ERROR_NOMEMORY) code = ErrorCode::out_of_memory;
    return {code, fmt::format("pattern \"{}\": {}", printable(pattern), reinterpret_cast<const char*>(why.data()))};
}

/// Matches as Tiled does: in PCRE2's dialect, and anywhere in the name.
Result<> add_matches(const std::string& pattern, const std::vector<std::string>& names, References& references) {
    if (pattern.size() > limits::pattern_size) return limits::too_many("bytes in a pattern", limits::pattern_size);
    int error = 0;
    PCRE2_SIZE offset = 0;
    const Owned<pcre2_code> code(
        pcre2_compile(units(pattern), pattern.size(), PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &error, &offset, nullptr),
        pcre2_code_free);
    if (!code) return pattern_error(ErrorCode::corrupt, pattern, error);

    const Owned<pcre2_match_data> match(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const Owned<pcre2_match_context> context(pcre2_match_context_create(nullptr), pcre2_match_context_free);
    if (!match || !context) return Error::literal(ErrorCode::out_of_memory, "no memory to match a pattern");
    constexpr std::uint32_t heap_kibibytes = 16'384;
    pcre2_set_match_limit(context.get(), limits::pattern_steps);
    pcre2_set_heap_limit(context.get(), heap_kibibytes);

    for (const std::string& name : names) {
        const int found = pcre2_match(code.get(), units(name), name.size(), 0, 0, match.get(), context.get());
        if (found == PCRE2_ERROR_NOMATCH) continue;
        if (found < 0) return pattern_error(ErrorCode::limit_exceeded, pattern, found);
        if (references.size() <= limits::references) references.push_back(name);
    }
    return {};
}

}  // namespace

Result<References> scan_tiled_world(ScanFile& file) {
    References references;
    std::vector<std::string> patterns;
    MemberStrings visitor([&](std::string_view list, std::string_view member, std::string_view text) {
        if (list == "maps" && member == "fileName" && references.size() <= limits::references) {
            references.emplace_back(text);
        } else if (list == "patterns" && member == "regexp" && patterns.size() <= limits::world_patterns) {
            patterns.emplace_back(text);
        }
    });
    if (const Result<> walked = walk_json(file, 0, file.size(), visitor); !walked) return walked.error();
    if (patterns.size() > limits::world_patterns) return limits::too_many("patterns", limits::world_patterns);
    if (patterns.empty()) return references;

    const std::vector<std::string> names = file.files_beside();
    for (const std::string& pattern : patterns) {
        if (const Result<> added = add_matches(pattern, names, references); !added) return added.error();
    }
    return references;
}

}  // namespace ebb::detail
