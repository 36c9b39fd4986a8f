#include "content/config.hpp"

#include "content/files.hpp"
#include "content/limits.hpp"
#include "content/messages.hpp"
#include "text/encoding.hpp"
#include "text/toml.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <array>

namespace ebb::detail {
namespace {

constexpr std::string_view root_bundle = "(root)";

class ConfigReader {
public:
    Result<ContentConfig> read(const toml::table& table) {
        constexpr std::array<std::string_view, 6> known = {"exclude",     "external", "unscanned",
                                                           "compression", "bundles",  "dependencies"};
        for (const auto& [key, node] : table) {
            if (key == "exclude") {
                read_patterns(key, node, config_.exclude);
            } else if (key == "external") {
                read_patterns(key, node, config_.external);
            } else if (key == "unscanned") {
                read_patterns(key, node, config_.unscanned);
            } else if (key == "compression") {
                config_.compression = read_compression(node);
            } else if (key == "bundles") {
                read_bundles(node);
            } else if (key == "dependencies") {
                read_dependencies(node);
            } else {
                complain(node, fmt::format("unknown setting \"{}\"{}", printable(key), did_you_mean(key, known)));
            }
        }
        if (problems_.empty()) return std::move(config_);
        std::vector<Error> in_order;
        for (const auto& [line, what] : problems_) {
            in_order.emplace_back(ErrorCode::corrupt, fmt::format("{}:{}: {}", config_file, line, what));
        }
        return join_problems(in_order);
    }

private:
    void complain(const toml::node& node, std::string_view what) { problems_.emplace(node.source().begin.line, what); }

    /// A single string stands for a list of one.
    template <class Use>
    void for_each_string(std::string_view key, const toml::node& node, Use use) {
        const auto one = [&](const toml::node& item) {
            const auto* const text = item.as_string();
            if (text == nullptr || text->get().empty()) {
                complain(item, fmt::format("\"{}\" takes a list of strings, none of them empty", printable(key)));
            } else if (text->get().size() > limits::name_size) {
                complain(item, fmt::format("a string is longer than the limit of {} bytes", limits::name_size));
            } else {
                use(item, text->get());
            }
        };
        if (!node.is_array()) return one(node);
        for (const toml::node& item : *node.as_array()) one(item);
    }

    void read_patterns(std::string_view key, const toml::node& node, std::vector<Pattern>& patterns) {
        for_each_string(key, node, [&](const toml::node& item, const std::string& text) {
            const Result<std::string> inside = normalize_asset_name("./" + text);
            if (inside && text.find("../") == std::string::npos) {
                patterns.emplace_back(text, key == "folders");
            } else {
                complain(item, fmt::format("\"{}\" is not a plain path inside the folder", printable(text)));
            }
        });
    }

    Compression read_compression(const toml::node& node) {
        const std::string word = fold_case(node.value_or(std::string_view()));
        if (word == "store" || word == "stored") return Compression::store;
        if (word != "deflate" && word != "deflated") complain(node, R"("compression" is "deflate" or "store")");
        return Compression::deflate;
    }

    void read_bundles(const toml::node& node) {
        const toml::array* const list = node.as_array();
        if (list == nullptr || !(list->empty() || list->is_array_of_tables())) {
            return complain(node, "begin each bundle with [[bundles]], in double brackets");
        }
        for (const toml::node& item : *list) read_bundle(*item.as_table());
    }

    void read_bundle(const toml::table& table) {
        constexpr std::array<std::string_view, 4> known = {"name", "folders", "patterns", "compression"};
        ContentConfig::BundleRule rule;
        for (const auto& [key, node] : table) {
            if (key == "name") {
                rule.name = node.value_or(std::string_view());
            } else if (key == "folders" || key == "patterns") {
                read_patterns(key, node, rule.patterns);
            } else if (key == "compression") {
                rule.compression = read_compression(node);
            } else {
                complain(node,
                         fmt::format("unknown bundle setting \"{}\"{}", printable(key), did_you_mean(key, known)));
            }
        }
        if (rule.name.empty() || rule.name.size() > limits::name_size) {
            complain(table, fmt::format("a bundle needs a \"name\", a string of at most {} bytes", limits::name_size));
        } else if (const auto [first, is_new] = bundle_lines_.emplace(rule.name, table.source().begin.line); !is_new) {
            complain(table, fmt::format("bundle \"{}\" is already on line {}", printable(rule.name), first->second));
        }
        config_.bundles.push_back(std::move(rule));
    }

    void read_dependencies(const toml::node& node) {
        if (!node.is_table()) return complain(node, "write [dependencies] as a table, in single brackets");
        for (const auto& [key, list] : *node.as_table()) read_declaration(key, list);
    }

    void read_declaration(std::string_view key, const toml::node& list) {
        if (list.is_table()) {
            return complain(list, fmt::format("put the file name that begins with \"{}\" in quotes", printable(key)));
        }
        const auto normal = [&](const toml::node& node, std::string_view name) {
            Result<std::string> result = normalize_asset_name(name);
            if (!result) complain(node, printable(result.error().message()));
            return std::move(result).value_or({});
        };
        ContentConfig::Declaration declaration{.asset = normal(list, key), .line = list.source().begin.line};
        for_each_string(key, list, [&](const toml::node& item, const std::string& name) {
            declaration.dependencies.push_back(normal(item, name));
        });
        std::string folded = fold_case(declaration.asset);
        config_.declarations.emplace(std::move(folded), std::move(declaration));
    }

    ContentConfig config_;
    std::map<std::string, std::size_t> bundle_lines_;
    /// By line, since toml++ gives a table's keys in alphabetical order.
    std::multimap<std::size_t, std::string> problems_;
};

}  // namespace

std::string ContentConfig::bundle_of(std::string_view asset) const {
    for (const BundleRule& rule : bundles) {
        if (matches_any(rule.patterns, asset)) return rule.name;
    }
    const std::size_t slash = asset.find('/');
    return std::string(slash == std::string_view::npos ? root_bundle : asset.substr(0, slash));
}

Compression ContentConfig::compression_of(std::string_view bundle) const {
    const auto rule = std::ranges::find(bundles, bundle, &BundleRule::name);
    return rule == bundles.end() ? compression : rule->compression.value_or(compression);
}

Result<ContentConfig> parse_config(std::string_view bytes) {
    const Result<toml::table> table = parse_toml(bytes, config_file);
    if (!table) return table.error();
    return ConfigReader().read(*table);
}

Result<ContentConfig> read_config(const fs::path& folder) {
    std::error_code error;
    fs::path path = folder / config_file;
    if (!fs::exists(path, error)) {
        // Letter case must not matter here, as it does not on Windows and macOS.
        fs::directory_iterator entry(folder, error);
        const fs::directory_iterator end;
        while (entry != end && fold_case(to_utf8(entry->path().filename())) != config_file) entry.increment(error);
        if (entry == end) return ContentConfig();
        path = entry->path();
    }
    const Result<Bytes> bytes = read_file(path, toml_size_limit);
    if (!bytes) return bytes.error().within(config_file);
    return parse_config(as_text(*bytes));
}

}  // namespace ebb::detail
