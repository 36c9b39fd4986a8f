#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/job.hpp"

namespace ebb {
namespace {

Result<std::string> beside(Name file, std::string_view path) {
    Result<std::string> alone = normalize_asset_name(path);
    const bool absolute = path.starts_with('/') || path.starts_with('\\') || path.substr(0, 2).ends_with(':');
    if (absolute && !alone) return alone;
    return normalize_asset_name(fmt::format("{}{}", file.view().substr(0, file.view().rfind('/') + 1), path));
}

}  // namespace

Result<std::string> AssetFile::resolve(std::string_view path) const { return beside(name, path); }

Result<> AssetFile::add_dependency(std::string_view path) const {
    detail::Job* const job = detail::decoding_here();
    if (job == nullptr || job->path != name) {
        return detail::refuse(ErrorCode::invalid_state,
                              fmt::format("add_dependency was called outside the decode of {}", name.view()));
    }
    Result<std::string> needed = resolve(path);
    if (!needed) return needed.error();
    job->added.push_back(std::move(*needed));
    return {};
}

Result<AnyAsset> LoadContext::dependency(std::string_view path, detail::TypeId type) const {
    using Entry = std::pair<std::string, detail::AssetObject*>;
    if (index_.empty()) {
        std::vector<Entry> index;
        index.reserve(assets_.size());
        for (detail::AssetObject* const asset : assets_)
            index.emplace_back(detail::fold_case(asset->path.view()), asset);
        std::ranges::stable_sort(index, {}, &Entry::first);
        index_ = std::move(index);
    }
    for (const Result<std::string>& wanted : {beside(name_, path), normalize_asset_name(path)}) {
        if (!wanted) continue;
        const auto alike = std::ranges::equal_range(index_, detail::fold_case(*wanted), {}, &Entry::first);
        if (alike.empty()) continue;
        const auto exact =
            std::ranges::find(alike, *wanted, [](const Entry& entry) { return entry.second->path.view(); });
        detail::AssetObject& asset = *(exact != alike.end() ? exact : alike.begin())->second;
        if (Result<> typed = detail::check_asset_type(asset.path, asset.type, type); !typed) return typed.error();
        return detail::AssetAccess::any(detail::LayerPool::lease(asset));
    }
    return Error(ErrorCode::not_found, fmt::format("\"{}\" is not one of its dependencies", path));
}

}  // namespace ebb
