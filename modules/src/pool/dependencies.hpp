#pragma once

#include <ebb/detail/pool_core.hpp>

#include <array>
#include <functional>

#include "pool/object_links.hpp"
#include "pool/ordered_list.hpp"

// The lifetime graph. An edge is in a list at each of its ends, so it is removed in O(1).
//
// Vertices are kept in an order in which each comes after what it needs. An edge that agrees with it closes no cycle,
// and for one that does not, a search goes inwards from both its ends, by that order, until the two sides pass each
// other. Only what it has visited is moved.
namespace ebb::detail {

struct AtUser;
struct AtUsed;

/// What the vertices of one host share.
struct Graph {
    OrderedList order;
    /// While there are any such edges, the order proves nothing.
    std::size_t disorderly_edges = 0;
    std::uint64_t searches = 0;
    /// The vertices of objects that are gone, and had more needs than a tick could let go of.
    List<Ordered> unfinished;
};

/// Who made an edge. Neither can remove the other's.
enum Maker : std::uint8_t { by_layer, by_game };

struct Edge final : IReference, Hook<AtUser>, Hook<AtUsed> {
    /// Null while `relink_object` has put it aside.
    Vertex* user = nullptr;
    Vertex* used = nullptr;
    /// It holds a spawn of `used` too.
    bool spawns = false;
    /// It may go against the order: a layer made it, and putting that right would have been a long search.
    bool disorderly = false;

    void clear() override {}
};

/// One object's edges, by their Maker and then oldest first.
struct Vertex final : IReference, Ordered {
    Graph* graph = nullptr;
    /// Null once the object is gone, and only its edges are left to drop.
    PoolEntry* entry = nullptr;
    std::array<List<Edge, AtUser>, 2> needs;
    std::array<List<Edge, AtUsed>, 2> users;
    /// The last search that came here, and from which end.
    std::uint64_t visit = 0;
    /// For that search: its children while it waits in a heap. Afterwards, the first leads to the next one visited.
    std::array<Vertex*, 2> onward{};
    /// While it is unfinished: where what it leaves unused is noted.
    WorkList* cascade = nullptr;

    void clear() override { visit = 0; }
};

/// Null if the object has never had an edge.
inline Vertex* find_vertex(const PoolEntry& entry) noexcept {
    return entry.has(PoolEntry::linked) ? find_links(entry)->vertex : nullptr;
}

/// The object at an end of an edge. Null if its release has begun.
inline PoolEntry* object_at(const Vertex* end) noexcept {
    return end != nullptr && end->entry != nullptr && end->entry->slot != PoolEntry::no_slot ? end->entry : nullptr;
}

/// Makes `user` hold `used` until it is released. If it throws, nothing has changed.
void link_objects(PoolEntry& user, PoolEntry& used, bool spawns, Maker maker);
/// Removes one of the game's edges, if there is one. O(the fewer of the edges at its two ends).
bool unlink_objects(PoolEntry& user, PoolEntry& used) noexcept;
/// See the LayerPool's `copy_links` and `relink`.
void copy_edges(PoolEntry& from, PoolEntry& to);
void relink_object(PoolEntry& user, const std::function<void()>& make_new);

/// For a release: takes the object out of the graph, and leaves only its needs.
void cut_users(Vertex& vertex) noexcept;
/// The rest of that: lets go of what it needed, and frees the vertex. If there is a budget and that runs out, the
/// vertex joins the unfinished.
void drop_needs(Vertex& vertex, BudgetMeter* budget) noexcept;

/// Whether `from` is `to`, or depends on it by any path. True if `most_steps` edges do not tell.
bool reaches(PoolEntry& from, PoolEntry& to, std::size_t most_steps = unlimited) noexcept;

}  // namespace ebb::detail
