#include "pool/dependencies.hpp"

#include "pool/pool_set.hpp"

namespace ebb::detail {

void link_objects(PoolEntry& user, PoolEntry& used, bool spawns, bool own) {
    links_of(used);
    links_of(user).needs.push_back({PoolCore::ref(used), spawns, own});
    used.pool().pin(used);
}

void drop_edge(const ObjectLinks::Edge& edge) {
    PoolEntry* const used = edge.target.alive();
    if (used == nullptr) return;
    used->pool().unpin(*used);
    if (edge.spawns) PoolCore::unspawn(*edge.target.slot);
}

bool reaches(PoolEntry& from, PoolEntry& to) {
    if (&from == &to) return true;
    if (!to.has(PoolEntry::depended_on) || !from.has(PoolEntry::linked)) return false;
    const std::uint64_t search = ++from.pool().set().searches;
    std::vector<const ObjectLinks*> open{find_links(from)};
    while (!open.empty()) {
        const ObjectLinks& links = *open.back();
        open.pop_back();
        for (const ObjectLinks::Edge& edge : links.needs) {
            const PoolEntry* const next = edge.target.alive();
            if (next == &to) return true;
            if (next == nullptr) continue;
            if (std::exchange(find_links(*next)->visit, search) != search) open.push_back(find_links(*next));
        }
    }
    return false;
}

}  // namespace ebb::detail
