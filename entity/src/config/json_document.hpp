#pragma once

#include <ebb/result.hpp>

#include <nlohmann/json.hpp>

#include <set>

namespace ebb::detail {

/// A parsed file, and what its tree cannot tell.
struct JsonDocument {
    JsonDocument() = default;
    JsonDocument(JsonDocument&&) = default;
    ~JsonDocument();

    /// Whether the object at `place`, such as `pools[3]`, had the key twice. The tree has only the later value.
    [[nodiscard]] bool repeats(const std::string& place, std::string_view key) const {
        return !repeated.empty() && repeated.contains({place, std::string(key)});
    }

    nlohmann::json root;
    std::set<std::pair<std::string, std::string>> repeated;
};

/// Parses UTF-8 without exceptions. An error has the line and column, but no file name.
Result<JsonDocument> parse_json(std::string_view text);

}  // namespace ebb::detail
