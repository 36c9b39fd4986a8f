#include "core/catalog.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

struct BytesLoader {};

bool is_absent(const Result<AssetInfo>& info) noexcept { return !info && info.error().code() == ErrorCode::not_found; }

}  // namespace

void Lookup::ask(bool on_workers) {
    while (next != nullptr && next->on_workers == on_workers) {
        const Mounted& asked = *next;
        Result<AssetInfo> info = asked.mount->find(name);
        if (&asked != only && is_absent(info)) {
            next = asked.below;
        } else if (&asked != only && only != nullptr) {
            hidden = true;
            next = only;
        } else {
            home = is_absent(info) ? nullptr : &asked;
            found = std::move(info);
            next = nullptr;
        }
    }
}

void Lookup::complete() {
    while (next != nullptr) ask(next->on_workers);
}

Error Lookup::error(std::string_view spelling) const {
    if (found) return about(name, found->error());
    return {ErrorCode::not_found,
            fmt::format("{}: {}", spelling, levels == 0 ? "nothing is mounted" : "no such asset in any mount")};
}

Sighting Lookup::sighting(Name file) const noexcept {
    if (only != nullptr) return {file, only->level, true, home == nullptr};
    return {file, home != nullptr ? home->level : 0};
}

Catalog::Catalog() : bytes_loader_(std::make_shared<LoaderOf<BytesLoader>>(BytesLoader())) {}

Result<> Catalog::check_mount(const Mount* mount, Name label) const {
    if (mount == nullptr) return refuse(ErrorCode::invalid_argument, "ResourceManager::mount was given a null mount");
    if (labelled(label) == nullptr) return {};
    return refuse(ErrorCode::already_exists, fmt::format("there is a mount \"{}\" already", label.view()));
}

void Catalog::add_mount(std::unique_ptr<Mount> mount, Name label, bool on_workers) {
    mounts_.push_back({std::move(mount), label, levels() + 1, on_workers, mounts_.empty() ? nullptr : &mounts_.back()});
    Finally undo([this] { mounts_.pop_back(); });
    if (!label.empty()) labels_.emplace(label, &mounts_.back());
    undo.dismiss();
}

Result<> Catalog::add_loader(const std::vector<std::string>& extensions, const std::shared_ptr<AnyLoader>& loader) {
    if (extensions.empty()) return refuse(ErrorCode::invalid_argument, "add_loader was given no extension");
    decltype(loaders_) added;
    for (const std::string& extension : extensions) {
        if (extension.size() < 2 || extension.front() != '.') {
            return refuse(ErrorCode::invalid_argument,
                          fmt::format("add_loader: \"{}\" is not an extension such as \".png\"", extension));
        }
        if (loaders_.contains(fold_case(extension))) {
            return refuse(ErrorCode::already_exists, fmt::format("add_loader: \"{}\" has a loader already", extension));
        }
        added.emplace(fold_case(extension), loader);
        longest_ending_ = std::max(longest_ending_, extension.size());
    }
    loaders_.merge(added);
    return {};
}

const std::shared_ptr<AnyLoader>& Catalog::loader_for(std::string_view name) const {
    const std::string tail = fold_case(name.substr(name.size() - std::min(name.size(), longest_ending_)));
    for (std::size_t dot = tail.find('.'); dot != std::string::npos; dot = tail.find('.', dot + 1)) {
        if (const auto found = loaders_.find(std::string_view(tail).substr(dot)); found != loaders_.end())
            return found->second;
    }
    return bytes_loader_;
}

const Mounted* Catalog::labelled(Name label) const noexcept {
    const auto found = labels_.find(label);
    return found != labels_.end() ? found->second : nullptr;
}

Result<Lookup> Catalog::begin_lookup(std::string_view name, Name label) const {
    Result<std::string> normal = normalize_asset_name(name);
    if (!normal) return normal.error();
    const Mounted* const only = label.empty() ? nullptr : labelled(label);
    if (!label.empty() && only == nullptr) {
        return Error(ErrorCode::not_found, fmt::format("{}: there is no mount \"{}\"", name, label.view()));
    }
    return Lookup{std::move(*normal), mounts_.empty() ? nullptr : &mounts_.back(), only, levels()};
}

Result<std::uint32_t> Catalog::find_above(std::uint32_t level, std::string_view name) const {
    for (std::uint32_t asked = levels(); asked > level; --asked) {
        const Result<AssetInfo> info = at(asked).mount->find(name);
        if (!info && is_passing(info.error().code())) return info.error();
        if (!is_absent(info)) return asked;
    }
    return 0U;
}

std::vector<std::string> Catalog::list() const {
    std::vector<std::string> names;
    for (const Mounted& mounted : mounts_) std::ranges::move(mounted.mount->list(), std::back_inserter(names));
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

Name labelled_key(std::string_view name, const Mounted& mount) {
    return fmt::format("{}//{}", name, mount.label.view());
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
