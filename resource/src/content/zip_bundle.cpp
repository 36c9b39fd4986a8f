#include "content/zip_bundle.hpp"

#include "content/limits.hpp"
#include "text/encoding.hpp"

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
    Result<Bytes> bytes =
        entry != nullptr ? read_checked(*entry) : Error::literal(ErrorCode::not_found, "it is not in the manifest");
    if (bytes) return bytes;
    // Closing the archive lets a retry see a file that was replaced in the meantime.
    const std::lock_guard lock(mutex_);
    archive_.reset();
    return bytes.error().within(fmt::format("{}: {}", shown(path_), printable(asset.name)));
}

Result<Bytes> ZipBundle::read_checked(const Manifest::AssetEntry& asset) {
    if (asset.size > limits::asset_size) return limits::too_large(asset.size, limits::asset_size);
    Result<Packed> packed = fetch(asset);
    if (!packed) return packed.error();
    Result<Bytes> bytes = packed->deflated ? inflate(packed->bytes, static_cast<std::size_t>(asset.size))
                                           : Result<Bytes>(std::move(packed->bytes));
    if (bytes && libdeflate_crc32(0, bytes->data(), bytes->size()) != asset.crc32) {
        return damaged("it is corrupt: its CRC differs from the manifest's");
    }
    return bytes;
}

Result<> ZipBundle::open() {
    std::error_code error;
    archive_size_ = fs::file_size(path_, error);
    if (error) return io_error("open the bundle", error);
    Result<ZipHandle> archive = open_zip(path_, ZIP_RDONLY);
    if (!archive) {
        const bool corrupt = archive.error().code() == ErrorCode::corrupt;
        return archive.error().within(corrupt ? "the bundle is truncated or corrupt" : "cannot open the bundle");
    }
    archive_ = std::move(*archive);
    return {};
}

Result<ZipBundle::Packed> ZipBundle::fetch(const Manifest::AssetEntry& asset) {
    const std::lock_guard lock(mutex_);
    if (!archive_) {
        if (const Result<> opened = open(); !opened) return opened.error();
    }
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
    if (stat.comp_size > archive_size_ ||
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
