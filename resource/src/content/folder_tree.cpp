#include "content/folder_tree.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"
#include "content/pack_folder.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <deque>

namespace ebb::detail {
namespace {

using Kind = FileStamp::Kind;

bool lies_in(const fs::path& path, const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace

FolderTree::Folder& FolderTree::folder_at(const fs::path& location) {
    const std::lock_guard lock(mutex_);
    return folders_.try_emplace(location.native(), location, events_).first->second;
}

Result<FolderTree::Entry> FolderTree::examine(const Place& place, std::string_view name, const FileStamp& found) const {
    Entry entry{.name = place.prefix + std::string(name), .stamp = found};
    entry.fault = name_fault(entry.name);
    if (!entry.fault.empty() || found.kind == Kind::file) return entry;

    const auto dangling = [&](std::string_view why) {
        entry.fault = why;
        entry.dangles = true;
        return std::move(entry);
    };
    entry.location = place.location / from_utf8(name);
    if (found.kind == Kind::link) {
        std::error_code error;
        entry.location = fs::canonical(entry.location, error);
        if (proves_absence(error)) return dangling("it is a symbolic link that leads nowhere");
        if (error) return io_error("read it", error).within(printable(entry.name));
        if (!lies_in(entry.location, root_)) return dangling("it is a symbolic link that leaves the content folder");
        const Result<FileStamp> target = stamp_of(entry.location);
        if (!target) return target.error().within(printable(entry.name));
        entry.stamp = *target;
        for (const Place* above = &place; above != nullptr; above = above->parent) {
            if (lies_in(above->location, entry.location)) return dangling("it is a symbolic link to a folder above it");
        }
    }
    if (entry.stamp.kind == Kind::file || entry.stamp.kind == Kind::folder) return entry;
    return dangling("it is neither a file nor a folder");
}

Result<bool> FolderTree::holds_pack(const Entry& entry) {
    Folder& folder = folder_at(entry.location);
    std::unique_lock lock(mutex_);
    const std::optional<PackVerdict> old = folder.verdict;
    lock.unlock();
    if (old && old->folder == entry.stamp && old->manifest.kind == Kind::absent) return old->is_pack;
    const Result<FileStamp> manifest = stamp_of(entry.location / manifest_file);
    if (!manifest) return manifest.error().within(printable(entry.name));

    // A game's own manifest is not read again for each file that arrives beside it.
    const auto rests_on_manifest = [&](bool verdict) { return manifest->kind == Kind::file && !verdict; };
    if (old && old->manifest == *manifest && (old->folder == entry.stamp || rests_on_manifest(old->is_pack))) {
        return old->is_pack;
    }
    const bool recent_folder = entry.stamp.is_recent();
    const bool recent_manifest = manifest->is_recent();
    Result<bool> verdict = is_pack(entry.location);
    if (verdict && !recent_manifest && (!recent_folder || rests_on_manifest(*verdict))) {
        lock.lock();
        folder.verdict = {entry.stamp, *manifest, *verdict};
    }
    return verdict;
}

Result<> FolderTree::search(const Place& place, std::string_view name, Spelling spelling, std::vector<Entry>& matches) {
    const std::string_view first = name.substr(0, name.find('/'));
    const bool is_last = first.size() == name.size();
    FolderListing& listing = folder_at(place.location).listing;
    const Result<std::vector<std::string>> parts =
        spelling == Spelling::exact ? std::vector{std::string(first)} : listing.spellings(first);
    if (!parts) return parts.error();
    for (const std::string& part : *parts) {
        const Result<FileStamp> found = stamp_of(place.location / from_utf8(part), Links::keep);
        if (!found) return found.error().within(printable(place.prefix + part));
        if (found->kind == Kind::absent) continue;
        if (spelling == Spelling::exact && !listing.proves_spelling(part, *found)) continue;
        Result<Entry> entry = examine(place, part, *found);
        if (!entry) return entry.error();
        if (!entry->fault.empty() || (is_last && entry->stamp.kind == Kind::file)) {
            matches.push_back(*std::move(entry));
        } else if (!is_last && entry->stamp.kind == Kind::folder) {
            const Result<bool> packed = holds_pack(*entry);
            if (!packed) return packed.error();
            if (*packed) continue;
            const Place inner{&place, entry->name + '/', std::move(entry->location)};
            if (Result<> done = search(inner, name.substr(first.size() + 1), spelling, matches); !done) return done;
        }
    }
    return {};
}

Result<FolderTree::File> FolderTree::locate(std::string_view name) {
    const auto missing = [&](std::string_view why) {
        return Error(ErrorCode::not_found, fmt::format("\"{}\" {}", printable(name), why));
    };
    if (exclude_.matches(name)) return missing("is excluded by ebb.toml");
    const Place top{.location = root_};
    std::vector<Entry> matches;
    for (const Spelling spelling : {Spelling::exact, Spelling::any_case}) {
        matches.clear();
        if (const Result<> done = search(top, name, spelling, matches); !done) return done.error();
        for (Entry& entry : matches) {
            if (entry.fault.empty() && entry.name == name) return File{std::move(entry.name), entry.stamp};
        }
    }
    if (matches.empty()) return missing("does not exist");
    const Entry last = matches.back();
    std::erase_if(matches, [](const Entry& entry) { return !entry.fault.empty(); });
    if (matches.empty()) return missing(fmt::format("cannot be used ({}: {})", printable(last.name), last.fault));
    if (matches.size() == 1) return File{std::move(matches.front().name), matches.front().stamp};
    std::vector<std::string> names(matches.size());
    std::ranges::transform(matches, names.begin(), &Entry::name);
    std::ranges::sort(names);
    return ambiguous_name(name, names);
}

/// Plain files, which are nearly all, get a stamp with only their kind, and cost no `stat`.
Result<> FolderTree::visit_entries(const Place& place, const std::function<void(Result<Entry>)>& visit) const {
    return for_each_entry(place.location, [&](std::string_view name, bool is_plain_file) {
        const std::string full_name = place.prefix + std::string(name);
        if (exclude_.matches(full_name)) return;
        const Result<FileStamp> stamp =
            is_plain_file ? FileStamp{.kind = Kind::file} : stamp_of(place.location / from_utf8(name), Links::keep);
        if (!stamp) return visit(stamp.error().within(printable(full_name)));
        if (stamp->kind != Kind::absent) visit(examine(place, name, *stamp));
    });
}

Result<std::vector<std::string>> FolderTree::files_beside(std::string_view name) const {
    const std::string prefix(name.substr(0, name.rfind('/') + 1));
    std::vector<std::string> names;
    Result<> examined;
    const Result<> listed = visit_entries({.prefix = prefix, .location = path_of(prefix)}, [&](Result<Entry> entry) {
        if (!entry) {
            examined = entry.error();
        } else if (entry->fault.empty() && entry->stamp.kind == Kind::file && entry->name != name) {
            names.push_back(entry->name.substr(prefix.size()));
        }
    });
    if (!listed || !examined) return listed ? examined.error() : listed.error();
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> FolderTree::list(std::vector<Problem>& problems) const {
    std::vector<std::string> names;
    const std::size_t earlier_problems = problems.size();
    std::deque<Place> places = {{.location = root_}};
    for (std::size_t next = 0; next < places.size(); ++next) {
        const Place& place = places[next];
        const Result<> listed = visit_entries(place, [&](Result<Entry> entry) {
            if (!entry) {
                problems.push_back({entry.error()});
            } else if (!entry->fault.empty()) {
                const Error error(ErrorCode::corrupt, entry->fault);
                problems.push_back({error.within(printable(entry->name)), entry->dangles});
            } else if (entry->stamp.kind == Kind::file) {
                names.push_back(std::move(entry->name));
            } else if (const Result<bool> packed = is_pack(entry->location); !packed) {
                problems.push_back({packed.error()});
            } else if (!*packed) {
                places.push_back({&place, entry->name + '/', std::move(entry->location)});
            }
        });
        if (!listed) problems.push_back({listed.error()});
        // Links between folders can multiply the names without end.
        if (names.size() > limits::assets || places.size() > limits::assets) {
            problems.push_back({limits::too_many("files or folders", limits::assets).within(shown(root_))});
            break;
        }
    }
    std::ranges::sort(names);
    std::ranges::sort(std::span(problems).subspan(earlier_problems), {},
                      [](const Problem& problem) { return problem.error.message(); });
    return names;
}

}  // namespace ebb::detail
