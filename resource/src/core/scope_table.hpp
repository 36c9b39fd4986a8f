#pragma once

#include <ebb/detail/resource_seam.hpp>

#include <list>

#include "core/request_book.hpp"

namespace ebb::detail {

/// The open scopes, and what closed ones have yet to free. What can reach user code needs a Guard.
class ScopeTable {
public:
    ScopeTable(HostCore& host, ObjectPoolManager& pools, const AssetStore& store, RequestBook& requests,
               const std::vector<ScopeListener*>& listeners) noexcept
        : host_(host), pools_(pools), store_(store), requests_(requests), listeners_(listeners) {}

    /// An id that no scope of any host has had.
    static ScopeId new_id() noexcept;
    void open(ScopeId id, Name name) { scopes_.emplace(id.value, std::make_shared<ScopeState>(name)); }
    [[nodiscard]] bool is_open(ScopeId id) const noexcept { return scopes_.contains(id.value); }
    /// Null for no scope. `asset` is for the message.
    [[nodiscard]] RequestBook::ScopeOrError find(ScopeId id, Name asset) const;
    Progress progress(ScopeId id);
    /// O(scopes).
    [[nodiscard]] std::vector<Name> holding(const ObjectBase& asset) const;

    void close(ScopeId id, bool gradually) noexcept;
    void close_all() noexcept;

    [[nodiscard]] bool has_postponed() const noexcept { return !postponed_.empty(); }
    /// Leaves to the pools what no longer has to wait, or all.
    void free_postponed(bool all = false);

private:
    /// The assets of a scope that closed while other scopes' requests had yet to tell what they need.
    struct Postponed {
        std::uint64_t newest_request = 0;
        std::vector<ObjectId> objects;
        std::vector<Pin> pins;
    };

    void postpone(const std::vector<ObjectId>& assets, const std::vector<ObjectId>& others);

    HostCore& host_;
    ObjectPoolManager& pools_;
    const AssetStore& store_;
    RequestBook& requests_;
    const std::vector<ScopeListener*>& listeners_;
    std::map<std::uint32_t, std::shared_ptr<ScopeState>> scopes_;
    std::list<Postponed> postponed_;
};

}  // namespace ebb::detail
