#include <ebb/detail/text.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/asset_store.hpp"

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

Result<AnyAsset> LoadContext::dependency(std::string_view path, detail::TypeId type) const {
    using Entry = std::pair<std::string, Name>;
    if (index_.empty()) {
        for (const Name name : dependencies_) index_.emplace_back(detail::fold_case(name.view()), name);
        std::ranges::stable_sort(index_, {}, &Entry::first);
    }
    for (const Result<std::string>& wanted : {beside(name_, path), normalize_asset_name(path)}) {
        if (!wanted) continue;
        const auto alike = std::ranges::equal_range(index_, detail::fold_case(*wanted), {}, &Entry::first);
        if (alike.empty()) continue;
        const auto exact = std::ranges::find(alike, *wanted, [](const Entry& entry) { return entry.second.view(); });
        const Name found = (exact != alike.end() ? exact : alike.begin())->second;
        detail::AssetObject* const asset = store_.find(found);
        if (asset == nullptr) return detail::closed_error();
        if (Result<> typed = detail::check_asset_type(found, asset->type, type); !typed) return typed.error();
        return detail::AssetStore::hold(*asset);
    }
    return Error(ErrorCode::not_found, fmt::format("\"{}\" is not one of its dependencies", path));
}

}  // namespace ebb
