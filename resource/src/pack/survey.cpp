#include "pack/survey.hpp"

#include "content/loose_content.hpp"
#include "content/pack_folder.hpp"
#include "pack/cycles.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ebb {
namespace detail {
namespace {

void warn(const Error& warning) { report(Severity::warning, warning.code(), warning.message()); }

void add_problem(ContentSurvey& survey, const Error& problem, bool allowed) {
    if (allowed) return warn(problem);
    survey.problems.push_back(problem);
}

void check_config(LooseContent& content, ContentSurvey& survey, bool allow_missing) {
    for (const auto& [key, declaration] : content.config().declarations) {
        const Result<FolderTree::File> found = content.tree().locate(declaration.asset);
        if (found) continue;
        add_problem(survey, found.error().within(fmt::format("{}:{}", config_file, declaration.line)),
                    allow_missing && found.error().code() == ErrorCode::not_found);
    }
    std::set<std::string_view> filled;
    for (const AssetInfo& asset : survey.assets) filled.insert(asset.bundle);
    for (const std::string& bundle : content.config().bundles) {
        if (filled.contains(bundle)) continue;
        warn({ErrorCode::not_found, fmt::format("{}: bundle \"{}\" gets no file", config_file, printable(bundle))});
    }
}

ContentSurvey survey_pack(const Manifest& manifest, bool allow_missing) {
    ContentSurvey survey{.external = manifest.external};
    survey.assets.reserve(manifest.assets.size());
    for (const Manifest::AssetEntry& asset : manifest.assets) {
        survey.assets.push_back({asset.name, asset.bundle, asset.size, asset.dependencies});
        for (const std::string& name : asset.dependencies) {
            if (manifest.find_asset(name) != nullptr || std::ranges::binary_search(manifest.external, name)) continue;
            const std::string what =
                fmt::format("{}: reference \"{}\" does not exist", printable(asset.name), printable(name));
            add_problem(survey, {ErrorCode::not_found, what}, allow_missing);
        }
    }
    find_cycles(survey.assets, survey.problems);
    return survey;
}

}  // namespace

ContentSurvey survey_folder(const fs::path& root, const ContentConfig& config, const PackOptions& options) {
    LooseContent content(root, config, options.content);
    ContentSurvey survey;
    std::vector<FolderTree::Problem> unusable;
    const std::vector<std::string> names = content.tree().list(unusable);
    for (const auto& [error, dangles] : unusable) add_problem(survey, error, dangles && options.content.allow_missing);

    std::set<std::string> external;
    survey.assets.reserve(names.size());
    for (const std::string& name : names) {
        // Opening the file, rather than asking for its size, finds the unreadable ones along with all other problems.
        InputFile file;
        const Result<> opened = file.open(content.tree().path_of(name));
        LooseContent::Description found = opened ? content.describe(name, file.size(), content.scan(name))
                                                 : content.describe(name, 0, {opened.error()});
        std::ranges::for_each(found.warnings, warn);
        survey.problems.insert(survey.problems.end(), found.errors.begin(), found.errors.end());
        survey.problems.insert(survey.problems.end(), found.dangling.begin(), found.dangling.end());
        external.insert(found.external.begin(), found.external.end());
        survey.assets.push_back(std::move(found.info));
        if (options.on_progress)
            options.on_progress({PackProgress::Stage::scanning, survey.assets.size(), names.size()});
    }
    survey.external.assign(external.begin(), external.end());
    check_config(content, survey, options.content.allow_missing);
    find_cycles(survey.assets, survey.problems);
    return survey;
}

}  // namespace detail

Result<ContentSurvey> survey_content(const std::filesystem::path& folder, const PackOptions& options) {
    const Result<std::filesystem::path> root = detail::find_folder(folder);
    if (!root) return root.error();
    if (const std::optional<Result<detail::Manifest>> manifest = detail::read_pack(folder)) {
        if (!*manifest) return manifest->error();
        return detail::survey_pack(**manifest, options.content.allow_missing);
    }
    const Result<detail::ContentConfig> config = detail::read_config(*root);
    if (!config) return config.error();
    return detail::survey_folder(*root, *config, options);
}

}  // namespace ebb
