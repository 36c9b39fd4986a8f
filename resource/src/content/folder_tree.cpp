#include "content/folder_tree.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"
#include "content/pack_folder.hpp"
#include "text/encoding.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <tuple>

namespace ebb::detail {
namespace {

bool lies_in(const fs::path& path, const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace

FolderTree::FolderTree(fs::path root, std::vector<Pattern> exclude, bool live)
    : root_(std::move(root)), exclude_(std::move(exclude)), live_(live), top_{.location = to_utf8(root_)} {}

FolderTree::Entry FolderTree::examine(Folder& folder, const fs::directory_entry& found, std::string name) const {
    Entry entry{.name = std::move(name)};
    entry.key = fold_case(entry.name);
    const std::string full_name = folder.prefix + entry.name;
    entry.fault = name_fault(full_name);
    if (!entry.fault.empty()) return entry;

    const auto dangling = [&](std::string_view why) {
        entry.fault = why;
        entry.dangles = true;
        return std::move(entry);
    };
    std::error_code error;
    fs::path target;
    if (found.is_symlink(error)) {
        target = fs::canonical(found.path(), error);
        if (error) return dangling("it is a symbolic link that leads nowhere");
        if (!lies_in(target, root_)) return dangling("it is a symbolic link that leaves the content folder");
    }
    if (found.is_regular_file(error)) return entry;
    if (!found.is_directory(error)) return dangling("it is neither a file nor a folder");
    for (const Folder* above = &folder; above != nullptr && !target.empty(); above = above->parent) {
        if (lies_in(from_utf8(above->location), target)) return dangling("it is a symbolic link to a folder above it");
    }
    entry.folder = std::make_unique<Folder>();
    entry.folder->parent = &folder;
    entry.folder->prefix = full_name + '/';
    entry.folder->location = to_utf8(target.empty() ? found.path() : target);
    return entry;
}

void FolderTree::refresh(Folder& folder, Entry& entry) const {
    // A link's target can appear while the link's folder does not change.
    if (!live_ || !entry.dangles) return;
    std::error_code ignored;
    entry = examine(folder, fs::directory_entry(from_utf8(folder.location + '/' + entry.name), ignored), entry.name);
}

void FolderTree::refresh(Folder& folder) {
    if (folder.listed && !live_) return;
    const fs::path path = from_utf8(folder.location);
    std::error_code error;
    const fs::file_time_type written = fs::last_write_time(path, error);
    if (folder.settled && written == folder.written) return;
    folder.listed = true;
    folder.written = written;
    folder.settled = !error && !is_recent(written);

    std::vector<Entry> entries;
    bool may_be_pack = false;
    for (fs::directory_iterator found(path, error), end; found != end; found.increment(error)) {
        std::string name = to_utf8(found->path().filename());
        may_be_pack = may_be_pack || name == manifest_file || name == staging_folder;
        if (!matches_any(exclude_, folder.prefix + name)) entries.push_back(examine(folder, *found, std::move(name)));
    }
    folder.error = error;
    if (may_be_pack && folder.parent != nullptr && is_pack(path)) entries.clear();
    // A new permission does not show in the folder's time stamp.
    if (error) folder.settled = false;

    const auto order = [](const Entry& entry) { return std::tie(entry.key, entry.name); };
    std::ranges::sort(entries, {}, order);
    for (Entry& entry : entries) {
        if (!entry.folder) continue;
        const auto old = std::ranges::lower_bound(folder.entries, order(entry), {}, order);
        const bool same = old != folder.entries.end() && old->name == entry.name && old->folder &&
                          old->folder->location == entry.folder->location;
        if (same) entry.folder = std::move(old->folder);
    }
    folder.entries = std::move(entries);
}

std::vector<std::pair<FolderTree::Folder*, FolderTree::Entry*>> FolderTree::matches(std::string_view name) {
    std::vector<std::pair<Folder*, Entry*>> found;
    std::vector<Folder*> folders = {&top_};
    while (!folders.empty()) {
        const std::size_t slash = name.find('/');
        const bool last = slash == std::string_view::npos;
        const std::string key = fold_case(name.substr(0, slash));
        name.remove_prefix(last ? 0 : slash + 1);
        for (Folder* const folder : std::exchange(folders, {})) {
            refresh(*folder);
            for (Entry& entry : std::ranges::equal_range(folder->entries, key, {}, &Entry::key)) {
                refresh(*folder, entry);
                if (entry.folder && !last) folders.push_back(entry.folder.get());
                if (!entry.folder && (last || !entry.fault.empty())) found.emplace_back(folder, &entry);
            }
        }
    }
    return found;
}

Result<std::string> FolderTree::locate(std::string_view name) {
    std::vector<std::string> files;
    std::string why;
    for (const auto& [folder, entry] : matches(name)) {
        std::string full_name = folder->prefix + entry->name;
        if (!entry->fault.empty()) {
            why = fmt::format("cannot be used ({}: {})", printable(full_name), entry->fault);
        } else if (full_name == name) {
            return full_name;
        } else {
            files.push_back(std::move(full_name));
        }
    }
    if (files.size() == 1) return std::move(files.front());
    std::ranges::sort(files);
    if (!files.empty()) return ambiguous_name(name, files);
    if (why.empty()) why = matches_any(exclude_, name) ? "is excluded by ebb.toml" : "does not exist";
    return Error(ErrorCode::not_found, fmt::format("\"{}\" {}", printable(name), why));
}

std::vector<std::string> FolderTree::files_beside(std::string_view name) {
    std::vector<std::string> names;
    for (const auto& [folder, self] : matches(name)) {
        if (folder->prefix + self->name != name) continue;
        for (const Entry& entry : folder->entries) {
            if (&entry != self && !entry.folder && entry.fault.empty()) names.push_back(entry.name);
        }
    }
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> FolderTree::list(std::vector<Problem>& problems) {
    std::vector<std::string> names;
    std::vector<Folder*> folders = {&top_};
    for (std::size_t next = 0; next < folders.size(); ++next) {
        Folder& folder = *folders[next];
        refresh(folder);
        if (folder.error) {
            problems.push_back({io_error("list it", folder.error).within(printable(folder.location))});
        }
        for (Entry& entry : folder.entries) {
            refresh(folder, entry);
            if (entry.folder) {
                folders.push_back(entry.folder.get());
            } else if (entry.fault.empty()) {
                names.push_back(folder.prefix + entry.name);
            } else {
                const Error error(ErrorCode::corrupt, entry.fault);
                problems.push_back({error.within(printable(folder.prefix + entry.name)), entry.dangles});
            }
        }
        // Links between folders can multiply the names without end.
        if (names.size() > limits::assets || folders.size() > limits::assets) {
            problems.push_back({limits::too_many("files or folders", limits::assets).within(shown(root_))});
            break;
        }
    }
    std::ranges::sort(names);
    return names;
}

}  // namespace ebb::detail
