#include "content/zip_bundle.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"

#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>

#include <libdeflate.h>

namespace ebb::detail {
namespace {

/// Deflate cannot shrink data by more than this, so a larger claim is refused before it is allocated.
constexpr std::uint64_t best_deflate_ratio = 1032;

Error damaged(std::string_view why) { return {ErrorCode::corrupt, why}; }

Result<Bytes> inflate(const Bytes& packed, std::size_t size) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decompressor) return Error::literal(ErrorCode::out_of_memory, "no memory to inflate it");
    Bytes bytes(size);
    if (size == 0 || libdeflate_deflate_decompress(decompressor.get(), packed.data(), packed.size(), bytes.data(), size,
                                                   nullptr) == LIBDEFLATE_SUCCESS) {
        return bytes;
    }
    return damaged("its compressed data is corrupt");
}

}  // namespace

Result<Bytes> ZipBundle::read(const AssetInfo& asset) {
    const Manifest::AssetEntry* const entry = manifest_->find_asset(asset.name);
    const auto named = [&](const Error& error) {
        return error.within(fmt::format("{}: {}", shown(path_), printable(asset.name)));
    };
    if (entry == nullptr) return named(Error::literal(ErrorCode::not_found, "it is not in the manifest"));
    for (int tries_left = 2; tries_left > 0; --tries_left) {
        std::uint64_t version = 0;
        Result<Bytes> bytes = read_checked(*entry, version);
        if (bytes) return bytes;
        if (!close_if_suspect(bytes.error(), version)) return named(bytes.error());
    }
    return named(changed_while_read());
}

/// Lets the next read see a file that was replaced or repaired. Returns whether the error may come from such a change.
bool ZipBundle::close_if_suspect(const Error& error, std::uint64_t version) {
    const std::lock_guard lock(mutex_);
    const bool changed = stamp_of(path_).value_or(stamp_) != stamp_;
    if (version == version_ && (changed || stamp_was_recent_ || may_pass(error))) archive_.reset();
    return error.code() == ErrorCode::corrupt && (changed || version != version_);
}

Result<Bytes> ZipBundle::read_checked(const Manifest::AssetEntry& asset, std::uint64_t& version) {
    if (asset.size > limits::asset_size) return too_large(asset.size, limits::asset_size);
    Result<Packed> packed = fetch(asset, version);
    if (!packed) return packed.error();
    Result<Bytes> bytes = packed->deflated ? inflate(packed->bytes, static_cast<std::size_t>(asset.size))
                                           : Result<Bytes>(std::move(packed->bytes));
    if (bytes && libdeflate_crc32(0, bytes->data(), bytes->size()) != asset.crc32) {
        return damaged("it is corrupt: its CRC differs from the manifest's");
    }
    return bytes;
}

Result<> ZipBundle::open() {
    const Result<FileStamp> stamp = stamp_of(path_);
    if (!stamp) return stamp.error().within("cannot open the bundle");
    if (*stamp != stamp_) ++version_;
    stamp_ = *stamp;
    stamp_was_recent_ = stamp_.is_recent();
    if (stamp_.kind != FileStamp::Kind::file) {
        return io_error("open the bundle", std::make_error_code(std::errc::no_such_file_or_directory));
    }
    Result<ZipHandle> archive = open_zip(path_, ZIP_RDONLY);
    if (!archive) {
        const bool corrupt = archive.error().code() == ErrorCode::corrupt;
        return archive.error().within(corrupt ? "the bundle is truncated or corrupt" : "cannot open the bundle");
    }
    archive_ = std::move(*archive);
    return {};
}

Result<ZipBundle::Packed> ZipBundle::fetch(const Manifest::AssetEntry& asset, std::uint64_t& version) {
    const std::lock_guard lock(mutex_);
    const Result<> opened = archive_ ? Result<>() : open();
    version = version_;
    if (!opened) return opened.error();
    zip_stat_t stat;
    if (zip_stat(archive_.get(), asset.name.c_str(), 0, &stat) != 0) return damaged("it is missing from the bundle");
    if (stat.size != asset.size) {
        return damaged(
            fmt::format("its size is {} bytes in the bundle, but {} in the manifest", stat.size, asset.size));
    }
    const bool deflated = stat.comp_method == ZIP_CM_DEFLATE;
    if (stat.encryption_method != ZIP_EM_NONE || (!deflated && stat.comp_method != ZIP_CM_STORE)) {
        return damaged("it is encrypted, or neither stored nor deflated");
    }
    if (stat.comp_size > stamp_.size ||
        (deflated ? stat.size / best_deflate_ratio > stat.comp_size : stat.size != stat.comp_size)) {
        return damaged("it is corrupt: its packed size is impossible");
    }

    Packed packed{Bytes(static_cast<std::size_t>(stat.comp_size)), deflated};
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive_.get(), stat.index, ZIP_FL_COMPRESSED), zip_fclose);
    if (!file) return from_zip_error(zip_get_error(archive_.get()));
    const zip_int64_t count = zip_fread(file.get(), packed.bytes.data(), packed.bytes.size());
    if (count < 0) return from_zip_error(zip_file_get_error(file.get()));
    if (static_cast<std::size_t>(count) != packed.bytes.size()) return damaged("the bundle is truncated");
    return packed;
}

}  // namespace ebb::detail
