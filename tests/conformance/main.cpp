#include <charconv>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <sstream>

#include "replayer.hpp"

namespace replay {

void reject(const Words& line, std::string_view why) {
    std::cout.flush();
    std::cerr << "ebb_replay: " << joined(line) << ": " << why << '\n';
    std::_Exit(1);
}

const std::string& word(const Words& line, std::size_t index) {
    if (index >= line.size()) reject(line, "too few arguments");
    return line[index];
}

long long number(const Words& line, std::size_t index) {
    const std::string& text = word(line, index);
    long long value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) reject(line, text + " is not a whole number");
    return value;
}

std::string joined(const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text.append(text.empty() ? "" : ",").append(item);
    return text;
}

}  // namespace replay

int main(int argc, char** argv) {
    const std::string_view kind = argc == 2 ? argv[1] : "";
    if (kind != "pools" && kind != "chain") {
        std::cerr << "usage: ebb_replay pools|chain < operations\n";
        return 2;
    }
    const auto make = kind == "pools" ? replay::make_pools_replayer : replay::make_chain_replayer;
    const auto replayer = make(false);
    const auto plain_replayer = make(true);
    for (std::string text; std::getline(std::cin, text);) {
        std::istringstream stream(text.substr(0, text.find(" => ")));
        const replay::Words line{std::istream_iterator<std::string>(stream), {}};
        if (line.empty() || line.front().starts_with('#')) continue;
        const ebb::Result<std::string> observation = replayer->run(line);
        if (!observation) replay::reject(line, observation.error().message());
        const ebb::Result<std::string> plain = plain_replayer->run(line);
        if (!plain) replay::reject(line, plain.error().message());
        if (*plain != *observation) replay::reject(line, "with hooks: " + *observation + "; without: " + *plain);
        std::cout << *observation << '\n';
    }
}
