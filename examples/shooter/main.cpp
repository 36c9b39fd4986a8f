#include "app.hpp"

#include <fmt/core.h>

namespace shooter {
namespace {

ebb::Result<> run(Options options) {
    if (!options.headless && !Window::has_display()) {
        fmt::print(stderr, "There is no display, so the game plays itself.\n");
        options.headless = true;
    }
    if (options.headless && options.screenshot.empty()) return App(options, nullptr).run();
    const ebb::Result<std::unique_ptr<Window>> window = Window::open(!options.headless);
    if (!window) return window.error();
    return App(options, window->get()).run();
}

}  // namespace
}  // namespace shooter

int main(int argc, char** argv) {
    const ebb::Result<shooter::Options> options = shooter::parse_options({argv + 1, argv + argc});
    if (!options) {
        fmt::print(stderr, "error: {}; see --help\n", options.error().message());
        return 2;
    }
    if (options->help) {
        fmt::print("{}", shooter::usage);
        return 0;
    }
    const ebb::Result<> played = shooter::run(*options);
    if (!played) fmt::print(stderr, "error: {}\n", played.error().message());
    return played ? 0 : 1;
}
