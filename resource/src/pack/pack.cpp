#include <ebb/pack.hpp>

#include "content/loose_content.hpp"
#include "content/messages.hpp"
#include "content/pack_folder.hpp"
#include "pack/bundle_writer.hpp"
#include "pack/pack_output.hpp"
#include "pack/survey.hpp"

#include <fmt/core.h>

namespace ebb {
namespace detail {
namespace {

using Members = std::vector<Manifest::AssetEntry*>;

/// FNV-1a over all that the manifest says of a bundle's content.
std::uint64_t digest_of(std::string_view bundle, Compression compression, const Members& members) {
    std::uint64_t digest = 0xCBF29CE484222325;
    const auto add = [&](std::string_view text) {
        for (const char c : text) digest = (digest ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    };
    add(fmt::format("{}\\{}\\", bundle, static_cast<int>(compression)));
    for (const Manifest::AssetEntry* asset : members)
        add(fmt::format("{}\\{}\\{}\\", asset->name, asset->size, asset->crc32));
    return digest;
}

Manifest to_manifest(ContentSurvey survey) {
    Manifest manifest{.external = std::move(survey.external)};
    manifest.assets.reserve(survey.assets.size());
    for (AssetInfo& asset : survey.assets) {
        manifest.assets.push_back(
            {std::move(asset.name), std::move(asset.bundle), asset.size, 0, std::move(asset.dependencies)});
    }
    return manifest;
}

Result<PackSummary> write_pack(Manifest& manifest, const fs::path& root, const ContentConfig& config,
                               const fs::path& folder, const PackOptions& options) {
    std::map<std::string_view, Members> bundles;
    PackProgress progress{.stage = PackProgress::Stage::writing};
    for (Manifest::AssetEntry& asset : manifest.assets) {
        bundles[asset.bundle].push_back(&asset);
        progress.total += asset.size;
    }
    const std::function<void(std::size_t)> on_bytes = [&](std::size_t count) {
        progress.done += count;
        if (options.on_progress) options.on_progress(progress);
    };

    PackSummary summary{.assets = manifest.assets.size(), .bundles = bundles.size(), .content_bytes = progress.total};
    PackOutput output(folder);
    if (const Result<> begun = output.begin(); !begun) return begun.error();
    for (const auto& [name, members] : bundles) {
        const fs::path path = output.staged_bundle(manifest.bundles.size());
        const Compression compression = config.compression_of(name);
        if (const Result<> done = write_bundle(path, root, members, compression, on_bytes); !done) return done.error();
        manifest.bundles.push_back({std::string(name), bundle_file_name(name, digest_of(name, compression, members))});
        std::error_code error;
        summary.bundle_bytes += fs::file_size(path, error);
        if (error) return io_error("write it", error).within(shown(path));
    }
    if (const Result<> committed = output.commit(manifest); !committed) return committed.error();
    return summary;
}

}  // namespace
}  // namespace detail

Result<PackSummary> pack(const std::filesystem::path& folder, const std::filesystem::path& output,
                         const PackOptions& options) {
    const auto unfit = [](const std::filesystem::path& path, std::string_view why) {
        return Error(ErrorCode::invalid_argument, why).within(detail::shown(path));
    };
    const Result<std::filesystem::path> root = detail::find_folder(folder);
    if (!root && detail::may_pass(root.error())) return root.error();
    if (!root) return Error(ErrorCode::invalid_argument, root.error().message());
    const Result<bool> packed = detail::is_pack(*root);
    if (!packed) return packed.error();
    if (*packed) return unfit(folder, "it is a pack already; name the folder of loose files");
    std::error_code ignored;
    if (std::filesystem::equivalent(*root, output, ignored)) return unfit(output, "it is the content folder itself");
    if (const Result<> fit = detail::check_output(output); !fit) return fit.error();

    const Result<detail::ContentConfig> config = detail::read_config(*root);
    if (!config) return config.error();
    ContentSurvey survey = detail::survey_folder(*root, *config, options);
    if (!survey.problems.empty()) return detail::join_problems(survey.problems);
    detail::Manifest manifest = detail::to_manifest(std::move(survey));
    return detail::write_pack(manifest, *root, *config, output, options);
}

}  // namespace ebb
