#pragma once

#include <ebb/pack.hpp>

namespace ebb::command {

inline constexpr int exit_success = 0;
inline constexpr int exit_bad_content = 1;
inline constexpr int exit_bad_usage = 2;

/// Prints each line of the message on stderr, after "`label`: ". Returns how many there were.
std::size_t print_lines(std::string_view label, std::string_view message);

/// Shows how far the work is, on one line of stderr, if that is a terminal.
void show_progress(std::string_view activity, std::uint64_t done, std::uint64_t total);
void clear_progress();

/// Options that show progress.
PackOptions pack_options(bool allow_missing);

/// "1 asset", "2 assets".
std::string count_of(std::size_t count, std::string_view thing);

}  // namespace ebb::command
