#pragma once

#include "content/manifest.hpp"
#include "content/zip_handle.hpp"

#include <ebb/mount.hpp>

#include <mutex>

namespace ebb::detail {

/// A bundle of a pack. A `zip_t` serves one thread at a time, so readers take turns only to fetch an entry's packed
/// bytes, and inflate and check them side by side. One archive handle and one file descriptor serve them all.
class ZipBundle final : public Bundle {
public:
    ZipBundle(fs::path path, std::shared_ptr<const Manifest> manifest)
        : path_(std::move(path)), manifest_(std::move(manifest)) {}

    Result<Bytes> read(const AssetInfo& asset) override;

private:
    struct Packed {
        Bytes bytes;
        bool deflated = false;
    };

    Result<Bytes> read_checked(const Manifest::AssetEntry& asset, std::uint64_t& version);
    Result<Packed> fetch(const Manifest::AssetEntry& asset, std::uint64_t& version);
    Result<> open();
    bool close_if_suspect(const Error& error, std::uint64_t version);

    fs::path path_;
    std::shared_ptr<const Manifest> manifest_;
    std::mutex mutex_;
    ZipHandle archive_;
    /// Of the file just before it was last opened.
    FileStamp stamp_;
    bool stamp_was_recent_ = false;
    /// Counts the stamps, so that a reader can tell whether its bytes came from the file that is open now.
    std::uint64_t version_ = 0;
};

}  // namespace ebb::detail
