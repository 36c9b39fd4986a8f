#pragma once

#include "core/instance.hpp"

namespace ebb::detail {

/// The assets that one pool's instances hold. There is nearly always one; a change of mounts can add another.
class Editions {
public:
    /// Makes the instance hold the asset, which counts as a spawn of it. An empty one is none.
    Result<> give(Instance& instance, AnyAsset asset);
    void take_back(Instance& instance) noexcept;
    /// Empty for 0.
    [[nodiscard]] const AnyAsset& operator[](std::uint8_t edition) const noexcept {
        return edition == 0 ? none_ : editions_[edition - 1]->asset;
    }
    /// How many of its instances hold this asset.
    [[nodiscard]] std::size_t holders(ObjectId asset) const noexcept;
    /// The asset that they hold, or the first of them. Empty if none holds any.
    [[nodiscard]] const AnyAsset& held() const noexcept;
    /// Whether an asset that they hold has a new version since the last call.
    bool take_note_of_versions() noexcept;
    /// Whether every entity of the pool holds edition 1.
    [[nodiscard]] bool uniform() const noexcept { return editions_.size() == 1; }

private:
    struct Edition {
        AnyAsset asset;
        std::size_t holders = 0;
        /// That which its oldest instance was built from.
        std::uint32_t version = 0;
    };

    /// An entity may keep a reference to its handle.
    std::vector<std::unique_ptr<Edition>> editions_;
    AnyAsset none_;
};

}  // namespace ebb::detail
