#pragma once

#include <ebb/detail/idle_index.hpp>
#include <ebb/detail/slot.hpp>

namespace ebb::detail {

struct Vertex;

/// What only some objects need, kept apart so that the others stay small.
struct ObjectLinks final : IReference, ObjectHome, Hook<Lane> {
    PoolEntry* entry = nullptr;
    /// Set if the entry is `laned`.
    Lane* lane = nullptr;
    std::uint32_t straggler_position = not_in_heap;
    /// In its lane's list.
    bool listed = false;
    std::size_t bytes = 0;
    /// Null until it has an edge.
    Vertex* vertex = nullptr;

    void clear() override {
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
