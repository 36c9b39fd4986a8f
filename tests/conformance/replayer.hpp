#pragma once

#include <ebb/result.hpp>

#include <memory>
#include <string>
#include <vector>

namespace replay {

/// One line of a trace: the operation, then its arguments.
using Words = std::vector<std::string>;

/// Turns operations into calls of Ebb, and reports what Ebb's hooks and queries then say.
class Replayer {
public:
    virtual ~Replayer() = default;
    virtual ebb::Result<std::string> run(const Words& line) = 0;
};

/// Hooks and ids let a replayer see the most, but keep Ebb off its fastest paths. A `plain` one does without them.
std::unique_ptr<Replayer> make_pools_replayer(bool plain);
std::unique_ptr<Replayer> make_chain_replayer(bool plain);

/// An argument as a number. If it is missing or malformed, the program ends with a message.
long long number(const Words& line, std::size_t index);
const std::string& word(const Words& line, std::size_t index);
[[noreturn]] void reject(const Words& line, std::string_view why);

/// What `map` has under a key that the line names.
template <class Map, class Key>
auto& known(Map& map, const Key& key, const Words& line) {
    const auto found = map.find(key);
    if (found == map.end()) reject(line, "it names something unknown");
    return found->second;
}

std::string joined(const std::vector<std::string>& items);

}  // namespace replay
