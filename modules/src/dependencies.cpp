#include "pool_set.hpp"

namespace ebb::detail {

ObjectLinks& links_of(PoolEntry& entry) {
    if (entry.links == nullptr) {
        ObjectLinks& links = entry.pool().set().links.take();
        links.entry = &entry;
        links.bytes = 0;
        links.dependents = 0;
        entry.links = &links;
    }
    return *entry.links;
}

void link_objects(PoolEntry& user, PoolEntry& used, bool spawns) {
    links_of(user).needs.push_back({used.ref(), spawns});
    used.pool().pin(used);
}

void drop_edge(const ObjectLinks::Edge& edge) {
    PoolEntry* const used = edge.target.alive();
    if (used == nullptr) return;
    used->pool().unpin(*used);
    if (edge.spawns) PoolCore::unspawn(*used);
}

bool reaches(PoolEntry& from, PoolEntry& to) {
    if (&from == &to) return true;
    if (!to.has(PoolEntry::depended_on) || from.links == nullptr) return false;
    const std::uint64_t search = ++from.pool().set().searches;
    std::vector<const ObjectLinks*> open{from.links};
    while (!open.empty()) {
        const ObjectLinks& links = *open.back();
        open.pop_back();
        for (const ObjectLinks::Edge& edge : links.needs) {
            const PoolEntry* const next = edge.target.alive();
            if (next == &to) return true;
            if (next != nullptr && std::exchange(next->links->visit, search) != search) open.push_back(next->links);
        }
    }
    return false;
}

}  // namespace ebb::detail
