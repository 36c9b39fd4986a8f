#pragma once

#include <string>

/// The subcommands that read a snapshot. Each returns the exit status.
namespace ebb::command {

struct SnapshotArguments {
    std::string snapshot;
    std::string output;
    std::string earlier;
    bool csv = false;
};

int run_tune(const SnapshotArguments& arguments);
int run_report(const SnapshotArguments& arguments);

}  // namespace ebb::command
