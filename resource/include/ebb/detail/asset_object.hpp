#pragma once

#include <ebb/lease.hpp>

#include <memory>
#include <vector>

namespace ebb::detail {

class AssetStore;

/// A value whose type only its loader knows.
struct Payload {
    virtual ~Payload() = default;

    std::byte* address = nullptr;
    /// What it counts against the byte budget; `unlimited` for the size of its file.
    std::size_t bytes = unlimited;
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
    SlotRef bundle;
    std::vector<Name> dependencies;
    std::shared_ptr<Payload> payload;
    /// Earlier values of its dependencies, which it may still point into after a failed reload.
    std::vector<std::shared_ptr<Payload>> outdated;
    AssetStore* store = nullptr;

    void on_release(ReleaseCause cause) override;
    void clear() override;
};

}  // namespace ebb::detail
