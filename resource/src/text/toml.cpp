#include "text/toml.hpp"

#include "text/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

/// The position of the last character of the string that opens at `at`.
std::size_t string_end(std::string_view text, std::size_t at) {
    const char quote = text[at];
    const std::string_view triple = quote == '"' ? R"(""")" : "'''";
    const bool multiline = text.substr(at).starts_with(triple);
    for (at += multiline ? 3 : 1; at < text.size(); ++at) {
        if (quote == '"' && text[at] == '\\') {
            ++at;
        } else if (multiline && text.substr(at).starts_with(triple)) {
            return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
        } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
            return at;
        }
    }
    return text.size();
}

/// toml++ 3.3 recurses once for each part of a dotted key, without a limit.
Result<> check_keys(std::string_view text, std::string_view file) {
    std::size_t parts = 1;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"' || c == '\'') {
            at = string_end(text, at);
        } else if (c == '#') {
            at = std::min(text.find('\n', at), text.size()) - 1;
        } else if (c == '\n' || c == '=' || c == ',') {
            parts = 1;
        } else if (c == '.' && ++parts > toml_key_parts_limit) {
            const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
            return Error(ErrorCode::limit_exceeded,
                         fmt::format("{}:{}: a key has more than the limit of {} dotted parts", file, line,
                                     toml_key_parts_limit));
        }
    }
    return {};
}

}  // namespace

Result<toml::table> parse_toml(std::string_view bytes, std::string_view file) {
    if (bytes.size() > toml_size_limit) {
        return Error(ErrorCode::limit_exceeded,
                     fmt::format("{}: has {} bytes; the limit is {} MiB", file, bytes.size(), toml_size_limit >> 20));
    }
    const std::string text = decode_text(bytes);
    if (const Result<> checked = check_keys(text, file); !checked) return checked.error();
    toml::parse_result parsed = toml::parse(text);
    if (parsed) return std::move(parsed).table();
    const std::string_view why = parsed.error().description();
    const bool escape = why.find("escape sequence") != std::string_view::npos;
    return Error(ErrorCode::corrupt,
                 fmt::format("{}:{}: {}{}", file, parsed.error().source().begin.line, printable(why),
                             escape ? "; write a path with / or in 'single quotes'" : ""));
}

}  // namespace ebb::detail
