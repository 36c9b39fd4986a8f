#include "pool/dependencies.hpp"

#include <ebb/detail/finally.hpp>

#include "pool/pool_set.hpp"

namespace ebb::detail {
namespace {

using Needs = List<Edge, AtUser>;

/// A layer's link is O(1), so it looks no further to keep the order.
constexpr std::size_t steps_for_a_link = 256;
/// So many needs are let go of at once, whatever the budget.
constexpr std::size_t few_needs = 64;

/// A new one goes where its first edge agrees with the order.
Vertex& vertex_of(PoolEntry& entry, bool as_user) {
    ObjectLinks& links = links_of(entry);
    if (links.vertex != nullptr) return *links.vertex;
    Vertex& vertex = *(links.vertex = &take_record<Vertex>());
    vertex.entry = &entry;
    vertex.graph = &entry.pool().set().graph;
    List<Ordered> added;
    added.push_back(vertex);
    as_user ? vertex.graph->order.put_last(added) : vertex.graph->order.put_first(added);
    return vertex;
}

void check_order(Edge& edge) noexcept {
    if (edge.disorderly || edge.used->label < edge.user->label) return;
    edge.disorderly = true;
    ++edge.used->graph->disorderly_edges;
}

void erase(Edge& edge) noexcept {
    if (std::exchange(edge.disorderly, false)) --edge.used->graph->disorderly_edges;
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
void put_aside(Needs& edges, const Needs::iterator& first, Needs& aside) noexcept {
    aside.splice(aside.end(), edges, first, edges.end());
    for (Edge& edge : aside) edge.user = nullptr;
}

/// One end of a search. It follows the lists `edges` to their `far` ends, one edge at a time, and stays within `range`.
/// Of the vertices that it has reached, it next visits the one whose label is `Sooner`.
template <auto edges, Vertex* Edge::*far, class Sooner>
class Front {
public:
    using Range = std::pair<std::uint64_t, std::uint64_t>;

    Front(Vertex& start, Range range) noexcept
        : start_(start), next_((start.*edges)[0].begin()), range_(range), mark_(++start.graph->searches) {
        start.visit = mark_;
        start.onward = {};
    }

    [[nodiscard]] std::uint64_t mark() const noexcept { return mark_; }
    [[nodiscard]] Vertex& at() const noexcept { return *at_; }

    /// Moves to an edge that it has not followed. Returns false if there is none.
    bool find_edge() noexcept {
        while (next_ == (at_->*edges)[list_].end()) {
            if (++list_ == (at_->*edges).size()) {
                if (waiting_ == nullptr) return false;
                at_ = at_->onward[0] = waiting_;
                waiting_ = merge(at_->onward[0], at_->onward[1]);
                at_->onward = {};
                list_ = 0;
            }
            next_ = (at_->*edges)[list_].begin();
        }
        return true;
    }

    /// Follows that edge. Returns whether it has met the other front.
    bool follow(std::uint64_t other_mark) noexcept {
        Vertex* const reached = (*next_++).*far;
        if (object_at(reached) == nullptr || reached->visit == mark_ || !within(*reached, range_)) return false;
        if (std::exchange(reached->visit, mark_) == other_mark) return true;
        reached->onward = {};
        waiting_ = merge(waiting_, reached);
        return false;
    }

    /// Takes what it has visited in that range out of the order, and gives it sorted.
    [[nodiscard]] List<Ordered> extract(Range range) const noexcept {
        List<Ordered> taken;
        for (Vertex* each = &start_; each != nullptr; each = each->onward[0]) {
            if (!within(*each, range)) continue;
            unlink<Ordered>(*each);
            taken.push_back(*each);
        }
        taken.sort([](const Ordered& a, const Ordered& b) { return a.label < b.label; });
        return taken;
    }

private:
    static bool within(const Vertex& vertex, Range range) noexcept {
        return range.first <= vertex.label && vertex.label <= range.second;
    }

    /// Of two skew heaps, which need no memory of their own. O(log n), amortized.
    static Vertex* merge(Vertex* a, Vertex* b) noexcept {
        Vertex* root = nullptr;
        Vertex** hole = &root;
        while (a != nullptr && b != nullptr) {
            if (Sooner()(b->label, a->label)) std::swap(a, b);
            Vertex& top = *(*hole = a);
            a = std::exchange(top.onward[1], top.onward[0]);
            hole = top.onward.data();
        }
        *hole = a != nullptr ? a : b;
        return root;
    }

    Vertex& start_;
    Vertex* at_ = &start_;
    Vertex* waiting_ = nullptr;
    std::size_t list_ = 0;
    decltype((std::declval<Vertex&>().*edges)[0].begin()) next_;
    Range range_;
    std::uint64_t mark_;
};

/// Puts `used` before `user` in the order. Returns false if it depends on `user`, or `most_steps` do not tell.
bool put_in_order(Vertex& used, Vertex& user, std::size_t most_steps) noexcept {
    if (&used == &user) return false;
    Graph& graph = *used.graph;
    const bool trusted = graph.disorderly_edges == 0;
    if (trusted && used.label < user.label) return true;
    constexpr std::uint64_t highest = ~std::uint64_t{0};
    Front<&Vertex::needs, &Edge::used, std::greater<>> down(used, {trusted ? user.label : 0, highest});
    Front<&Vertex::users, &Edge::user, std::less<>> up(user, {0, trusted ? used.label : highest});
    for (std::size_t steps = 0;; ++steps) {
        const bool down_has_ended = !down.find_edge();
        if (down_has_ended || !up.find_edge()) {
            if (used.label < user.label) return true;
            List<Ordered> moved = down_has_ended ? down.extract({user.label, highest}) : up.extract({0, used.label});
            down_has_ended ? graph.order.put_before(user, moved) : graph.order.put_after(used, moved);
            return true;
        }
        if (Vertex& middle = down.at(); trusted && middle.label < up.at().label) {
            // One side or the other has visited every vertex of a path, so they would have met on it.
            List<Ordered> moved = down.extract({middle.label + 1, highest});
            List<Ordered> users = up.extract({0, middle.label});
            moved.splice(moved.end(), users);
            graph.order.put_after(middle, moved);
            return true;
        }
        if (steps == most_steps || (steps % 2 == 0 ? down.follow(up.mark()) : up.follow(down.mark()))) return false;
    }
}

}  // namespace

void link_objects(PoolEntry& user, PoolEntry& used, bool spawns, Maker maker) {
    Vertex& from = vertex_of(user, true);
    Vertex& to = vertex_of(used, false);
    used.pool().prepare_to_pin(used);
    auto& edge = take_record<Edge>();
    edge.user = &from;
    edge.used = &to;
    edge.spawns = spawns;
    if (from.label < to.label) put_in_order(to, from, steps_for_a_link);
    check_order(edge);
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
    Needs& copies = vertex_of(to, true).needs[by_layer];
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
    Vertex& vertex = vertex_of(user, true);
    Needs& needs = vertex.needs[by_layer];
    const SlotRef object = PoolCore::ref(user);
    Needs aside;
    put_aside(needs, needs.begin(), aside);
    const Finally drop_losers([&] { drop_all(aside); });
    Finally undo([&] {
        if (object.alive() == nullptr) return;
        needs.swap(aside);
        for (Edge& edge : needs) {
            edge.user = &vertex;
            check_order(edge);
        }
        for (Edge& edge : aside) edge.user = nullptr;
    });
    make_new();
    undo.dismiss();
}

void cut_users(Vertex& vertex) noexcept {
    vertex.entry = nullptr;
    unlink<Ordered>(vertex);
    for (auto& users : vertex.users) {
        while (!users.empty()) erase(users.back());
    }
}

void drop_needs(Vertex& vertex, BudgetMeter* budget) noexcept {
    std::size_t dropped = 0;
    for (const Maker maker : {by_game, by_layer}) {
        while (!vertex.needs[maker].empty()) {
            if (budget != nullptr && ++dropped > few_needs) {
                if (budget->exhausted()) return vertex.graph->unfinished.push_front(vertex);
                budget->step();
            }
            drop(vertex.needs[maker].back());
        }
    }
    give_back_record(vertex);
}

bool reaches(PoolEntry& from, PoolEntry& to, std::size_t most_steps) noexcept {
    if (find_vertex(from) == nullptr || find_vertex(to) == nullptr) return &from == &to;
    return !put_in_order(*find_vertex(from), *find_vertex(to), most_steps);
}

}  // namespace ebb::detail
