#include "report/retention.hpp"

#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "pool/dependencies.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t most_chains = 64;
constexpr std::size_t longest_chain = 32;

bool is_instance(const PoolEntry& entry) { return !entry.pool().labels().group.empty(); }

/// Who holds one object.
struct Holders {
    /// In the order of their pools' creation, and of their slots.
    std::vector<PoolEntry*> users;
    std::size_t spawns = 0;
    std::size_t edges = 0;
};

/// Edges know their users. The spawn that an instance keeps by itself does not, so instances are scanned on first need.
class HolderFinder {
public:
    explicit HolderFinder(const PoolSet& set) noexcept : set_(set) {}

    Holders of(const PoolEntry& entry) {
        Holders holders;
        if (const Vertex* const vertex = find_vertex(entry)) {
            for (const auto& users : vertex->users) {
                for (const Edge& edge : users) {
                    if (object_at(edge.user) == nullptr) continue;
                    holders.users.push_back(edge.user->entry);
                    ++holders.edges;
                    holders.spawns += edge.spawns ? 1 : 0;
                }
            }
        }
        if (entry.spawn_count > holders.spawns && entry.pool().labels().reserved() && !is_instance(entry)) {
            const std::vector<PoolEntry*>& instances = instances_holding(entry);
            holders.users.insert(holders.users.end(), instances.begin(), instances.end());
            holders.spawns += instances.size();
        }
        std::ranges::sort(holders.users, {}, [](const PoolEntry* user) {
            return std::pair(PoolSet::rank_of(user->pool()).second, user->slot);
        });
        return holders;
    }

private:
    const std::vector<PoolEntry*>& instances_holding(const PoolEntry& entry) {
        if (!std::exchange(scanned_, true)) {
            for (const PoolSet::Pool& pool : set_.by_priority()) {
                if (pool->labels().group.empty()) continue;
                pool->for_each([this](PoolEntry& instance) {
                    const ObjectId held = ObjectAccess::held(ObjectAccess::object(instance));
                    if (held) instances_[ObjectAccess::ref(held).alive()].push_back(&instance);
                });
            }
        }
        return instances_[&entry];
    }

    const PoolSet& set_;
    std::unordered_map<const PoolEntry*, std::vector<PoolEntry*>> instances_;
    bool scanned_ = false;
};

std::vector<SlotRef> all_objects(const PoolSet& set) {
    std::vector<SlotRef> result;
    for (const PoolSet::Pool& pool : set.by_creation())
        pool->for_each([&](const PoolEntry& entry) { result.push_back(PoolCore::ref(entry)); });
    return result;
}

using Vetoes = std::unordered_set<const PoolEntry*>;

/// A veto may call back into any pool, so all are asked before a report keeps a pointer to anything.
Vetoes ask_vetoes(const std::vector<SlotRef>& objects) {
    std::vector<SlotRef> vetoing;
    for (const SlotRef& object : objects) {
        PoolEntry* const entry = object.alive();
        if (entry == nullptr) continue;
        bool agrees = true;
        PoolCore::call_on(*entry, [&] { agrees = ObjectAccess::object(*entry).can_release(); });
        if (!agrees) vetoing.push_back(object);
    }
    Vetoes vetoes;
    for (const SlotRef& object : vetoing) vetoes.insert(object.alive());
    return vetoes;
}

/// What keeps an object other than its users.
std::vector<std::string> own_reasons(PoolEntry& entry, const Holders& holders, const Vetoes& vetoes) {
    std::vector<std::string> reasons;
    const ObjectBase& object = ObjectAccess::object(entry);
    if (const auto& holding_scopes = entry.pool().labels().holding_scopes) {
        for (const Name scope : holding_scopes(object)) {
            reasons.push_back(scope.empty() ? "a scope" : fmt::format("scope \"{}\"", as_one_line(scope.view())));
        }
    }
    if (const std::size_t handles = entry.spawn_count - holders.spawns - reasons.size(); handles != 0) {
        reasons.push_back(is_instance(entry) ? "its entity" : count_of(handles, "handle"));
    }
    if (const std::size_t pins = object.dependents() - holders.edges; pins != 0) {
        reasons.push_back(count_of(pins, "load") + " in flight");
    }
    if (object.locked()) reasons.emplace_back("a lock");
    if (vetoes.contains(&entry)) reasons.emplace_back("its veto");
    if (reasons.empty() && holders.users.empty()) reasons.emplace_back("nothing: it is idle, and its pool keeps it");
    return reasons;
}

/// Instances are many and alike, so they are counted by group.
class InstanceTally {
public:
    void add(const PoolEntry& instance) {
        Count& count = counts_[{instance.pool().labels().group.string(), instance.spawn_count == 0}];
        ++count.all;
        count.locked += instance.has(PoolEntry::locked) ? 1 : 0;
    }

    void describe(std::vector<std::string>& lines) const {
        for (const auto& [key, count] : counts_) {
            lines.push_back(fmt::format(
                "{} in \"{}\"{}", count_of(count.all, key.second ? "idle instance" : "active instance"),
                as_one_line(key.first), count.locked != 0 ? fmt::format(" ({} locked)", count.locked) : ""));
        }
    }

private:
    struct Count {
        std::size_t all = 0;
        std::size_t locked = 0;
    };
    std::map<std::pair<std::string, bool>, Count> counts_;
};

struct Step {
    PoolEntry* entry;
    std::size_t parent;
};

std::string path_to(const std::vector<Step>& steps, std::size_t last) {
    std::vector<const PoolEntry*> path;
    for (std::size_t at = last; at != unlimited; at = steps[at].parent) path.push_back(steps[at].entry);
    std::ranges::reverse(path);
    std::string text;
    for (std::size_t i = 0; i < path.size(); ++i) {
        if (i == longest_chain / 2 && path.size() > longest_chain) {
            text += fmt::format("({} more) <- ", path.size() - longest_chain);
            i = path.size() - longest_chain / 2;
        }
        text += describe(*path[i]) + " <- ";
    }
    return text;
}

/// Calls `visit(steps, at, holders, instances)` for an object and for all that keep it. Paths can be exponentially
/// many, so each is reached once, by a shortest one.
template <class Visit>
void walk_holders(const PoolSet& set, PoolEntry& object, Visit visit) {
    HolderFinder finder(set);
    std::vector<Step> steps{{&object, unlimited}};
    std::unordered_set<const PoolEntry*> seen{&object};
    // Edges that only mirror others say less, so they are followed last.
    std::vector<Step> put_off;
    for (std::size_t at = 0; at < steps.size(); ++at) {
        const Holders held = finder.of(*steps[at].entry);
        InstanceTally instances;
        for (PoolEntry* const user : held.users) {
            if (is_instance(*user) && !user->has(PoolEntry::depended_on)) {
                instances.add(*user);
            } else if (user->pool().labels().mirrors_edges) {
                put_off.push_back({user, at});
            } else if (seen.insert(user).second) {
                steps.push_back({user, at});
            }
        }
        visit(steps, at, held, instances);
        if (at + 1 != steps.size()) continue;
        for (const Step& step : std::exchange(put_off, {})) {
            if (seen.insert(step.entry).second) steps.push_back(step);
        }
    }
}

std::string dot_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '\n') {
            quoted += "\\n";
        } else if (c == '&') {
            quoted += "&amp;";
        } else {
            if (c == '"' || c == '\\') quoted += '\\';
            quoted += c;
        }
    }
    return quoted + '"';
}

}  // namespace

std::string count_of(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe(const PoolEntry& entry) {
    const PoolLabels& labels = entry.pool().labels();
    const std::string name = as_one_line(entry.home->name.view());
    if (is_instance(entry)) {
        return fmt::format("instance{}{} in \"{}\"", labels.asset.empty() ? "" : " of ",
                           as_one_line(labels.asset.view()), as_one_line(labels.group.view()));
    }
    if (labels.reserved()) return fmt::format("{} {}", labels.noun, name);
    return fmt::format("object \"{}\" in \"{}\"", name, as_one_line(entry.pool().name().view()));
}

std::vector<std::string> why_alive(const PoolSet& set, PoolEntry& object) {
    const ObjectId id = ObjectAccess::id(PoolCore::ref(object));
    std::vector<SlotRef> involved;
    walk_holders(set, object,
                 [&](const std::vector<Step>& steps, std::size_t at, const Holders&, const InstanceTally&) {
                     involved.push_back(PoolCore::ref(*steps[at].entry));
                 });
    const Vetoes vetoes = ask_vetoes(involved);
    if (!id) return {};
    std::vector<std::string> chains;
    std::size_t total = 0;
    walk_holders(
        set, object,
        [&](const std::vector<Step>& steps, std::size_t at, const Holders& held, const InstanceTally& instances) {
            std::vector<std::string> ends = own_reasons(*steps[at].entry, held, vetoes);
            instances.describe(ends);
            for (const std::string& end : ends) {
                if (++total <= most_chains) chains.push_back(path_to(steps, at) + end);
            }
        });
    if (total > most_chains) chains.push_back(fmt::format("and {} more", total - most_chains));
    return chains;
}

std::string retention_graph(const PoolSet& set) {
    const Vetoes vetoes = ask_vetoes(all_objects(set));
    const std::vector<SlotRef> objects = all_objects(set);
    std::unordered_map<const PoolEntry*, std::size_t> numbers;
    for (const SlotRef& object : objects) numbers.emplace(object.alive(), numbers.size());
    HolderFinder finder(set);
    std::string nodes;
    std::string edges;
    for (const SlotRef& object : objects) {
        PoolEntry& entry = *object.alive();
        const Holders held = finder.of(entry);
        std::string label = describe(entry);
        for (const std::string& reason : own_reasons(entry, held, vetoes)) label += "\nkept by " + reason;
        nodes += fmt::format("  n{} [label={}];\n", numbers[&entry], dot_string(label));
        for (const PoolEntry* const user : held.users)
            edges += fmt::format("  n{} -> n{};\n", numbers[user], numbers[&entry]);
    }
    return "digraph retention {\n  rankdir=LR;\n  node [shape=box];\n" + nodes + edges + "}\n";
}

}  // namespace ebb::detail
