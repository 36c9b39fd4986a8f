#include <ebb/detail/text.hpp>

#include <locale>

std::string ebb::detail::fold_case(std::string_view text) {
    // The classic locale, whatever the game has chosen, knows only ASCII's letters.
    static const auto& letters = std::use_facet<std::ctype<char>>(std::locale::classic());
    std::string folded(text);
    letters.tolower(folded.data(), folded.data() + folded.size());
    return folded;
}
