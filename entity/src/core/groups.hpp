#pragma once

#include <ebb/detail/id_map.hpp>
#include <ebb/entity_manager.hpp>

#include <deque>
#include <map>

#include "core/show_order.hpp"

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
};

/// A host's groups, which last as long as it does.
class GroupTable {
public:
    /// Refuses a bad name or profile.
    Result<> add(Name name, const Profile& profile, std::size_t limit, GroupOrder order, const EntityType* type);
    /// Refuses `call` if there is no such group.
    [[nodiscard]] Result<Group*> find(Name name, std::string_view call) const;
    [[nodiscard]] const std::deque<Group>& all() const noexcept { return groups_; }

private:
    std::deque<Group> groups_;
    IdMap<Group> by_name_;
};

}  // namespace ebb::detail
