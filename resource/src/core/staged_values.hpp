#pragma once

#include "core/stored_asset.hpp"

namespace ebb::detail {

/// The assets that a batch of reloads has given new versions. Loaders see those at once, and the game when the batch is
/// complete, which can take several ticks.
class StagedValues {
public:
    /// For its lifetime, handles lead to the new values. O(staged assets).
    class Reveal {
    public:
        explicit Reveal(StagedValues& values) noexcept : values_(values) {
            if (values_.reveals_++ == 0) values_.exchange();
        }
        Reveal(const Reveal&) = delete;
        Reveal& operator=(const Reveal&) = delete;
        ~Reveal() {
            if (--values_.reveals_ == 0) values_.exchange();
        }

    private:
        StagedValues& values_;
    };

    /// A version of an asset.
    struct Entry {
        ObjectId asset;
        std::byte* value = nullptr;
        std::uint32_t version = 0;
    };

    [[nodiscard]] bool revealed() const noexcept { return reveals_ != 0; }

    // Only under a Reveal.

    /// Notes what the game sees of an asset that is about to be reloaded.
    void stage(StoredAsset& asset) {
        if (asset.staged) return;
        entries_.push_back({asset.id(), asset.value, asset.version});
        asset.staged = true;
    }
    /// Lets the game see the new values, and returns what it saw before.
    std::vector<Entry> commit() noexcept {
        for (const Entry& entry : entries_) {
            if (auto* const asset = LayerPool::find<StoredAsset>(entry.asset)) asset->staged = false;
        }
        return std::exchange(entries_, {});
    }

private:
    void exchange() noexcept {
        for (Entry& entry : entries_) {
            if (auto* const asset = LayerPool::find<StoredAsset>(entry.asset)) {
                std::swap(asset->value, entry.value);
                std::swap(asset->version, entry.version);
            }
        }
    }

    std::vector<Entry> entries_;
    unsigned reveals_ = 0;
};

}  // namespace ebb::detail
