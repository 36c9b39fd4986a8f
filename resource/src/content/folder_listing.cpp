#include "content/folder_listing.hpp"

#include <ebb/detail/text.hpp>

#include <locale>
#include <utility>

namespace ebb::detail {
namespace {

/// A smaller folder is listed again as quickly as its events are read.
constexpr std::size_t fewest_names_to_follow = 64;

std::string key_of(std::string_view name) {
    std::string key = fold_case(name);
    const bool is_folded = key == name;
    return key.append("/").append(is_folded ? "" : name);
}

std::string in_other_case(std::string_view name) {
    std::string other = fold_case(name);
    if (other != name) return other;
    for (char& c : other) c = std::toupper(c, std::locale::classic());
    return other;
}

}  // namespace

bool FolderListing::proves_spelling(std::string_view name, const FileStamp& found) {
    if (case_counts_) return true;
    const std::string other = in_other_case(name);
    if (other == name) return true;
    const Result<FileStamp> twin = stamp_of(folder_ / from_utf8(other), Links::keep);
    if (!twin || (twin->kind != FileStamp::Kind::absent && twin->identity == found.identity)) return false;
    // Unless the file itself went or was replaced in between.
    if (stamp_of(folder_ / from_utf8(name), Links::keep).value_or({}) != found) return false;
    return case_counts_ = true;
}

Result<std::vector<std::string>> FolderListing::spellings(std::string_view name) {
    const std::string start = fold_case(name) + '/';
    const std::lock_guard lock(mutex_);
    if (const Result<> fresh = refresh(); !fresh) return fresh.error();
    std::vector<std::string> names;
    for (auto key = keys_.lower_bound(start); key != keys_.end() && key->starts_with(start); ++key) {
        names.push_back(*key == start ? start.substr(0, name.size()) : key->substr(start.size()));
    }
    return names;
}

Result<> FolderListing::refresh() {
    const Result<FileStamp> stamp = stamp_of(folder_);
    if (!stamp) return stamp.error().within(shown(folder_));
    if (*stamp == stamp_ && trusted_) return {};
    const auto now = std::chrono::steady_clock::now();
    if (*stamp != stamp_) trusted_from_ = stamp->is_recent() ? now + stamp->blind_time() : now;
    trusted_ = now >= trusted_from_;

    const std::optional<FileStamp> old = std::exchange(stamp_, std::nullopt);
    const auto events = old && old->identity == stamp->identity ? events_.take(ticket_) : std::nullopt;
    // A new stamp that no event explains is another machine's work.
    if (!events || (events->empty() && *stamp != old)) {
        Result<> listed = list();
        if (listed) stamp_ = *stamp;
        return listed;
    }
    for (const FolderEvents::Event& event : *events) apply(event);
    // The latest events may be newer than the stamp, and must not leave a change unexplained next time.
    stamp_ = events->empty() ? *stamp : stamp_of(folder_).value_or(*stamp);
    if (*stamp_ != *stamp) {
        trusted_from_ = std::chrono::steady_clock::now() + stamp_->blind_time();
        trusted_ = false;
    }
    return {};
}

Result<> FolderListing::list() {
    events_.forget(std::exchange(ticket_, {}));
    if (keys_.size() >= fewest_names_to_follow) ticket_ = events_.follow(folder_);
    keys_.clear();
    return for_each_entry(folder_, [&](std::string_view name, bool /*is_plain_file*/) { keys_.insert(key_of(name)); });
}

void FolderListing::apply(const FolderEvents::Event& event) {
    if (event.came) {
        keys_.insert(key_of(event.name));
        return;
    }
    // When two files trade names, one of the names is said to go after it has come.
    const Result<FileStamp> found = stamp_of(folder_ / event.name, Links::keep);
    if (found && (found->kind == FileStamp::Kind::absent || !proves_spelling(event.name, *found))) {
        keys_.erase(key_of(event.name));
    }
}

}  // namespace ebb::detail
