#pragma once

#include <ebb/detail/asset_table.hpp>
#include <ebb/detail/pool_seam.hpp>

#include <memory>
#include <vector>

namespace ebb::detail {

/// A value whose type only its loader knows.
struct Payload {
    virtual ~Payload();

    std::byte* address = nullptr;
    /// What it counts against the byte budget; `unlimited` for the size of its file.
    std::size_t bytes = unlimited;
    /// The assets that `finish` has kept handles to, once for each handle.
    std::vector<ObjectId> handles;
};

/// One version of an asset's value. Its edges lead to its bundle, and to the versions that it was made from.
struct AssetVersion : ObjectBase {
    std::unique_ptr<Payload> payload;
    /// Versions are numbered as they are finished, so a user of this one has a higher rank.
    std::uint64_t rank = 0;
    /// A reload has moved it out of its AssetObject.
    bool superseded = false;

    void clear() override { payload.reset(); }
};

/// What handles point at: a loaded asset in a multi-spawn pool, and its newest version.
struct AssetObject : AssetVersion {
    /// A new load of it, or of something that it needs, would use another mount or loader.
    bool overridden = false;
    TypeId type = TypeId::of<void>();
    /// The value that the game sees.
    std::byte* value = nullptr;
    std::uint32_t version = 0;
    /// The name without the mount that `name()` may carry.
    Name path;
};

/// What the inlined part of `load` reads.
struct LoadedAssets {
    AssetTable by_key;
    /// A loader's `finish` is running, and what it loads has to be noted.
    bool noting = false;
};

}  // namespace ebb::detail
