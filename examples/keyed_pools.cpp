// Pools of plain values, by name or by type. They need no host and no base class.

#include <ebb/keyed_pools.hpp>

#include <cstdio>
#include <string>
#include <vector>

int main() {
    using Path = std::vector<int>;
    ebb::KeyedPools pools;

    // By type. A miss is empty, and a push creates the pool.
    Path path = pools.get<Path>().value_or(Path());
    path.assign(1000, 0);
    path.clear();
    pools.push(std::move(path));
    std::printf("the next path %s its memory\n", pools.get<Path>()->capacity() >= 1000 ? "keeps" : "has lost");

    // By name: at most three idle, two of them made now.
    int made = 0;
    pools.init<std::string>("labels", 3, 2, [&] { return "label " + std::to_string(++made); }).value();
    for (const std::string label : {"third", "fourth"}) {
        std::printf("%s: %s\n", label.c_str(), pools.push("labels", label) ? "kept" : "destroyed");
    }
    std::printf("first out: %s\n", pools.get<std::string>("labels")->c_str());

    pools.clear_all();
    std::printf("%d left\n", static_cast<int>(pools.size("labels")));
}
