// ebb_fuzz --target=NAME [libFuzzer's options] [corpus folders or files]
// Without libFuzzer, it replays each file given, and every prefix of it.

#include "fuzz.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

namespace ebb::fuzz {
namespace {

using Run = void (*)(std::string_view);

std::map<std::string, Run>& targets() {
    static std::map<std::string, Run> all;
    return all;
}

Run choose(int argc, char** argv) {
    for (const auto& [name, run] : targets()) {
        if (argc > 1 && argv[1] == "--target=" + name) return run;
    }
    std::fputs("The first argument is one of:\n", stderr);
    for (const auto& [name, run] : targets()) std::fprintf(stderr, "  --target=%s\n", name.c_str());
    std::exit(2);
}

Run chosen = nullptr;

}  // namespace

Target::Target(std::string_view name, Run run) { targets().emplace(name, run); }

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "does not hold: %s\n", what);
    std::abort();
}

}  // namespace ebb::fuzz

#ifdef EBB_LIBFUZZER

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    ebb::fuzz::chosen = ebb::fuzz::choose(*argc, *argv);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    ebb::fuzz::chosen({reinterpret_cast<const char*>(data), size});
    return 0;
}

#else

int main(int argc, char** argv) {
    using namespace ebb::fuzz;
    chosen = choose(argc, argv);
    require(argc > 2, "there is an input to replay");
    for (int i = 2; i < argc; ++i) {
        std::ifstream file(argv[i], std::ios::binary);
        require(file.is_open(), "the input can be opened");
        const std::string input(std::istreambuf_iterator<char>(file), {});
        for (std::size_t size = 0; size <= input.size(); ++size) {
            // A copy of the exact size lets AddressSanitizer see a read past the end.
            const std::vector<char> prefix(input.data(), input.data() + size);
            chosen({prefix.data(), prefix.size()});
        }
    }
    return 0;
}

#endif
