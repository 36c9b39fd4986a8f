#include "pack/pack_output.hpp"

#include "content/limits.hpp"
#include "content/pack_folder.hpp"

#include <cerrno>
#include <set>

#ifndef _WIN32
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#endif

namespace ebb::detail {
namespace {

/// Waits until a file or a folder is on the disk, so that a power cut cannot reorder the steps of a commit.
Result<> flush_to_disk([[maybe_unused]] const fs::path& path) {
#ifndef _WIN32
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const bool failed = descriptor < 0 || (::fsync(descriptor) != 0 && errno != EINVAL && errno != ENOTSUP);
    const std::error_code cause = last_system_error();
    if (descriptor >= 0) ::close(descriptor);
    if (failed) return io_error("write it", cause).within(shown(path));
#endif
    return {};
}

Result<> save_manifest(const Manifest& manifest, const fs::path& path) {
    errno = 0;
    std::ofstream out(path, std::ios::binary);
    write_manifest(manifest, out);
    const auto size = static_cast<std::uint64_t>(out.tellp());
    out.close();
    if (!out) return io_error("write it", last_system_error()).within(shown(path));
    if (size > limits::document_size) return limits::too_large(size, limits::document_size).within(manifest_file);
    return {};
}

Result<> put_in_place(const fs::path& from, const fs::path& to) {
    if (Result<> flushed = flush_to_disk(from); !flushed) return flushed;
    std::error_code error;
    fs::rename(from, to, error);
    if (error) return io_error("write it", error).within(shown(to));
    return {};
}

}  // namespace

Result<> check_output(const fs::path& folder) {
    const auto unfit = [&](std::string_view why) {
        return Error(ErrorCode::invalid_argument, why).within(shown(folder));
    };
    if (folder.empty()) return Error::literal(ErrorCode::invalid_argument, "the output folder's name is empty");
    std::error_code error;
    if (!fs::exists(fs::symlink_status(folder, error))) return {};
    if (!fs::is_directory(folder, error)) return unfit("it is not a folder");
    if (fs::is_empty(folder, error) || is_pack(folder)) return {};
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
    if (lock_descriptor_ >= 0 && ::flock(lock_descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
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
        if (fs::create_directory(path, error)) created_.insert(created_.begin(), path);
        if (error) return io_error("create it", error).within(shown(path));
    }
    if (Result<> locked = lock(); !locked) return locked;
    // Checked again now that it exists: a path such as `new/..` leads to a folder that could not be seen before.
    if (Result<> fit = check_output(folder_); !fit) return fit;
    staging_is_ours_ = true;
    fs::remove_all(staging_, error);
    if (!error) fs::create_directory(staging_, error);
    if (error) return io_error("create it", error).within(shown(staging_));
    return {};
}

fs::path PackOutput::staged_bundle(std::size_t index) const { return staging_ / fmt::format("bundle-{}", index); }

Result<> PackOutput::commit(const Manifest& manifest) {
    const fs::path staged_manifest = staging_ / "manifest";
    if (Result<> saved = save_manifest(manifest, staged_manifest); !saved) return saved;
    for (std::size_t i = 0; i < manifest.bundles.size(); ++i) {
        const fs::path path = folder_ / manifest.bundles[i].file;
        std::error_code error;
        if (!fs::exists(path, error) && !error) created_.insert(created_.begin(), path);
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
    std::set<std::string_view> current;
    for (const Manifest::BundleEntry& bundle : manifest.bundles) current.insert(bundle.file);
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
        const std::string name = to_utf8(entry->path().filename());
        // One that cannot be removed does no harm, and goes next time.
        if (is_bundle_file_name(name) && !current.contains(name)) fs::remove(entry->path(), error);
    }
}

}  // namespace ebb::detail
