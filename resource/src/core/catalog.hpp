#pragma once

#include <ebb/loader.hpp>

#include <string>

namespace ebb::detail {

/// Where an asset is, and how it is loaded.
struct Source {
    /// Its identity: the name, followed by "//" and the label if the name alone stands for another mount's.
    Name key;
    Name path;
    std::size_t mount = 0;
    AssetInfo info;
    std::shared_ptr<AnyLoader> loader;
};

/// The stack of mounts, and the loaders.
class Catalog {
public:
    Catalog();

    Result<> add_mount(std::unique_ptr<Mount> mount, Name label);
    Result<> add_loader(const std::vector<std::string>& extensions, const std::shared_ptr<AnyLoader>& loader);

    /// The key is the name alone. An error's message starts with the name.
    Result<Source> locate(std::string_view name, Name label = {});
    /// The same, in one mount.
    Result<Source> locate_in(std::size_t mount, std::string_view name);

    [[nodiscard]] std::size_t mount_count() const noexcept { return mounts_.size(); }
    [[nodiscard]] Mount& mount(std::size_t index) const noexcept { return *mounts_[index].mount; }
    std::vector<std::string> list();

private:
    [[nodiscard]] const std::shared_ptr<AnyLoader>& loader_for(std::string_view name) const;

    struct Mounted {
        std::unique_ptr<Mount> mount;
        Name label;
    };
    struct Ending {
        std::string folded;
        std::shared_ptr<AnyLoader> loader;
    };

    std::vector<Mounted> mounts_;
    /// Longest first. The last is empty, and loads Bytes.
    std::vector<Ending> endings_;
};

/// The error, with the name before its message unless it is there already.
Error about(std::string_view name, const Error& cause);

/// Fails unless `wanted` is void or is `actual`.
Result<> check_asset_type(Name name, TypeId actual, TypeId wanted);

}  // namespace ebb::detail
