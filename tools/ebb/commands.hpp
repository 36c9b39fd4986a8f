#pragma once

#include <string>

/// The subcommands. Each returns the exit status. Only main.cpp includes CLI11, which is slow to compile.
namespace ebb::command {

struct Arguments {
    std::string folder;
    std::string output;
    bool allow_missing = false;
    bool dot = false;
};

int run_pack(const Arguments& arguments);
int run_deps(const Arguments& arguments);
int run_verify(const Arguments& arguments);

}  // namespace ebb::command
