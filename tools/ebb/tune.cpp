#include "console.hpp"
#include "snapshot_commands.hpp"

#include <ebb/advice.hpp>
#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/profile_file.hpp>

#include <fmt/core.h>
#include <boost/crc.hpp>

namespace ebb::command {
namespace {

constexpr std::uint64_t profile_size_limit = std::uint64_t{16} << 20;

/// The text, under a line by which a later run knows that nobody has edited it.
std::string sealed(std::string_view toml) {
    boost::crc_32_type crc;
    crc.process_bytes(toml.data(), toml.size());
    return fmt::format("# `ebb tune -o` replaces this file only while it is unedited. Checksum: {:08x}\n{}",
                       crc.checksum(), toml);
}

bool is_unedited(std::string text) {
    // Version control may have changed the line ends.
    std::erase(text, '\r');
    return text.empty() || text == sealed(std::string_view(text).substr(text.find('\n') + 1));
}

/// Fails with `already_exists` if writing there would lose what somebody wrote.
Result<> check_output(const std::filesystem::path& path) {
    const Result<detail::FileStamp> stamp = detail::stamp_of(path);
    if (!stamp) return stamp.error().within(detail::shown(path));
    if (stamp->kind != detail::FileStamp::Kind::file) return {};
    if (stamp->size <= profile_size_limit) {
        const Result<detail::FileContent> file = detail::read_file(path, profile_size_limit);
        if (!file) return file.error().within(detail::shown(path));
        if (is_unedited(std::string(file->text()))) return {};
    }
    return Error(ErrorCode::already_exists,
                 "this file has work that `ebb tune` did not write, so it is left alone; name a new file")
        .within(detail::shown(path));
}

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
    const std::string toml = sealed(to_toml(*advice));
    // Settings and names pass through from the snapshot, which may have been edited.
    if (const Result<PoolConfig> loads = parse_pool_config(toml, "the advice"); !loads) {
        return loads.error().within(name + ": its settings make no valid profile file");
    }
    if (arguments.output.empty()) {
        std::fputs(toml.c_str(), stdout);
        return {};
    }
    if (Result<> fit = check_output(arguments.output); !fit) return fit;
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
    if (tuned) return exit_success;
    print_lines("error", tuned.error().message());
    return tuned.error().code() == ErrorCode::already_exists ? exit_bad_usage : exit_bad_content;
}

}  // namespace ebb::command
