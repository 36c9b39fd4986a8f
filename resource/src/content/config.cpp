#include "content/config.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"

#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/detail/toml.hpp>
#include <ebb/mount.hpp>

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

    void read_patterns(std::string_view key, const toml::node& node, PatternList& patterns, std::size_t rank = 0) {
        for_each_string(key, node, [&](const toml::node& item, const std::string& text) {
            const Result<std::string> inside = normalize_asset_name("./" + text);
            if (inside && text.find("../") == std::string::npos) {
                patterns.add(text, key == "folders", rank);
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
        std::string name;
        std::optional<Compression> compression;
        for (const auto& [key, node] : table) {
            if (key == "name") {
                name = node.value_or(std::string_view());
            } else if (key == "folders" || key == "patterns") {
                read_patterns(key, node, config_.bundle_patterns, config_.bundles.size());
            } else if (key == "compression") {
                compression = read_compression(node);
            } else {
                complain(node,
                         fmt::format("unknown bundle setting \"{}\"{}", printable(key), did_you_mean(key, known)));
            }
        }
        if (name.empty() || name.size() > limits::name_size) {
            complain(table, fmt::format("a bundle needs a \"name\", a string of at most {} bytes", limits::name_size));
        } else if (const auto [first, is_new] = bundle_lines_.emplace(name, table.source().begin.line); !is_new) {
            complain(table, fmt::format("bundle \"{}\" is already on line {}", printable(name), first->second));
        }
        if (compression) config_.bundle_compressions.emplace(name, *compression);
        config_.bundles.push_back(std::move(name));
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
    if (const std::optional<std::size_t> rule = bundle_patterns.best_match(asset)) return bundles[*rule];
    const std::size_t slash = asset.find('/');
    return std::string(slash == std::string_view::npos ? root_bundle : asset.substr(0, slash));
}

Compression ContentConfig::compression_of(std::string_view bundle) const {
    const auto own = bundle_compressions.find(bundle);
    return own != bundle_compressions.end() ? own->second : compression;
}

Result<ContentConfig> parse_config(std::string_view bytes) {
    const Result<toml::table> table = parse_toml(bytes, config_file);
    if (!table) return table.error();
    return ConfigReader().read(*table);
}

Result<ContentConfig> read_config(const fs::path& folder) {
    fs::path path = folder / config_file;
    const Result<FileStamp> stamp = stamp_of(path, Links::keep);
    if (!stamp) return stamp.error().within(config_file);
    if (stamp->kind == FileStamp::Kind::absent) {
        // Letter case must not matter here, as it does not on Windows and macOS.
        path.clear();
        const Result<> listed = for_each_entry(folder, [&](std::string_view name, bool /*is_plain_file*/) {
            if (fold_case(name) == config_file) path = folder / name;
        });
        if (!listed) return listed.error();
        if (path.empty()) return ContentConfig();
    }
    const Result<FileContent> file = read_file(path, toml_size_limit);
    if (!file) return file.error().within(config_file);
    return parse_config(file->text());
}

}  // namespace ebb::detail
