#include "core/asset_users.hpp"

#include <ebb/detail/finally.hpp>

#include <limits>

namespace ebb::detail {
namespace {

constexpr std::uint32_t last_number = std::numeric_limits<std::uint32_t>::max();

std::uintptr_t key_of(const ObjectBase* asset) { return reinterpret_cast<std::uintptr_t>(asset); }

}  // namespace

void AssetUsers::file(PoolRecord& record, Name asset) {
    if (record.terms.name == asset) return;
    by_name_.emplace(std::pair(asset.id(), record.number), &record);
    by_name_.erase({std::exchange(record.terms.name, asset).id(), record.number});
}

void AssetUsers::withdraw(const PoolRecord& record) noexcept {
    const AssetTerms& terms = record.terms;
    if (terms.resident) residents_.erase({key_of(terms.address), never, record.number});
    if (terms.unload_delay) delays_.erase({key_of(terms.address), *terms.unload_delay, record.number});
}

std::optional<Duration> AssetUsers::longest(Wishes& wishes, ObjectId asset) noexcept {
    const std::uintptr_t address = key_of(LayerPool::find(asset));
    for (auto after = wishes.upper_bound({address, never, last_number}); after != wishes.begin();) {
        const auto last = std::prev(after);
        if (std::get<0>(last->first) != address) break;
        if (last->second->terms.asset == asset) return std::get<1>(last->first);
        // It was for an earlier asset at this address.
        wishes.erase(last);
    }
    return {};
}

void AssetUsers::set_terms(PoolRecord& record, ObjectId asset, const PoolPolicy& policy) {
    withdraw(record);
    const AssetTerms before = record.terms;
    AssetTerms& terms = record.terms = {.name = before.name, .mount = policy.mount};
    // Without its asset, the next instance tries again.
    Finally undo([&terms] { terms.asset = {}; });
    if (asset) {
        terms = {asset,
                 LayerPool::find(asset),
                 before.name,
                 policy.mount,
                 policy.profile.keep_asset_resident,
                 policy.profile.asset_unload_delay};
        if (terms.resident) residents_.emplace(std::tuple(key_of(terms.address), never, record.number), &record);
        if (terms.unload_delay)
            delays_.emplace(std::tuple(key_of(terms.address), *terms.unload_delay, record.number), &record);
    }
    const AnyPool& assets = resources_.asset_pool();
    for (const ObjectId changed : {before.asset, asset}) {
        if (!changed) continue;
        const bool had = changed == before.asset;
        const bool resident = longest(residents_, changed).has_value();
        if (resident || (had && before.resident)) assets.set_locked(changed, resident).value();
        const std::optional<Duration> delay = longest(delays_, changed);
        if (delay || (had && before.unload_delay)) assets.set_expire_after(changed, delay).value();
    }
    undo.dismiss();
}

void AssetUsers::tidy(PoolRecord& record) noexcept {
    if (record.terms.asset) return;
    withdraw(record);
    by_name_.erase({record.terms.name.id(), record.number});
    record.terms = {};
}

std::vector<std::shared_ptr<InstancePool>> AssetUsers::pools_of(Name asset) const {
    std::vector<std::shared_ptr<InstancePool>> pools;
    all_of(asset, [&pools](const PoolRecord& record) {
        if (record.open) pools.push_back(record.open);
        return true;
    });
    return pools;
}

Name AssetUsers::name_after(Name asset) const noexcept {
    const auto next = by_name_.upper_bound({asset.id(), last_number});
    return next != by_name_.end() ? next->second->terms.name : Name();
}

bool AssetUsers::only_idle_hold(const AnyAsset& asset) const {
    const ObjectBase* const object = LayerPool::find(asset.id());
    if (object == nullptr || object->dependents() != 0 || object->locked()) return false;
    std::size_t idle = 0;
    const bool none_in_use = all_of(asset.name(), [&](const PoolRecord& record) {
        const std::size_t holders = record.open ? record.open->editions.holders(asset.id()) : 0;
        idle += holders;
        return holders == 0 || !record.open->in_use();
    });
    return none_in_use && idle == object->spawn_count();
}

}  // namespace ebb::detail
