#pragma once

#include <ebb/result.hpp>

#include <optional>
#include <span>
#include <string>

namespace shooter {

/// The command line; `usage` explains it.
struct Options {
    std::string content;
    std::string profiles;
    std::string snapshot;
    std::string screenshot;
    std::optional<std::uint32_t> frames;
    std::optional<std::uint32_t> seed;
    std::optional<std::uint32_t> workers;
    bool headless = false;
    bool inspector = false;
    bool frame_times = false;
    bool no_pooling = false;
    bool help = false;
};

extern const char* const usage;

ebb::Result<Options> parse_options(std::span<char* const> arguments);

}  // namespace shooter
