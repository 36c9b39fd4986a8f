#include "retention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ebb::detail {
namespace {

constexpr std::size_t most_chains = 64;
constexpr std::size_t longest_chain = 32;

/// Who holds one object. Objects store only what they need, so this comes from a scan.
struct Holders {
    std::vector<PoolEntry*> users;
    std::size_t spawns = 0;
    std::size_t edges = 0;
};
using HolderMap = std::unordered_map<const PoolEntry*, Holders>;

std::vector<PoolEntry*> all_objects(const PoolSet& set) {
    std::vector<PoolEntry*> result;
    for (const PoolSet::Pool& pool : set.by_creation()) {
        for (const SlotRef& object : pool->objects()) result.push_back(object.alive());
    }
    return result;
}

HolderMap find_holders(const std::vector<PoolEntry*>& objects) {
    HolderMap holders;
    for (PoolEntry* const user : objects) {
        if (const PoolEntry* const held = ObjectAccess::held(ObjectAccess::object(*user))) {
            holders[held].users.push_back(user);
            ++holders[held].spawns;
        }
        if (user->links == nullptr) continue;
        for (const ObjectLinks::Edge& edge : user->links->needs) {
            if (const PoolEntry* const used = edge.target.alive()) {
                holders[used].users.push_back(user);
                ++holders[used].edges;
                holders[used].spawns += edge.spawns ? 1 : 0;
            }
        }
    }
    return holders;
}

bool is_instance(const PoolEntry& entry) { return !entry.pool->labels.group.empty(); }

/// What keeps an object other than its users.
std::vector<std::string> own_reasons(PoolEntry& entry, const Holders& holders) {
    std::vector<std::string> reasons;
    const ObjectBase& object = ObjectAccess::object(entry);
    if (const std::size_t handles = entry.spawn_count - holders.spawns; handles != 0) {
        reasons.push_back(is_instance(entry) ? "its entity" : count_of(handles, "handle"));
    }
    if (const std::size_t pins = object.dependents() - holders.edges; pins != 0) {
        reasons.push_back(count_of(pins, "load") + " in flight");
    }
    if (object.locked()) reasons.emplace_back("a lock");
    if (!object.can_release()) reasons.emplace_back("its veto");
    if (reasons.empty() && holders.users.empty()) reasons.emplace_back("nothing: it is idle, and its pool keeps it");
    return reasons;
}

/// Instances are many and alike, so they are counted by group.
class InstanceTally {
public:
    void add(const PoolEntry& instance) {
        Count& count = counts_[{instance.pool->labels.group, instance.spawn_count == 0}];
        ++count.all;
        count.locked += instance.has(PoolEntry::locked) ? 1 : 0;
    }

    void describe(std::vector<std::string>& lines) const {
        for (const auto& [key, count] : counts_) {
            lines.push_back(fmt::format("{} in \"{}\"{}",
                                        count_of(count.all, key.second ? "idle instance" : "active instance"),
                                        key.first, count.locked != 0 ? fmt::format(" ({} locked)", count.locked) : ""));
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

std::string dot_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '\n') {
            quoted += "\\n";
        } else if (c == '&') {
            quoted += "&amp;";
        } else {
            if (c == '"' || c == '\\') quoted += '\\';
            quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
        }
    }
    return quoted + '"';
}

}  // namespace

std::string count_of(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe(const PoolEntry& entry) {
    const PoolLabels& labels = entry.pool->labels;
    const std::string_view name = entry.bucket->name.view();
    if (is_instance(entry)) {
        return fmt::format("instance{}{} in \"{}\"", labels.asset.empty() ? "" : " of ", labels.asset, labels.group);
    }
    if (labels.noun != PoolLabels().noun) return fmt::format("{} {}", labels.noun, name);
    return fmt::format("object \"{}\" in \"{}\"", name, entry.pool->name().view());
}

std::vector<std::string> why_alive(const PoolSet& set, PoolEntry& object) {
    HolderMap holders = find_holders(all_objects(set));
    // Paths can be exponentially many, so each holder is reached once, by a shortest one.
    std::vector<Step> steps{{&object, unlimited}};
    std::unordered_map<const PoolEntry*, bool> seen{{&object, true}};
    std::vector<std::string> chains;
    std::size_t total = 0;
    for (std::size_t at = 0; at < steps.size(); ++at) {
        const Holders& held = holders[steps[at].entry];
        std::vector<std::string> ends = own_reasons(*steps[at].entry, held);
        InstanceTally instances;
        for (PoolEntry* const user : held.users) {
            if (is_instance(*user) && !user->has(PoolEntry::depended_on)) {
                instances.add(*user);
            } else if (seen.emplace(user, true).second) {
                steps.push_back({user, at});
            }
        }
        instances.describe(ends);
        for (const std::string& end : ends) {
            if (++total <= most_chains) chains.push_back(path_to(steps, at) + end);
        }
    }
    if (total > most_chains) chains.push_back(fmt::format("and {} more", total - most_chains));
    return chains;
}

std::string retention_graph(const PoolSet& set) {
    const std::vector<PoolEntry*> objects = all_objects(set);
    HolderMap holders = find_holders(objects);
    std::unordered_map<const PoolEntry*, std::size_t> numbers;
    std::string dot = "digraph retention {\n  rankdir=LR;\n  node [shape=box];\n";
    for (PoolEntry* const entry : objects) {
        std::string label = describe(*entry);
        for (const std::string& reason : own_reasons(*entry, holders[entry])) label += "\nkept by " + reason;
        const std::size_t number = numbers.emplace(entry, numbers.size()).first->second;
        dot += fmt::format("  n{} [label={}];\n", number, dot_string(label));
    }
    for (const PoolEntry* const used : objects) {
        for (const PoolEntry* const user : holders[used].users) {
            dot += fmt::format("  n{} -> n{};\n", numbers[user], numbers[used]);
        }
    }
    return dot + "}\n";
}

}  // namespace ebb::detail
