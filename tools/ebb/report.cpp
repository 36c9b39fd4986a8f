#include "console.hpp"
#include "snapshot_commands.hpp"

#include <ebb/host_snapshot.hpp>

#include <cstdio>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace ebb::command {
namespace {

Result<std::string> report_of(const SnapshotArguments& arguments) {
    const Result<Snapshot> snapshot = load_snapshot(arguments.snapshot);
    if (!snapshot) return snapshot.error();
    if (arguments.earlier.empty()) return arguments.csv ? to_csv(*snapshot) : to_text(*snapshot);
    const Result<Snapshot> earlier = load_snapshot(arguments.earlier);
    if (!earlier) return earlier.error();
    const SnapshotDiff changes = diff(*earlier, *snapshot);
    return arguments.csv ? to_csv(changes) : to_text(changes);
}

}  // namespace

int run_report(const SnapshotArguments& arguments) {
    const Result<std::string> text = report_of(arguments);
    if (!text) {
        print_lines("error", text.error().message());
        return exit_bad_content;
    }
#ifdef _WIN32
    // CSV has its own line ends.
    if (arguments.csv) _setmode(_fileno(stdout), _O_BINARY);
#endif
    std::fputs(text->c_str(), stdout);
    return exit_success;
}

}  // namespace ebb::command
