#pragma once

#include <ebb/detail/pool_seam.hpp>

#include <memory>
#include <vector>

namespace ebb::detail {

class AssetStore;

/// A value whose type only its loader knows.
struct Payload {
    virtual ~Payload() { drop_uses(); }
    void drop_uses() noexcept;

    std::byte* address = nullptr;
    /// What it counts against the byte budget; `unlimited` for the size of its file.
    std::size_t bytes = unlimited;
    /// The values it was finished against and may point into. They outlive it, through a reload or a shutdown too.
    std::vector<std::shared_ptr<Payload>> uses;
};

/// A loaded asset, in a multi-spawn pool. It spawns its bundle and depends on other assets.
struct AssetObject final : ObjectBase {
    TypeId type = TypeId::of<void>();
    /// `payload->address`, one load closer.
    std::byte* value = nullptr;
    std::uint32_t version = 0;
    /// The name without the mount that `name()` may carry.
    Name path;
    std::size_t mount = 0;
    ObjectId bundle;
    std::vector<Name> dependencies;
    std::shared_ptr<Payload> payload;
    /// The sum of its dependencies' versions when it was last loaded, or last tried to reload.
    std::uint64_t seen_versions = 0;
    bool edited = false;
    bool overridden = false;
    /// Its last reload failed because a dependency did not load.
    bool lacks_dependency = false;
    AssetStore* store = nullptr;

    void on_release(ReleaseCause cause) override;
    void clear() override;
};

}  // namespace ebb::detail
