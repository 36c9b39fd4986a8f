#include "pack/bundle_writer.hpp"

#include "content/zip_handle.hpp"

#include <ebb/detail/text.hpp>

#include <libdeflate.h>

#include <algorithm>
#include <cerrno>
#include <exception>

namespace ebb::detail {
namespace {

/// Noon on 1 January 2000. libzip 1.7 takes it through local time and back, and no time zone skips that hour.
constexpr zip_uint16_t dos_time = 12 << 11;
constexpr zip_uint16_t dos_date = (2000 - 1980) << 9 | 1 << 5 | 1;
constexpr zip_uint32_t unix_attributes = 0100644U << 16;
constexpr zip_uint32_t deflate_level = 6;

Error changed_while_packed() { return Error::literal(ErrorCode::io, "it changed while it was being packed"); }

/// Feeds libzip the files, which it asks for one at a time while it closes the archive.
class Feed {
public:
    struct Source {
        Feed* feed;
        Manifest::AssetEntry* asset;
    };

    Feed(const fs::path& root, const std::function<void(std::size_t)>& on_bytes) : root_(root), on_bytes_(on_bytes) {}

    static zip_int64_t callback(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
        const Source& source = *static_cast<Source*>(state);
#if __cpp_exceptions
        // An exception must not pass through libzip.
        try {
            return source.feed->serve(*source.asset, data, size, command);
        } catch (...) {
            source.feed->exception_ = std::current_exception();
            return -1;
        }
#else
        return source.feed->serve(*source.asset, data, size, command);
#endif
    }

    [[nodiscard]] const Result<>& status() const {
        if (exception_) std::rethrow_exception(exception_);
        return status_;
    }

private:
    zip_int64_t serve(Manifest::AssetEntry& asset, void* data, zip_uint64_t size, zip_source_cmd_t command) {
        switch (command) {
            case ZIP_SOURCE_OPEN:
                return open(asset);
            case ZIP_SOURCE_READ:
                return read(asset,
                            {static_cast<char*>(data), static_cast<std::size_t>(std::min(size, asset.size - offset_))});
            case ZIP_SOURCE_STAT: {
                auto* const stat = static_cast<zip_stat_t*>(data);
                zip_stat_init(stat);
                stat->size = asset.size;
                stat->valid = ZIP_STAT_SIZE;
                return sizeof(zip_stat_t);
            }
            case ZIP_SOURCE_ERROR: {
                zip_error_t error;
                zip_error_init_with_code(&error, ZIP_ER_READ);
                return zip_error_to_data(&error, data, size);
            }
            case ZIP_SOURCE_SUPPORTS:
                return ZIP_SOURCE_SUPPORTS_READABLE;
            case ZIP_SOURCE_CLOSE:
            case ZIP_SOURCE_FREE:
                return 0;
            default:
                return -1;
        }
    }

    zip_int64_t open(Manifest::AssetEntry& asset) {
        offset_ = 0;
        asset.crc32 = 0;
        if (const Result<> opened = file_.emplace().open(root_ / from_utf8(asset.name)); !opened) {
            return fail(asset, opened.error());
        }
        return file_->size() == asset.size ? 0 : fail(asset, changed_while_packed());
    }

    zip_int64_t read(Manifest::AssetEntry& asset, std::span<char> buffer) {
        if (buffer.empty()) return 0;
        if (const Result<> done = file_->read(offset_, buffer); !done) return fail(asset, done.error());
        offset_ += buffer.size();
        if (offset_ == asset.size && file_->was_rewritten()) return fail(asset, changed_while_packed());
        asset.crc32 = libdeflate_crc32(asset.crc32, buffer.data(), buffer.size());
        on_bytes_(buffer.size());
        return static_cast<zip_int64_t>(buffer.size());
    }

    zip_int64_t fail(const Manifest::AssetEntry& asset, const Error& error) {
        status_ = error.within(printable(asset.name));
        return -1;
    }

    const fs::path& root_;
    const std::function<void(std::size_t)>& on_bytes_;
    std::optional<InputFile> file_;
    std::uint64_t offset_ = 0;
    Result<> status_;
    std::exception_ptr exception_;
};

bool add_entry(zip_t* archive, Feed::Source& state, Compression compression) {
    zip_source_t* const source = zip_source_function(archive, Feed::callback, &state);
    if (source == nullptr) return false;
    const zip_int64_t added = zip_file_add(archive, state.asset->name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (added < 0) {
        zip_source_free(source);
        return false;
    }
    const auto index = static_cast<zip_uint64_t>(added);
    const bool deflate = compression == Compression::deflate && state.asset->size > 0;
    return zip_set_file_compression(archive, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                    deflate ? deflate_level : 0) == 0 &&
           zip_file_set_dostime(archive, index, dos_time, dos_date, 0) == 0 &&
           zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, unix_attributes) == 0;
}

}  // namespace

Result<> write_bundle(const fs::path& path, const fs::path& root, std::span<Manifest::AssetEntry* const> assets,
                      Compression compression, const std::function<void(std::size_t)>& on_bytes) {
    const auto cannot_write = [&](const Error& cause) {
        return Error(ErrorCode::io, cause.message()).within(shown(path) + ": cannot write it");
    };
    // Declared before the archive, which calls on them until it is gone.
    Feed feed(root, on_bytes);
    std::vector<Feed::Source> sources;
    sources.reserve(assets.size());

    Result<ZipHandle> archive = open_zip(path, ZIP_CREATE | ZIP_EXCL);
    if (!archive) return cannot_write(archive.error());
    for (Manifest::AssetEntry* const asset : assets) {
        sources.push_back({&feed, asset});
        if (!add_entry(archive->get(), sources.back(), compression)) {
            return cannot_write(from_zip_error(zip_get_error(archive->get())).within(printable(asset->name)));
        }
    }
    zip_t* const closing = archive->release();
    if (zip_close(closing) == 0) return feed.status();
    const std::error_code cause = last_system_error();
    archive->reset(closing);
    if (!feed.status()) return feed.status();
    // libzip 1.7 calls every short write an interrupted one, also on a full disk.
    zip_error_t* const error = zip_get_error(closing);
    return cannot_write(zip_error_code_system(error) == EINTR ? Error(ErrorCode::io, cause.message())
                                                              : from_zip_error(error));
}

}  // namespace ebb::detail
