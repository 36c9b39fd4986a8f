#include "core/groups.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "policy/rules.hpp"

namespace ebb::detail {

Result<> GroupTable::add(Name name, const Profile& profile, std::size_t limit, GroupOrder order,
                         const EntityType* type) {
    if (name.empty()) return refuse(ErrorCode::invalid_argument, "add_group: a group needs a name");
    if (by_name_.find(name.id()) != nullptr) {
        return refuse(ErrorCode::already_exists, fmt::format("there is a group \"{}\" already", name.view()));
    }
    std::string problems;
    check_profile(profile, fmt::format("group \"{}\"", name.view()), problems);
    if (!problems.empty()) return refuse(ErrorCode::invalid_argument, problems);
    Group& group = groups_.emplace_back();
    group.name = name;
    group.number = static_cast<std::uint32_t>(groups_.size() - 1);
    group.ordered = order == GroupOrder::showing;
    group.profile = profile;
    group.limit = limit;
    group.type = type;
    Finally undo([this] { groups_.pop_back(); });
    by_name_.insert(name.id(), group);
    undo.dismiss();
    if (type != nullptr) only_typed_ = typed_++ == 0 ? &group : nullptr;
    return {};
}

Result<Group*> GroupTable::find(Name name, std::string_view call) const {
    if (Group* const group = by_name_.find(name.id())) return group;
    return refuse(ErrorCode::not_found, fmt::format("{}: there is no group \"{}\"; add it first", call, name.view()));
}

}  // namespace ebb::detail
