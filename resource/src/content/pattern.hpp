#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::detail {

/// Sets of asset names, written much as in `.gitignore`. They ignore ASCII case. `*` and `?` stay within one part of
/// a name, `**` spans folders, and a matching folder takes all that is in it.
class PatternList {
public:
    /// Unless it is `anchored`, a pattern with no slash before its end matches at any depth.
    void add(std::string_view text, bool anchored = false, std::size_t rank = 0);

    /// The lowest rank among the patterns that match. It skips those that spell out a part which the name lacks.
    [[nodiscard]] std::optional<std::size_t> best_match(std::string_view name) const;
    [[nodiscard]] bool matches(std::string_view name) const { return best_match(name).has_value(); }

private:
    struct Pattern {
        std::vector<std::string> parts;
        std::size_t rank = 0;
    };

    /// By what a name must have to match: a slash and its first parts, or any one part, or nothing.
    std::multimap<std::string, Pattern> by_clue_;
};

}  // namespace ebb::detail
