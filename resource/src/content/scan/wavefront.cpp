#include "content/limits.hpp"
#include "content/scan/builtin.hpp"
#include "content/scan/text_stream.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <array>

namespace ebb::detail {
namespace {

constexpr std::string_view blanks = " \t\v\f";

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

/// Reads the statements of an OBJ or MTL file: its lines, with continued ones joined.
class Statements {
public:
    explicit Statements(ScanFile& file) : stream_(file, 0, file.size()) {}

    bool next() {
        text_.clear();
        too_long_ = false;
        while (append_line()) {
            const std::string_view line = trim(text_);
            // A comment often ends in a Windows folder's name, and must not swallow the next statement.
            if (too_long_ || !line.ends_with('\\') || line.starts_with('#')) return true;
            text_.resize(text_.rfind('\\'));
            if (!text_.empty() && !is_blank(text_.back())) text_ += ' ';
        }
        return !text_.empty();
    }

    [[nodiscard]] std::string keyword() const {
        const std::string_view line = trim(text_);
        return fold_case(std::string_view(line.begin(), std::ranges::find_if(line, is_blank)));
    }
    [[nodiscard]] std::string_view arguments() const { return trim(trim(text_).substr(keyword().size())); }
    [[nodiscard]] bool too_long() const { return too_long_; }
    [[nodiscard]] const Result<>& status() const { return stream_.status(); }

private:
    /// False if the file ends before the line does.
    bool append_line() {
        while (!piece_.empty() || !(piece_ = stream_.next()).empty()) {
            if (std::exchange(after_return_, false) && piece_.front() == '\n') piece_.remove_prefix(1);
            const std::string_view part(piece_.begin(),
                                        std::ranges::find_if(piece_, [](char c) { return c == '\n' || c == '\r'; }));
            const std::size_t room = limits::statement_size - text_.size();
            too_long_ = too_long_ || part.size() > room;
            text_ += part.substr(0, room);
            piece_.remove_prefix(part.size());
            if (piece_.empty()) continue;
            after_return_ = piece_.front() == '\r';
            piece_.remove_prefix(1);
            return true;
        }
        return false;
    }

    TextStream stream_;
    std::string_view piece_;
    std::string text_;
    bool too_long_ = false;
    bool after_return_ = false;
};

/// Calls `add(arguments, references)` for each statement whose keyword is `wanted`.
template <class Wanted, class Add>
Result<References> scan_statements(ScanFile& file, Wanted wanted, Add add) {
    References references;
    Statements statements(file);
    while (references.size() <= limits::references && statements.next()) {
        if (!wanted(statements.keyword())) continue;
        if (statements.too_long()) return limits::too_many("bytes in a statement", limits::statement_size);
        add(statements.arguments(), references);
    }
    if (!statements.status()) return statements.status().error();
    return references;
}

void split_after_extensions(std::string_view names, References& references) {
    const std::string folded = fold_case(names);
    std::size_t start = 0;
    for (std::size_t at = folded.find(".mtl"); at != std::string::npos; at = folded.find(".mtl", at + 1)) {
        const std::size_t end = at + 4;
        if (end < names.size() && !is_blank(names[end])) continue;
        references.emplace_back(trim(names.substr(start, end - start)));
        start = end;
    }
}

void split_at_unescaped_blanks(std::string_view names, References& references) {
    std::string name;
    for (std::size_t i = 0; i <= names.size(); ++i) {
        if (i < names.size() && !is_blank(names[i])) {
            name += names.substr(i).starts_with("\\ ") ? names[++i] : names[i];
        } else if (!name.empty()) {
            references.push_back(std::exchange(name, {}));
        }
    }
}

void add_libraries(ScanFile& file, std::string_view names, References& references) {
    if (names.find_first_of(blanks) != std::string_view::npos && file.has_file(names)) {
        references.emplace_back(names);
    } else if (fold_case(names).ends_with(".mtl") && names.find("\\ ") == std::string_view::npos) {
        split_after_extensions(names, references);
    } else {
        split_at_unescaped_blanks(names, references);
    }
}

bool names_a_texture(std::string_view keyword) {
    constexpr std::array<std::string_view, 5> others = {"bump", "disp", "decal", "refl", "norm"};
    return keyword.starts_with("map_") ? keyword != "map_aat" : std::ranges::count(others, keyword) > 0;
}

bool is_number(std::string_view word) {
    const auto skip = [&](std::string_view letters, std::size_t most) {
        const std::size_t count = std::min({word.find_first_not_of(letters), word.size(), most});
        word.remove_prefix(count);
        return count;
    };
    const auto digits = [&] { return skip("0123456789", word.size()); };
    skip("+-", 1);
    std::size_t mantissa = digits();
    if (skip(".", 1) > 0) mantissa += digits();
    if (skip("eE", 1) > 0) {
        skip("+-", 1);
        if (digits() == 0) return false;
    }
    return mantissa > 0 && word.empty();
}

/// How many words the option at `at` takes, itself included, or 0 if there is none.
std::size_t option_length(const std::vector<std::string_view>& words, std::size_t at) {
    constexpr std::array<std::string_view, 10> with_one_argument = {
        "-blendu", "-blendv", "-bm", "-boost", "-cc", "-clamp", "-colorspace", "-imfchan", "-texres", "-type"};
    if (at + 1 >= words.size() || !words[at].starts_with('-')) return 0;
    const std::string option = fold_case(words[at]);
    if (std::ranges::count(with_one_argument, option) > 0) return 2;
    const std::size_t most = option == "-mm" ? 2 : option == "-o" || option == "-s" || option == "-t" ? 3 : 0;
    std::size_t numbers = 0;
    while (numbers < most && at + numbers + 1 < words.size() && is_number(words[at + numbers + 1])) ++numbers;
    return numbers == 0 ? 0 : numbers + 1;
}

void add_texture(std::string_view arguments, References& references) {
    std::vector<std::string_view> words;
    for (; !arguments.empty(); arguments = trim(arguments.substr(words.back().size()))) {
        words.push_back(arguments.substr(0, arguments.find_first_of(blanks)));
    }
    std::size_t first = 0;
    while (const std::size_t length = option_length(words, first)) first += length;
    if (first == words.size()) return;
    // Options after the name count only if they reach to the end of the statement.
    std::size_t end = words.size();
    for (std::size_t at = end - 1; at > first; --at) {
        if (at + option_length(words, at) == end) end = at;
    }
    references.emplace_back(words[first].data(), words[end - 1].data() + words[end - 1].size());
}

}  // namespace

Result<References> scan_obj(ScanFile& file) {
    return scan_statements(
        file, [](std::string_view keyword) { return keyword == "mtllib"; },
        [&](std::string_view names, References& references) { add_libraries(file, names, references); });
}

Result<References> scan_mtl(ScanFile& file) { return scan_statements(file, names_a_texture, add_texture); }

}  // namespace ebb::detail
