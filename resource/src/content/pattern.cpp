#include "content/pattern.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

std::vector<std::string> folded_parts(std::string_view path) {
    std::vector<std::string> parts;
    while (!path.empty()) {
        const std::string_view part = path.substr(0, path.find_first_of("/\\"));
        if (!part.empty() && part != ".") parts.push_back(fold_case(part));
        path.remove_prefix(std::min(part.size() + 1, path.size()));
    }
    return parts;
}

/// Matches two sequences. `take(p, t)` is how many items at `t` the pattern's item `p` matches, or 0. Going back only
/// to the latest star is enough, which keeps this from taking exponential time.
template <class IsStar, class Take>
bool match_with_stars(std::size_t pattern_size, std::size_t text_size, IsStar is_star, Take take) {
    std::size_t p = 0;
    std::size_t after_star = 0;
    std::size_t star_end = 0;
    for (std::size_t t = 0; t < text_size;) {
        if (p < pattern_size && is_star(p)) {
            after_star = ++p;
            star_end = t;
        } else if (const std::size_t taken = p < pattern_size ? take(p, t) : 0) {
            ++p;
            t += taken;
        } else if (after_star != 0) {
            p = after_star;
            t = ++star_end;
        } else {
            return false;
        }
    }
    while (p < pattern_size && is_star(p)) ++p;
    return p == pattern_size;
}

bool match_part(std::string_view pattern, std::string_view part) {
    const auto continues = [&](std::size_t t) { return t < part.size() && (part[t] & 0xC0) == 0x80; };
    return match_with_stars(
        pattern.size(), part.size(), [&](std::size_t p) { return pattern[p] == '*'; },
        [&](std::size_t p, std::size_t t) -> std::size_t {
            if (pattern[p] != '?') return pattern[p] == part[t] ? 1 : 0;
            std::size_t length = 1;
            while (continues(t + length)) ++length;
            return continues(t) ? 0 : length;
        });
}

bool match_name(const std::vector<std::string>& pattern, const std::vector<std::string>& parts) {
    return match_with_stars(
        pattern.size(), parts.size(), [&](std::size_t p) { return pattern[p] == "**"; },
        [&](std::size_t p, std::size_t t) -> std::size_t { return match_part(pattern[p], parts[t]) ? 1 : 0; });
}

std::string clue_of(const std::vector<std::string>& pattern) {
    const auto is_literal = [](const std::string& part) { return part.find_first_of("*?") == std::string::npos; };
    std::string start;
    for (std::size_t i = 0; is_literal(pattern[i]); ++i) start.append("/").append(pattern[i]);
    if (!start.empty()) return start;
    const auto literal = std::find_if(pattern.rbegin(), pattern.rend(), is_literal);
    return literal != pattern.rend() ? *literal : std::string();
}

}  // namespace

void PatternList::add(std::string_view text, bool anchored, std::size_t rank) {
    std::vector<std::string> parts = folded_parts(text);
    const std::string_view body = text.substr(0, text.find_last_not_of("/\\") + 1);
    if (!anchored && body.find_first_of("/\\") == std::string_view::npos) parts.insert(parts.begin(), "**");
    parts.emplace_back("**");
    std::string clue = clue_of(parts);
    by_clue_.emplace(std::move(clue), Pattern{std::move(parts), rank});
}

std::optional<std::size_t> PatternList::best_match(std::string_view name) const {
    std::optional<std::size_t> best;
    if (by_clue_.empty()) return best;
    const std::vector<std::string> parts = folded_parts(name);
    const auto try_patterns = [&](const std::string& clue) {
        for (auto [entry, end] = by_clue_.equal_range(clue); entry != end; ++entry) {
            const Pattern& pattern = entry->second;
            if ((!best || pattern.rank < *best) && match_name(pattern.parts, parts)) best = pattern.rank;
        }
    };
    try_patterns({});
    std::string start;
    for (const std::string& part : parts) {
        try_patterns(part);
        try_patterns(start.append("/").append(part));
    }
    return best;
}

}  // namespace ebb::detail
