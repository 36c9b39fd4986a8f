#include "core/catalog.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

struct BytesLoader {};

}  // namespace

Catalog::Catalog() : endings_{{"", std::make_shared<LoaderOf<BytesLoader>>(BytesLoader())}} {}

Result<> Catalog::add_mount(std::unique_ptr<Mount> mount, Name label) {
    if (!mount) return refuse(ErrorCode::invalid_argument, "ResourceManager::mount was given a null mount");
    if (!label.empty() && std::ranges::find(mounts_, label, &Mounted::label) != mounts_.end()) {
        return refuse(ErrorCode::already_exists, fmt::format("there is a mount \"{}\" already", label.view()));
    }
    mounts_.push_back({std::move(mount), label});
    return {};
}

Result<> Catalog::add_loader(const std::vector<std::string>& extensions, const std::shared_ptr<AnyLoader>& loader) {
    if (extensions.empty()) return refuse(ErrorCode::invalid_argument, "add_loader was given no extension");
    for (const std::string& extension : extensions) {
        if (extension.size() < 2 || extension.front() != '.') {
            return refuse(ErrorCode::invalid_argument,
                          fmt::format("add_loader: \"{}\" is not an extension such as \".png\"", extension));
        }
        if (std::ranges::find(endings_, fold_case(extension), &Ending::folded) != endings_.end()) {
            return refuse(ErrorCode::already_exists, fmt::format("add_loader: \"{}\" has a loader already", extension));
        }
    }
    for (const std::string& extension : extensions) endings_.push_back({fold_case(extension), loader});
    std::ranges::stable_sort(endings_, std::greater<>(), [](const Ending& ending) { return ending.folded.size(); });
    return {};
}

const std::shared_ptr<AnyLoader>& Catalog::loader_for(std::string_view name) const {
    const std::string folded =
        fold_case(name.substr(name.size() - std::min(name.size(), endings_.front().folded.size())));
    return std::ranges::find_if(endings_, [&](const Ending& ending) { return folded.ends_with(ending.folded); })
        ->loader;
}

Result<Source> Catalog::locate_in(std::size_t mount, std::string_view name) {
    Result<AssetInfo> info = mounts_[mount].mount->find(name);
    if (!info) return about(name, info.error());
    const Name path(info->name);
    return Source{path, path, mount, std::move(*info), loader_for(path.view())};
}

Result<Source> Catalog::locate(std::string_view name, Name label) {
    const Result<std::string> normal = normalize_asset_name(name);
    if (!normal) return normal.error();
    if (!label.empty()) {
        const auto named = std::ranges::find(mounts_, label, &Mounted::label);
        if (named == mounts_.end()) {
            return Error(ErrorCode::not_found, fmt::format("{}: there is no mount \"{}\"", name, label.view()));
        }
        return locate_in(static_cast<std::size_t>(named - mounts_.begin()), *normal);
    }
    for (std::size_t mount = mounts_.size(); mount-- > 0;) {
        Result<Source> source = locate_in(mount, *normal);
        if (source || source.error().code() != ErrorCode::not_found) return source;
    }
    return Error(ErrorCode::not_found,
                 fmt::format("{}: {}", name, mounts_.empty() ? "nothing is mounted" : "no such asset in any mount"));
}

std::vector<std::string> Catalog::list() {
    std::vector<std::string> names;
    for (const Mounted& mounted : mounts_) std::ranges::move(mounted.mount->list(), std::back_inserter(names));
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

Error about(std::string_view name, const Error& cause) {
    const std::string_view message = cause.message();
    return message.starts_with(name) && message.substr(name.size()).starts_with(':') ? cause : cause.within(name);
}

Result<> check_asset_type(Name name, TypeId actual, TypeId wanted) {
    if (wanted == TypeId::of<void>() || wanted == actual) return {};
    const auto spelled = [](TypeId type) { return type == TypeId::of<Bytes>() ? "ebb::Bytes" : type.name(); };
    return Error(ErrorCode::wrong_type,
                 fmt::format("{} loads as {}, not as {}{}", name.view(), spelled(actual), spelled(wanted),
                             actual == TypeId::of<Bytes>() ? "; its extension has no loader" : ""));
}

}  // namespace ebb::detail
