#include "core/editions.hpp"

#include <ebb/detail/resource_seam.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace ebb::detail {

Result<> Editions::give(Instance& instance, AnyAsset asset) {
    if (!asset) return {};
    auto edition = std::ranges::find(editions_, asset.id(), [](const auto& each) { return each->asset.id(); });
    if (edition != editions_.end()) {
        ResourceSeam::add_holder(asset);
    } else {
        edition = std::ranges::find(editions_, 0U, [](const auto& each) { return each->holders; });
        if (edition == editions_.end() && editions_.size() == std::numeric_limits<std::uint8_t>::max()) {
            return refuse(ErrorCode::limit_exceeded,
                          fmt::format("one pool holds {} from 255 mounts already", asset.name().view()));
        }
        if (edition == editions_.end()) edition = editions_.insert(edition, std::make_unique<Edition>());
        (*edition)->version = asset.version();
        (*edition)->asset = std::move(asset);
    }
    ++(*edition)->holders;
    instance.edition = static_cast<std::uint8_t>(edition - editions_.begin() + 1);
    return {};
}

std::size_t Editions::holders(ObjectId asset) const noexcept {
    const auto edition = std::ranges::find(editions_, asset, [](const auto& each) { return each->asset.id(); });
    return edition != editions_.end() ? (*edition)->holders : 0;
}

const AnyAsset& Editions::held() const noexcept {
    const auto edition = std::ranges::find_if(editions_, [](const auto& each) { return each->holders != 0; });
    return edition != editions_.end() ? (*edition)->asset : none_;
}

bool Editions::take_note_of_versions() noexcept {
    bool changed = false;
    for (const auto& each : editions_) {
        if (each->holders != 0) changed |= std::exchange(each->version, each->asset.version()) != each->asset.version();
    }
    return changed;
}

void Editions::take_back(Instance& instance) noexcept {
    if (instance.edition == 0) return;
    Edition& edition = *editions_[std::exchange(instance.edition, 0) - 1];
    --edition.holders == 0 ? edition.asset.reset() : ResourceSeam::remove_holder(edition.asset);
}

}  // namespace ebb::detail
