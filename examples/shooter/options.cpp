#include "options.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>

namespace shooter {

const char* const usage = R"(Usage: ebb_shooter [OPTIONS]
Arrows or WASD fly, Space fires, Tab switches the autopilot, F1 opens the inspector, P pauses, Esc quits.

  --content DIR          a loose folder or a pack, instead of the game's own folder
  --profiles FILE        a TOML file, instead of the content's profiles.toml
  --headless             play by itself, without a window; the default when there is no display
  --frames N             stop after N frames (headless: 20000)
  --seed S               the seed of the waves (1)
  --workers N            threads that load, up to 64 (headless: 0, which makes runs reproducible)
  --snapshot FILE        save a snapshot of the last frame: .csv, .txt, or else JSON
  --screenshot FILE.png  save a picture of the last frame
  --inspector            start with the inspector open
  --frame-times          print the median, 99.9th percentile and worst frame
  --no-pooling           destroy instances when they hide; no profiles, warm-up or budgets
)";

ebb::Result<Options> parse_options(std::span<char* const> arguments) {
    Options options{.content = EBB_DEFAULT_CONTENT};
    const std::map<std::string_view, bool*> flags = {{"--headless", &options.headless},
                                                     {"--inspector", &options.inspector},
                                                     {"--frame-times", &options.frame_times},
                                                     {"--no-pooling", &options.no_pooling},
                                                     {"--help", &options.help},
                                                     {"-h", &options.help}};
    const std::map<std::string_view, std::string*> paths = {{"--content", &options.content},
                                                            {"--profiles", &options.profiles},
                                                            {"--snapshot", &options.snapshot},
                                                            {"--screenshot", &options.screenshot}};
    const std::map<std::string_view, std::optional<std::uint32_t>*> numbers = {
        {"--frames", &options.frames}, {"--seed", &options.seed}, {"--workers", &options.workers}};
    const auto bad = [](const std::string& why) { return ebb::Error(ebb::ErrorCode::invalid_argument, why); };

    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const std::string_view name = arguments[i];
        if (flags.contains(name)) {
            *flags.at(name) = true;
            continue;
        }
        if (!paths.contains(name) && !numbers.contains(name)) return bad(fmt::format("unknown option \"{}\"", name));
        const std::string_view value = ++i < arguments.size() ? arguments[i] : "";
        if (value.empty() || value.starts_with("--")) return bad(fmt::format("{} needs a value", name));
        if (paths.contains(name)) {
            *paths.at(name) = value;
            continue;
        }
        const auto [end, error] =
            std::from_chars(value.data(), value.data() + value.size(), numbers.at(name)->emplace());
        if (error != std::errc() || end != value.data() + value.size()) {
            return bad(fmt::format("{} takes a whole number from 0 to {}, not \"{}\"", name, UINT32_MAX, value));
        }
    }
    if (options.workers > 64U) return bad("--workers takes at most 64");
    if (options.no_pooling && !options.profiles.empty()) return bad("--no-pooling and --profiles exclude each other");
    return options;
}

}  // namespace shooter
