#pragma once

#include <ebb/detail/id_map.hpp>
#include <ebb/entity_manager.hpp>

#include <deque>
#include <map>

#include "core/outflow.hpp"
#include "core/show_order.hpp"
#include "policy/idle_ranking.hpp"

namespace ebb::detail {

struct Group : IdMapHook<Group> {
    Name name;
    /// In the order of adding.
    std::uint32_t number = 0;
    bool ordered = false;
    /// Kept only if it is `ordered`.
    ShowOrder order;
    Profile profile;
    std::size_t limit = unlimited;
    /// For rules that warm assets without a spawner. May be null.
    const EntityType* type = nullptr;
    /// The open ones, by their number.
    std::map<std::uint32_t, InstancePool*> pools;
    /// One-shots do not count.
    std::size_t instances = 0;
    /// Its open pools, if it has a limit.
    IdleRanking idle;
    Outflow outflow;
    /// The Warmer's: places that it keeps for pools, and the update for which that holds.
    std::size_t promised = 0;
    std::uint64_t promised_in = 0;
};

/// A host's groups, which last as long as it does.
class GroupTable {
public:
    /// Refuses a bad name or profile.
    Result<> add(Name name, const Profile& profile, std::size_t limit, GroupOrder order, const EntityType* type);
    /// Refuses `call` if there is no such group.
    [[nodiscard]] Result<Group*> find(Name name, std::string_view call) const;
    /// Null if there is none.
    [[nodiscard]] Group* find(Name name) const noexcept { return by_name_.find(name.id()); }
    /// The group with a type, if there is exactly one. A rule without a group warms that.
    [[nodiscard]] const Group* only_typed() const noexcept { return only_typed_; }
    [[nodiscard]] const std::deque<Group>& all() const noexcept { return groups_; }

private:
    std::deque<Group> groups_;
    IdMap<Group> by_name_;
    std::size_t typed_ = 0;
    const Group* only_typed_ = nullptr;
};

}  // namespace ebb::detail
