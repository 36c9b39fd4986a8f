#include "pack/pack_output.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"
#include "content/pack_folder.hpp"

#include <ebb/detail/files.hpp>

#include <cerrno>
#include <fstream>
#include <sstream>

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#endif

namespace ebb::detail {
namespace {

/// In the staging folder: the packer's own bundle files, one on each line. It outlasts a packer that is killed.
constexpr std::string_view journal_file = "bundles";

Result<> save_manifest(const Manifest& manifest, const fs::path& path) {
    errno = 0;
    std::ofstream out(path, std::ios::binary);
    write_manifest(manifest, out);
    const auto size = static_cast<std::uint64_t>(out.tellp());
    out.close();
    if (!out) return io_error("write it", last_system_error()).within(shown(path));
    if (size > limits::document_size) return too_large(size, limits::document_size).within(manifest_file);
    return {};
}

}  // namespace

Result<> check_output(const fs::path& folder) {
    const auto unfit = [&](std::string_view why) {
        return Error(ErrorCode::invalid_argument, why).within(shown(folder));
    };
    if (folder.empty()) return Error::literal(ErrorCode::invalid_argument, "the output folder's name is empty");
    std::error_code error;
    const auto unknown = [&] { return io_error("read it", error).within(shown(folder)); };
    if (!fs::exists(fs::symlink_status(folder, error))) return error && !proves_absence(error) ? unknown() : Result<>();
    if (!fs::is_directory(folder, error)) return unfit("it is not a folder");
    if (fs::is_empty(folder, error)) return {};
    if (error) return unknown();
    const Result<bool> packed = is_pack(folder);
    if (!packed) return packed.error();
    if (*packed) return {};
    return unfit("this folder is not a pack, so it is left alone; name a new or empty one");
}

PackOutput::PackOutput(fs::path folder) : folder_(std::move(folder)), staging_(folder_ / staging_folder) {}

PackOutput::~PackOutput() {
    std::error_code ignored;
    if (staging_is_ours_) fs::remove_all(staging_, ignored);
    for (const fs::path& path : created_) fs::remove(path, ignored);
#ifndef _WIN32
    if (lock_descriptor_ >= 0) ::close(lock_descriptor_);
#endif
}

Result<> PackOutput::lock() {
#ifndef _WIN32
    lock_descriptor_ = ::open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
    if (lock_descriptor_ < 0) return io_error("lock it", last_system_error()).within(shown(folder_));
    if (::flock(lock_descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        created_.clear();
        return Error(ErrorCode::in_use, "another packer is writing to this folder").within(shown(folder_));
    }
#endif
    return {};
}

Result<> PackOutput::begin() {
    std::error_code error;
    fs::path path;
    for (const fs::path& part : folder_) {
        path /= part;
        if (fs::is_directory(path, error)) continue;
        if (fs::create_directory(path, error)) created_.push_front(path);
        if (error) return io_error("create it", error).within(shown(path));
    }
    if (Result<> locked = lock(); !locked) return locked;
    // Checked again now that it exists: a path such as `new/..` leads to a folder that could not be seen before.
    if (Result<> fit = check_output(folder_); !fit) return fit;
    if (Result<> recalled = recall_own_bundles(); !recalled) return recalled;
    staging_is_ours_ = true;
    fs::remove_all(staging_, error);
    if (!error) fs::create_directory(staging_, error);
    if (error) return io_error("create it", error).within(shown(staging_));
    return save_journal();
}

Result<> PackOutput::recall_own_bundles() {
    const std::optional<Result<Manifest>> old = read_pack(folder_);
    if (old && !*old && may_pass(old->error())) return old->error();
    if (old && *old) {
        for (const Manifest::BundleEntry& bundle : (*old)->bundles) own_bundles_.insert(bundle.file);
    }
    if (const Result<FileContent> journal = read_file(staging_ / journal_file, limits::document_size)) {
        std::istringstream lines{std::string(journal->text())};
        for (std::string line; std::getline(lines, line);) own_bundles_.insert(line);
    }
    std::erase_if(own_bundles_, [](const std::string& file) { return !is_bundle_file_name(file); });
    return {};
}

Result<> PackOutput::save_journal() const {
    std::string lines;
    for (const std::string& file : own_bundles_) lines.append(file).append("\n");
    return lines.empty() ? Result<>() : replace_file(staging_ / journal_file, lines);
}

fs::path PackOutput::staged_bundle(std::size_t index) const { return staging_ / fmt::format("bundle-{}", index); }

Result<> PackOutput::commit(const Manifest& manifest) {
    const fs::path staged_manifest = staging_ / "manifest";
    if (Result<> saved = save_manifest(manifest, staged_manifest); !saved) return saved;
    for (const Manifest::BundleEntry& bundle : manifest.bundles) own_bundles_.insert(bundle.file);
    if (Result<> saved = save_journal(); !saved) return saved;
    for (std::size_t i = 0; i < manifest.bundles.size(); ++i) {
        const fs::path path = folder_ / manifest.bundles[i].file;
        std::error_code error;
        if (!fs::exists(path, error) && !error) created_.push_front(path);
        if (Result<> placed = put_in_place(staged_bundle(i), path); !placed) return placed;
    }
    if (Result<> flushed = flush_to_disk(folder_); !flushed) return flushed;
    if (Result<> placed = put_in_place(staged_manifest, folder_ / manifest_file); !placed) return placed;
    created_.clear();
    if (Result<> flushed = flush_to_disk(folder_); !flushed) return flushed;
    remove_other_bundles(manifest);
    return {};
}

void PackOutput::remove_other_bundles(const Manifest& manifest) {
    for (const Manifest::BundleEntry& bundle : manifest.bundles) own_bundles_.erase(bundle.file);
    // One that cannot be removed does no harm.
    std::error_code ignored;
    for (const std::string& file : own_bundles_) fs::remove(folder_ / file, ignored);
}

}  // namespace ebb::detail
