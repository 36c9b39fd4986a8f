#include "commands.hpp"
#include "console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ebb::command {
namespace {

/// No asset's name has a backslash, so these escapes are unambiguous.
std::string on_one_line(std::string_view name) {
    std::string text;
    for (const char& c : name) {
        text += c == '\t' ? "\\t" : c == '\n' ? "\\n" : c == '\r' ? "\\r" : std::string_view(&c, 1);
    }
    return text;
}

/// Graphviz reads escapes and HTML entities in a node's name when it shows it.
std::string dot_quote(std::string_view name) {
    std::string text = "\"";
    for (const char& c : on_one_line(name)) {
        text += c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '&' ? "&amp;" : std::string_view(&c, 1);
    }
    return text + '"';
}

void print_pairs(const ContentSurvey& survey) {
    for (const AssetInfo& asset : survey.assets) {
        for (const std::string& dependency : asset.dependencies) {
            fmt::print("{}\t{}\n", on_one_line(asset.name), on_one_line(dependency));
        }
    }
}

void print_graph(const ContentSurvey& survey) {
    fmt::print("digraph dependencies {{\n    rankdir=LR;\n    node [shape=box];\n");
    std::set<std::string_view> absent;
    for (const AssetInfo& asset : survey.assets) {
        for (const std::string& dependency : asset.dependencies) {
            fmt::print("    {} -> {};\n", dot_quote(asset.name), dot_quote(dependency));
            if (!std::ranges::binary_search(survey.assets, dependency, {}, &AssetInfo::name)) absent.insert(dependency);
        }
    }
    for (const std::string_view name : absent) fmt::print("    {} [style=dashed];\n", dot_quote(name));
    fmt::print("}}\n");
}

}  // namespace

int run_deps(const Arguments& arguments) {
    const Result<ContentSurvey> survey = survey_content(arguments.folder, pack_options(arguments.allow_missing));
    clear_progress();
    if (!survey) {
        print_lines("error", survey.error().message());
        return exit_bad_content;
    }
    (arguments.dot ? print_graph : print_pairs)(*survey);
    for (const Error& problem : survey->problems) print_lines("error", problem.message());
    return survey->problems.empty() ? exit_success : exit_bad_content;
}

}  // namespace ebb::command
