#include <ebb/detail/finally.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/memory_mount.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace ebb {

struct MemoryMount::Content {
    struct File {
        AssetInfo info;
        /// Shared, so that a read copies them outside the lock.
        std::shared_ptr<const Bytes> bytes;
        /// Its key in `replaced`, if it is there.
        std::uint64_t replacement = 0;
    };

    std::mutex mutex;
    std::unordered_map<std::string, File> files;
    std::unordered_multimap<std::string, std::string> by_folded_name;
    /// Each file's last replacement, by its number.
    std::map<std::uint64_t, std::string> replaced;
    std::uint64_t replacements = 0;
};

class MemoryMount::Reader final : public Bundle {
public:
    explicit Reader(std::shared_ptr<Content> content) : content_(std::move(content)) {}

    Result<Bytes> read(const AssetInfo& asset) override {
        std::unique_lock lock(content_->mutex);
        const auto found = content_->files.find(asset.name);
        if (found == content_->files.end()) return Error(ErrorCode::not_found, "no such asset");
        const std::shared_ptr<const Bytes> bytes = found->second.bytes;
        lock.unlock();
        return *bytes;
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
    Content::File file{std::move(info), std::make_shared<const Bytes>(std::move(bytes))};
    const std::lock_guard lock(content_->mutex);
    if (const auto earlier = content_->files.find(*normal); earlier != content_->files.end()) {
        file.replacement = ++content_->replacements;
        content_->replaced.emplace(file.replacement, *normal);
        content_->replaced.erase(earlier->second.replacement);
        earlier->second = std::move(file);
        return {};
    }
    const auto folded = content_->by_folded_name.emplace(detail::fold_case(*normal), *normal);
    detail::Finally undo([&] { content_->by_folded_name.erase(folded); });
    content_->files.emplace(*normal, std::move(file));
    undo.dismiss();
    return {};
}

Result<AssetInfo> MemoryMount::find(std::string_view name) {
    const std::lock_guard lock(content_->mutex);
    if (!told_) told_ = content_->replacements;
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
    const std::lock_guard lock(content_->mutex);
    std::vector<std::string> names;
    names.reserve(content_->files.size());
    for (const auto& [name, file] : content_->files) names.push_back(name);
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> MemoryMount::poll_changes(std::size_t limit) {
    std::vector<std::string> names;
    if (!told_) return names;
    const std::lock_guard lock(content_->mutex);
    auto next = content_->replaced.upper_bound(*told_);
    for (; next != content_->replaced.end() && names.size() < limit; ++next) names.push_back(next->second);
    if (!names.empty()) told_ = std::prev(next)->first;
    return names;
}

std::size_t MemoryMount::watched() const {
    const std::lock_guard lock(content_->mutex);
    const std::uint64_t untold = content_->replacements - told_.value_or(content_->replacements);
    return static_cast<std::size_t>(std::min<std::uint64_t>(untold, content_->replaced.size()));
}

}  // namespace ebb
