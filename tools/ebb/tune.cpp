#include "console.hpp"
#include "snapshot_commands.hpp"

#include <ebb/advice.hpp>
#include <ebb/detail/report_text.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/profile_file.hpp>

#include <fmt/core.h>

namespace ebb::command {
namespace {

Result<> tune(const SnapshotArguments& arguments) {
    const Result<Snapshot> snapshot = load_snapshot(arguments.snapshot);
    if (!snapshot) return snapshot.error();
    const std::string name = detail::as_one_line(arguments.snapshot);
    const Result<std::vector<PoolAdvice>> advice = advise(*snapshot);
    if (!advice) return advice.error().within(name);
    if (advice->empty()) {
        return Error(ErrorCode::not_found,
                     name + ": it has no entity pools to tune; take it with take_snapshot(host), before shutdown");
    }
    const std::string toml = to_toml(*advice);
    // Settings and names pass through from the snapshot, which may have been edited.
    if (const Result<PoolConfig> loads = parse_pool_config(toml, "the advice"); !loads) {
        return loads.error().within(name + ": its settings make no valid profile file");
    }
    if (arguments.output.empty()) {
        std::fputs(toml.c_str(), stdout);
        return {};
    }
    if (Result<> written = detail::replace_file(arguments.output, toml); !written) return written;
    fmt::print("{}: {} for {}\n", arguments.output, count_of(advice->size(), "rule"),
               count_of(snapshot->entities.size(), "pool"));
    return {};
}

}  // namespace

int run_tune(const SnapshotArguments& arguments) {
    if (std::error_code ignored; std::filesystem::equivalent(arguments.snapshot, arguments.output, ignored)) {
        print_lines("error", arguments.output + ": this is the snapshot; give the output another name");
        return exit_bad_usage;
    }
    const Result<> tuned = tune(arguments);
    if (!tuned) print_lines("error", tuned.error().message());
    return tuned ? exit_success : exit_bad_content;
}

}  // namespace ebb::command
