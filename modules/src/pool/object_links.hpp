#pragma once

#include <ebb/detail/idle_index.hpp>
#include <ebb/detail/slot.hpp>

#include <boost/intrusive/set_hook.hpp>

namespace ebb::detail {

struct Vertex;

using StragglerHook = boost::intrusive::set_member_hook<boost::intrusive::optimize_size<true>,
                                                        boost::intrusive::link_mode<boost::intrusive::normal_link>>;

/// What only some objects need, kept apart so that the others stay small.
struct ObjectLinks final : IReference, ObjectHome, Hook<Lane> {
    /// Where a lane has an unused object. A list may also be one of those that are set aside.
    enum class Place : std::uint8_t { none, list, tree };

    PoolEntry* entry = nullptr;
    /// Set if the entry is `laned`.
    Lane* lane = nullptr;
    Place place = Place::none;
    /// The number of the last low-memory signal that came while it was not yet unused.
    std::uint32_t spared_by = 0;
    std::size_t bytes = 0;
    /// Null until it has an edge.
    Vertex* vertex = nullptr;
    StragglerHook straggler;

    void clear() override {
        spared_by = 0;
        bytes = 0;
        vertex = nullptr;
    }
};

/// Null for most objects.
inline ObjectLinks* find_links(const PoolEntry& entry) noexcept {
    return entry.has(PoolEntry::linked) ? static_cast<ObjectLinks*>(entry.home) : nullptr;
}

/// Made on first need.
inline ObjectLinks& links_of(PoolEntry& entry) {
    if (ObjectLinks* const links = find_links(entry)) return *links;
    auto& links = take_record<ObjectLinks>();
    static_cast<ObjectHome&>(links) = *entry.home;
    links.entry = &entry;
    entry.home = &links;
    entry.set(PoolEntry::linked, true);
    return links;
}

}  // namespace ebb::detail
