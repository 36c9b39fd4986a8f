#include "console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace ebb::command {
namespace {

std::string progress_line;

}  // namespace

std::size_t print_lines(std::string_view label, std::string_view message) {
    clear_progress();
    std::size_t count = 0;
    for (; !message.empty(); ++count) {
        const std::string_view line = message.substr(0, message.find('\n'));
        std::fputs(fmt::format("{}: {}\n", label, line).c_str(), stderr);
        message.remove_prefix(std::min(line.size() + 1, message.size()));
    }
    return count;
}

void show_progress(std::string_view activity, std::uint64_t done, std::uint64_t total) {
    static const bool on_terminal = isatty(fileno(stderr)) != 0;
    if (!on_terminal || total == 0) return;
    std::string line = fmt::format("\r{:<9}{:3}%", activity, done * 100 / total);
    if (line == progress_line) return;
    progress_line = std::move(line);
    std::fputs(progress_line.c_str(), stderr);
}

void clear_progress() {
    if (progress_line.empty()) return;
    std::fputs(fmt::format("\r{:{}}\r", "", progress_line.size()).c_str(), stderr);
    progress_line.clear();
}

PackOptions pack_options(bool allow_missing) {
    PackOptions options;
    options.content.allow_missing = allow_missing;
    options.on_progress = [](const PackProgress& progress) {
        show_progress(progress.stage == PackProgress::Stage::scanning ? "scanning" : "writing", progress.done,
                      progress.total);
    };
    return options;
}

std::string count_of(std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace ebb::command
