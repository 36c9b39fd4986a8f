#pragma once

#include <ebb/asset.hpp>
#include <ebb/scope.hpp>

#include <map>
#include <set>
#include <unordered_map>

namespace ebb::detail {

/// What a scope holds and has asked for. Its requests share it, so it lasts until the last of them has ended.
class ScopeState {
public:
    explicit ScopeState(Name scope_name) noexcept : name(scope_name) {}

    void add_request(std::uint64_t id, std::size_t assets_to_load);
    /// Counts a request, listed or blocking, as ended, and holds its asset.
    void end_request(std::uint64_t id, const Result<AnyAsset>& outcome);
    /// Notes an asset or bundle that a request took but did not get to use.
    void add_leftover(ObjectId object);
    /// Drops its holds, and adds all that it has touched to `unused`.
    void let_go(std::vector<ObjectId>& unused);

    [[nodiscard]] bool holds(Name key) const { return held_.contains(key.id()); }
    /// Oldest first.
    [[nodiscard]] const std::set<std::uint64_t>& requests() const noexcept { return requests_; }
    /// `waiting` is the number of assets that its requests wait for now.
    Progress progress(std::size_t waiting) noexcept;

    Name name;
    bool open = true;

private:
    /// By key, so that a repeated load holds nothing more.
    std::map<std::uint32_t, AnyAsset> held_;
    std::set<std::uint64_t> requests_;
    std::vector<ObjectId> leftovers_;
    /// Positions in `leftovers_`, so that a load that fails again and again adds nothing.
    std::unordered_map<const ObjectBase*, std::size_t> leftover_at_;
    std::size_t ended_ = 0;
    std::size_t failed_ = 0;
    std::size_t assets_done_ = 0;
    std::size_t assets_total_ = 0;
};

}  // namespace ebb::detail
