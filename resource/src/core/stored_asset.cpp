#include "core/stored_asset.hpp"

namespace ebb::detail {

Payload::~Payload() {
    for (const ObjectId id : handles) {
        if (auto* const asset = LayerPool::find<StoredAsset>(id)) --asset->handles_in_values;
    }
}

void StoredAsset::unlist() noexcept {
    if (table != nullptr) std::exchange(table, nullptr)->by_key.erase(name());
}

void StoredAsset::on_release(ReleaseCause /*cause*/) {
    unlist();
    leave<AllAssets>(*this);
    leave<ToSweep>(*this);
    leave<ToReload>(*this);
    leave<Staged>(*this);
    leave<Revealed>(*this);
    file.unlink();
    reads = std::vector<FileRecord>();
    blockers = std::vector<FileRecord>();
}

void StoredAsset::clear() {
    payload.reset();
    loader.reset();
    value = nullptr;
    version = 0;
    overridden = shadowed = retry = reported = staged = false;
    preloaded_until = {};
    batch = 0;
    handles_in_values = needed_by_loads = 0;
    held_through = {};
}

}  // namespace ebb::detail
