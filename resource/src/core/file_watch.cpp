#include "core/file_watch.hpp"

#include <algorithm>

namespace ebb::detail {
namespace {

/// Files for one call of a mount, between which a time budget is read.
constexpr std::size_t files_per_poll = 16;
/// For a mount that does not say how many it watches, and so is asked once a round.
constexpr std::size_t most_files_per_poll = 2048;

}  // namespace

void FileWatch::begin_round() noexcept {
    in_round_ = true;
    level_ = 1;
    files_left_.reset();
    unswept_.splice(unswept_.end(), loading_.store.to_sweep);
    last_failed_ = 0;
}

void FileWatch::mark(StoredAsset& asset) noexcept {
    if (!asset.TreeHook<ToReload>::is_linked()) outdated.insert(asset);
}

void FileWatch::look(BudgetMeter& budget, std::size_t budget_count) {
    const auto& failed = loading_.failed.files;
    do {
        std::size_t looks = 0;
        if (!changes_.empty() || level_ <= loading_.catalog.levels()) {
            looks = poll(budget_count);
        } else if (!unswept_.empty()) {
            looks = sweep(unswept_.front());
        } else if (const auto next = failed.upper_bound(last_failed_); next != failed.end()) {
            looks = sweep(last_failed_ = next->first);
        } else {
            in_round_ = false;
            return;
        }
        for (looks = std::max<std::size_t>(looks, 1); looks != 0; --looks) budget.spend();
    } while (!budget.exhausted());
}

std::size_t FileWatch::poll(std::size_t budget_count) {
    std::size_t looks = 0;
    if (changes_.empty()) {
        // A mount that throws has had its turn.
        Mount& mount = *loading_.catalog.at(changes_level_ = level_++).mount;
        const std::optional<std::size_t> known = std::exchange(files_left_, {});
        const std::size_t left = known ? *known : loading_.sealed([&] { return mount.watched(); });
        looks = std::min(left, files_per_poll);
        const std::size_t limit = left != 0 ? looks : std::clamp(budget_count, files_per_poll, most_files_per_poll);
        changes_ = loading_.sealed([&] { return mount.poll_changes(limit); });
        if (left > looks) {
            --level_;
            files_left_ = left - looks;
        }
    }
    // If this throws they are all taken again, which does no harm.
    for (const std::string& name : changes_) take_change(loading_.catalog.at(changes_level_), name);
    changes_.clear();
    return looks;
}

void FileWatch::take_change(const Mounted& mount, const std::string& name) {
    const Name file(name);
    bool loaded = false;
    for (FileRecord& record : loading_.store.records_like(name)) {
        const bool same = record.level == mount.level && record.file == file;
        const bool above = record.level < mount.level && !record.labelled;
        if (same || above) mark(*record.asset);
        loaded = loaded || (&record == &record.asset->file && (above || record.file == file));
    }
    // A load in flight may have read the old file.
    for (const Name key : {file, mount.label.empty() ? file : labelled_key(name, mount)}) {
        if (LoadTask* const task = loading_.graph.find(key)) task->outdated = loaded = true;
    }
    if (loaded) return;
    loading_.failed.changed.push_back(file);
    loading_.failed.files.erase(file.id());
}

bool FileWatch::has_appeared(Sighting& file, std::size_t& looks) {
    if (file.missing) {
        ++looks;
        const auto info =
            loading_.sealed([&] { return loading_.catalog.at(file.level).mount->find(file.file.view()); });
        file.missing = !info && (info.error().code() == ErrorCode::not_found || is_passing(info.error().code()));
        return !file.missing;
    }
    if (file.labelled || file.level >= loading_.catalog.levels()) return false;
    looks += loading_.catalog.levels() - file.level;
    const std::uint32_t level =
        loading_.sealed([&] { return loading_.catalog.find_above(file.level, file.file.view()); }).value_or(0);
    if (level != 0) file.level = level;
    return level != 0;
}

std::size_t FileWatch::sweep(StoredAsset& asset) {
    loading_.store.sweep_later(asset);
    const Pin pin(asset);
    if (std::exchange(asset.retry, false)) mark(asset);
    std::size_t looks = 0;
    const auto look_for = [&](Sighting& file) {
        if (has_appeared(file, looks)) mark(asset);
    };
    look_for(asset.file);
    std::ranges::for_each(asset.reads, look_for);
    std::ranges::for_each(asset.blockers, look_for);
    // No mount can override its files, until one is added.
    if (looks == 0) leave<ToSweep>(asset);
    return looks;
}

std::size_t FileWatch::sweep(std::uint32_t failed_file) {
    FailedFiles& failed = loading_.failed;
    Sighting file = failed.files.find(failed_file)->second;
    std::size_t looks = 0;
    if (loading_.store.find(file.file) == nullptr) {
        if (!has_appeared(file, looks)) return looks;
        failed.changed.push_back(file.file);
    }
    failed.files.erase(failed_file);
    return looks;
}

}  // namespace ebb::detail
