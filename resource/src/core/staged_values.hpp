#pragma once

#include "core/stored_asset.hpp"

namespace ebb::detail {

/// The assets that a batch of reloads has given new versions. Loaders see those at once, and the game when the batch is
/// complete, which can take several ticks.
class StagedValues {
public:
    /// What is revealed in its lifetime is hidden again when the outermost one ends.
    class Curtain {
    public:
        explicit Curtain(StagedValues& values) noexcept : values_(values) { ++values_.curtains_; }
        Curtain(const Curtain&) = delete;
        Curtain& operator=(const Curtain&) = delete;
        ~Curtain() {
            if (--values_.curtains_ == 0) values_.hide();
        }

    private:
        StagedValues& values_;
    };

    [[nodiscard]] bool lifted() const noexcept { return curtains_ != 0; }

    // Only under a Curtain.

    /// Has handles lead to the asset's new value, if it has one, and so for the handles in that value.
    void reveal(StoredAsset& asset) noexcept;
    /// Notes what the game sees of an asset that is about to get a new value.
    void stage(StoredAsset& asset) noexcept;
    /// Lets the game see all the new values, and moves their assets to `committed`, oldest first.
    void commit(Chain<StoredAsset, Staged>& committed) noexcept;

private:
    void hide() noexcept;

    Chain<StoredAsset, Staged> staged_;
    Chain<StoredAsset, Revealed> revealed_;
    unsigned curtains_ = 0;
};

}  // namespace ebb::detail
