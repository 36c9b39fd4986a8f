#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ebb::detail {

/// A set of asset names, written much as in `.gitignore`. It ignores ASCII case. `*` and `?` stay within one part of
/// a name, `**` spans folders, and a matching folder takes all that is in it.
class Pattern {
public:
    /// Unless it is `anchored`, a pattern with no slash before its end matches at any depth.
    explicit Pattern(std::string_view text, bool anchored = false);

    /// O(pattern × name).
    [[nodiscard]] bool matches(std::string_view name) const;

private:
    std::vector<std::string> parts_;
};

bool matches_any(const std::vector<Pattern>& patterns, std::string_view name);

}  // namespace ebb::detail
