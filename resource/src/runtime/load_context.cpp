#include <fmt/core.h>

#include <algorithm>

#include "asset_name.hpp"
#include "runtime/asset_store.hpp"

namespace ebb {

Result<AnyAsset> LoadContext::dependency(std::string_view path, detail::TypeId type) const {
    const std::string_view folder = name_.view().substr(0, name_.view().rfind('/') + 1);
    for (const std::string& spelling : {fmt::format("{}{}", folder, path), std::string(path)}) {
        const Result<std::string> wanted = normalize_asset_name(spelling);
        if (!wanted) continue;
        auto found = std::ranges::find(dependencies_, *wanted, &Name::view);
        if (found == dependencies_.end()) {
            found = std::ranges::find(dependencies_, detail::fold_case(*wanted),
                                      [](Name name) { return detail::fold_case(name.view()); });
        }
        detail::AssetObject* const asset = found != dependencies_.end() ? store_.find(*found) : nullptr;
        if (asset == nullptr) continue;
        if (Result<> typed = detail::check_asset_type(*found, asset->type, type); !typed) return typed.error();
        return detail::AssetStore::hold(*asset);
    }
    return Error(ErrorCode::not_found, fmt::format("\"{}\" is not one of its dependencies", path));
}

}  // namespace ebb
