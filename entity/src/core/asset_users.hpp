#pragma once

#include <ebb/detail/resource_seam.hpp>

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// Which pools use which asset, and how long they have asked to keep it. Of the pools that share one, that which keeps
/// it longest has its way. What none has set is the game's to set.
class AssetUsers {
public:
    explicit AssetUsers(ResourceManager& resources) noexcept : resources_(resources) {}

    /// Files a pool under the name of an asset that it has got.
    void file(PoolRecord& record, Name asset);
    /// Replaces what a pool has asked for. A null asset withdraws it. O(log pools).
    void set_terms(PoolRecord& record, ObjectId asset, const PoolPolicy& policy);
    /// For a pool that retires. It stays filed while its asset is loaded.
    void tidy(PoolRecord& record) noexcept;

    /// Whether `test(PoolRecord&)` holds for each that is filed under a name. It must change no filing.
    template <class Test>
    bool all_of(Name asset, Test test) const {
        for (auto at = by_name_.lower_bound({asset.id(), 0}); at != by_name_.end() && at->first.first == asset.id();
             ++at) {
            if (!test(*at->second)) return false;
        }
        return true;
    }
    /// The open ones of them.
    [[nodiscard]] std::vector<std::shared_ptr<InstancePool>> pools_of(Name asset) const;
    /// Goes through the names that have any. It begins and ends with the empty one.
    [[nodiscard]] Name name_after(Name asset) const noexcept;
    /// Whether idle instances hold an asset, and nothing else does. O(its pools).
    [[nodiscard]] bool only_idle_hold(const AnyAsset& asset) const;

private:
    /// By the asset's address, the time asked for, and the pool's number.
    using Wishes = std::map<std::tuple<std::uintptr_t, Duration, std::uint32_t>, const PoolRecord*>;

    void withdraw(const PoolRecord& record) noexcept;
    /// Unset if no pool has a wish for it.
    static std::optional<Duration> longest(Wishes& wishes, ObjectId asset) noexcept;

    ResourceManager& resources_;
    /// By the name's id and the pool's number.
    std::map<std::pair<std::uint32_t, std::uint32_t>, PoolRecord*> by_name_;
    Wishes residents_;
    Wishes delays_;
};

}  // namespace ebb::detail
