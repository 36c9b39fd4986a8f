#include "pool/dependencies.hpp"

#include <ebb/detail/finally.hpp>

#include "pool/pool_set.hpp"

namespace ebb::detail {
namespace {

using Needs = List<Edge, AtUser>;

Vertex& vertex_of(PoolEntry& entry) {
    ObjectLinks& links = links_of(entry);
    if (links.vertex == nullptr) (links.vertex = &take_record<Vertex>())->entry = &entry;
    return *links.vertex;
}

void erase(Edge& edge) noexcept {
    unlink<AtUser>(edge);
    unlink<AtUsed>(edge);
    give_back_record(edge);
}

/// May release, and so change any list.
void drop(Edge& edge) noexcept {
    PoolEntry* const used = object_at(edge.used);
    const bool spawns = edge.spawns;
    erase(edge);
    if (used == nullptr) return;
    used->pool().unpin(*used);
    if (spawns) PoolCore::unspawn(*PoolCore::ref(*used).slot);
}

void drop_all(Needs& edges) noexcept {
    while (!edges.empty()) drop(edges.back());
}

/// Moves edges out of the sight of their user, which may be released before they are dropped.
void put_aside(Needs& edges, Needs::iterator first, Needs& aside) noexcept {
    aside.splice(aside.end(), edges, first, edges.end());
    for (Edge& edge : aside) edge.user = nullptr;
}

/// One end of a search. It follows the lists `edges` to their `far` ends, one edge at a time.
template <auto edges, Vertex* Edge::*far>
class Front {
public:
    Front(Vertex& start, std::uint64_t mark) noexcept : at_(&start), next_((start.*edges)[0].begin()), mark_(mark) {
        start.visit = mark;
    }

    /// Moves to an edge that it has not followed. Returns false if there is none.
    bool find_edge() noexcept {
        while (next_ == (at_->*edges)[list_].end()) {
            if (++list_ == (at_->*edges).size()) {
                if (open_ == nullptr) return false;
                at_ = std::exchange(open_, open_->next_to_visit);
                list_ = 0;
            }
            next_ = (at_->*edges)[list_].begin();
        }
        return true;
    }

    /// Follows that edge. Returns whether it has met the other front.
    bool follow(std::uint64_t other_mark) noexcept {
        Vertex* const reached = (*next_++).*far;
        if (object_at(reached) == nullptr || reached->visit == mark_) return false;
        if (std::exchange(reached->visit, mark_) == other_mark) return true;
        reached->next_to_visit = std::exchange(open_, reached);
        return false;
    }

private:
    Vertex* at_;
    std::size_t list_ = 0;
    decltype((std::declval<Vertex&>().*edges)[0].begin()) next_;
    Vertex* open_ = nullptr;
    std::uint64_t mark_;
};

}  // namespace

void link_objects(PoolEntry& user, PoolEntry& used, bool spawns, Maker maker) {
    Vertex& from = vertex_of(user);
    Vertex& to = vertex_of(used);
    used.pool().prepare_to_pin(used);
    auto& edge = take_record<Edge>();
    edge.user = &from;
    edge.used = &to;
    edge.spawns = spawns;
    from.needs[maker].push_back(edge);
    to.users[maker].push_back(edge);
    used.pool().pin(used);
    if (spawns) used.pool().take_spawn(used);
}

bool unlink_objects(PoolEntry& user, PoolEntry& used) noexcept {
    Vertex* const from = find_vertex(user);
    Vertex* const to = find_vertex(used);
    if (from == nullptr || to == nullptr) return false;
    auto need = from->needs[by_game].begin();
    auto use = to->users[by_game].begin();
    for (; need != from->needs[by_game].end() && use != to->users[by_game].end(); ++need, ++use) {
        if (need->used != to && use->user != from) continue;
        drop(need->used == to ? *need : *use);
        return true;
    }
    return false;
}

void copy_edges(PoolEntry& from, PoolEntry& to) {
    Vertex* const source = find_vertex(from);
    if (source == nullptr || &from == &to) return;
    Needs& copies = vertex_of(to).needs[by_layer];
    std::ptrdiff_t made = 0;
    Finally undo([&] {
        Needs undone;
        put_aside(copies, std::prev(copies.end(), made), undone);
        drop_all(undone);
    });
    for (const Edge& edge : source->needs[by_layer]) {
        if (PoolEntry* const used = object_at(edge.used)) {
            link_objects(to, *used, edge.spawns, by_layer);
            ++made;
        }
    }
    undo.dismiss();
}

void relink_object(PoolEntry& user, const std::function<void()>& make_new) {
    Vertex& vertex = vertex_of(user);
    Needs& needs = vertex.needs[by_layer];
    const SlotRef object = PoolCore::ref(user);
    Needs aside;
    put_aside(needs, needs.begin(), aside);
    const Finally drop_losers([&] { drop_all(aside); });
    Finally undo([&] {
        if (object.alive() == nullptr) return;
        needs.swap(aside);
        for (Edge& edge : needs) edge.user = &vertex;
        for (Edge& edge : aside) edge.user = nullptr;
    });
    make_new();
    undo.dismiss();
}

void cut_users(Vertex& vertex) noexcept {
    vertex.entry = nullptr;
    for (auto& users : vertex.users) {
        while (!users.empty()) erase(users.back());
    }
}

void drop_needs(Vertex& vertex) noexcept {
    drop_all(vertex.needs[by_game]);
    drop_all(vertex.needs[by_layer]);
    give_back_record(vertex);
}

bool reaches(PoolEntry& from, PoolEntry& to, std::size_t most_steps) noexcept {
    if (&from == &to) return true;
    if (find_vertex(from) == nullptr || find_vertex(to) == nullptr) return false;
    const std::uint64_t down_mark = ++from.pool().set().searches;
    const std::uint64_t up_mark = ++from.pool().set().searches;
    Front<&Vertex::needs, &Edge::used> down(*find_vertex(from), down_mark);
    Front<&Vertex::users, &Edge::user> up(*find_vertex(to), up_mark);
    for (std::size_t steps = 0; down.find_edge() && up.find_edge(); ++steps) {
        if (steps == most_steps || (steps % 2 == 0 ? down.follow(up_mark) : up.follow(down_mark))) return true;
    }
    return false;
}

}  // namespace ebb::detail
