#pragma once

#include <map>
#include <unordered_map>

#include "core/load_meter.hpp"
#include "core/request.hpp"
#include "core/stored_asset.hpp"

namespace ebb::detail {

/// What a scope holds and has asked for. Its requests share it, so it lasts until the last of them has ended.
class ScopeState {
public:
    explicit ScopeState(Name scope_name) noexcept : name(scope_name) {}

    void add_request(Request& request) noexcept;
    /// Counts a request, listed or blocking, as ended, and holds its asset. If it throws, nothing has changed.
    void end_request(Request& request, const Result<AnyAsset>& outcome);
    /// Notes an asset or bundle that a request took but did not get to use.
    void add_leftover(ObjectId object) noexcept;
    /// Drops its holds, and adds all that it has touched to `unused`.
    void let_go(std::vector<ObjectId>& unused) noexcept;

    [[nodiscard]] bool holds(const StoredAsset& asset) const { return held_.contains(asset.serial); }
    /// Needs the `meter` if there are requests. `others` is the progress of its other work.
    Progress progress(const Progress& others) noexcept;

    Name name;
    bool open = true;
    /// Oldest first.
    Chain<Request, InScope> requests;
    /// Null until it is asked for its progress, and again when its last request has ended.
    std::shared_ptr<LoadMeter> meter;

private:
    /// By serial, so that a repeated load holds nothing more.
    std::map<std::uint64_t, AnyAsset> held_;
    std::vector<ObjectId> leftovers_;
    /// Positions in `leftovers_`, so that a load that fails again and again adds nothing.
    std::unordered_map<const ObjectBase*, std::size_t> leftover_at_;
    std::size_t pending_ = 0;
    /// Requests, and the assets that no meter counts.
    std::size_t ended_ = 0;
    std::size_t failed_ = 0;
    /// It has told of something done.
    bool begun_ = false;
};

}  // namespace ebb::detail
