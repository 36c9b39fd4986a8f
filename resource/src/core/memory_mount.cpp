#include <ebb/detail/text.hpp>
#include <ebb/memory_mount.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace ebb {

struct MemoryMount::Content {
    struct File {
        AssetInfo info;
        Bytes bytes;
    };

    /// Guards `files` against workers that read while the host adds.
    std::mutex mutex;
    std::unordered_map<std::string, File> files;
    std::unordered_multimap<std::string, std::string> by_folded_name;
    std::set<std::string> replaced;
};

class MemoryMount::Reader final : public Bundle {
public:
    explicit Reader(std::shared_ptr<Content> content) : content_(std::move(content)) {}

    Result<Bytes> read(const AssetInfo& asset) override {
        const std::lock_guard lock(content_->mutex);
        const auto found = content_->files.find(asset.name);
        if (found == content_->files.end()) return Error(ErrorCode::not_found, "no such asset");
        return found->second.bytes;
    }

private:
    std::shared_ptr<Content> content_;
};

MemoryMount::MemoryMount() : content_(std::make_shared<Content>()) {}

Result<> MemoryMount::add(std::string_view name, Bytes bytes, std::vector<std::string> dependencies,
                          std::string_view bundle) {
    const Result<std::string> normal = normalize_asset_name(name);
    if (!normal) return normal.error();
    AssetInfo info{*normal, std::string(bundle), bytes.size(), {}};
    std::unordered_set<std::string> seen;
    for (std::string& dependency : dependencies) {
        Result<std::string> target = normalize_asset_name(dependency);
        if (!target) return target.error().within(*normal);
        dependency = std::move(*target);
        if (seen.insert(dependency).second) info.dependencies.push_back(std::move(dependency));
    }
    const std::lock_guard lock(content_->mutex);
    if (content_->files.insert_or_assign(*normal, Content::File{std::move(info), std::move(bytes)}).second) {
        content_->by_folded_name.emplace(detail::fold_case(*normal), *normal);
    } else {
        content_->replaced.insert(*normal);
    }
    return {};
}

Result<AssetInfo> MemoryMount::find(std::string_view name) {
    if (const auto exact = content_->files.find(std::string(name)); exact != content_->files.end()) {
        return exact->second.info;
    }
    const auto [first, last] = content_->by_folded_name.equal_range(detail::fold_case(name));
    if (first == last) return Error::literal(ErrorCode::not_found, "no such asset");
    if (std::next(first) == last) return content_->files[first->second].info;
    std::string spellings;
    for (auto each = first; each != last; ++each) spellings += fmt::format(" \"{}\"", each->second);
    return Error(ErrorCode::ambiguous, fmt::format("\"{}\" could mean any of{}", name, spellings));
}

Result<std::unique_ptr<Bundle>> MemoryMount::open_bundle(std::string_view /*bundle*/) {
    return std::make_unique<Reader>(content_);
}

std::vector<std::string> MemoryMount::list() {
    std::vector<std::string> names;
    names.reserve(content_->files.size());
    for (const auto& [name, file] : content_->files) names.push_back(name);
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> MemoryMount::poll_changes(std::size_t /*limit*/) {
    const std::set<std::string> replaced = std::exchange(content_->replaced, {});
    return {replaced.begin(), replaced.end()};
}

}  // namespace ebb
