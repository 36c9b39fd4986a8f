#pragma once

#include <ebb/detail/toml.hpp>
#include <ebb/time.hpp>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ebb::detail {

/// What is wrong with a file, by line: toml++ gives a table's keys in alphabetical order.
using Problems = std::multimap<std::size_t, std::string>;

inline std::size_t line_of(const toml::node& node) { return node.source().begin.line; }

/// Whether a count may be "unlimited".
enum class Bounded : std::uint8_t { no, yes };

/// Empty after it has added a problem, which calls the value `what`.
std::optional<std::size_t> read_count(const toml::node& node, std::string_view what, Bounded bounded,
                                      Problems& problems);

/// Takes typed values from one table. A value is empty if its key is absent, or is wrong and has added a problem.
class SettingReader {
public:
    SettingReader(const toml::table& table, Problems& problems) noexcept : table_(table), problems_(problems) {}

    /// Null if it is absent. `key` must outlive the reader.
    const toml::node* node(std::string_view key);
    std::optional<std::size_t> count(std::string_view key, Bounded bounded = Bounded::no);
    std::optional<std::int32_t> integer(std::string_view key);
    std::optional<bool> flag(std::string_view key);
    std::optional<Duration> duration(std::string_view key);
    std::optional<std::string> text(std::string_view key);
    /// `names` are in the order of the enumerators.
    template <class Enum>
    std::optional<Enum> choice(std::string_view key, std::span<const std::string_view> names) {
        const std::optional<std::size_t> index = word(key, names);
        return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
    }

    /// Adds a problem for each key that nobody has asked for. `hint` is for those that are near no known key.
    void refuse_the_rest(std::string_view hint);

private:
    std::optional<std::size_t> word(std::string_view key, std::span<const std::string_view> names);

    const toml::table& table_;
    Problems& problems_;
    std::vector<std::string_view> known_;
};

}  // namespace ebb::detail
