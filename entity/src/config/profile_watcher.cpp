#include <ebb/detail/files.hpp>
#include <ebb/detail/toml.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/profile_file.hpp>

#include "config/half_written.hpp"

namespace ebb {
namespace {

/// How long a file that may be in the middle of a save must stay as it is, before it counts.
constexpr Duration longest_save = std::chrono::seconds(1);

/// A file's bytes, or why they could not be read.
using Sight = Result<std::string>;

bool are_alike(const Sight& a, const Sight& b) {
    return a && b ? *a == *b : !a && !b && a.error().message() == b.error().message();
}

}  // namespace

struct ProfileWatcher::State {
    /// Returns whether it saw something new. After a failure, or under a recent stamp, the next look reads again.
    bool look() {
        const detail::FileStamp stamp = detail::stamp_of(path).value_or({});
        if (stamp == trusted_stamp) return false;
        const bool recent = stamp.is_recent();
        const Result<detail::FileContent> file = detail::read_file(path, detail::toml_size_limit);
        Sight sight = file ? Sight(std::string(file->text())) : Sight(file.error().within(shown_path));
        trusted_stamp = file && file->stamp == stamp && !recent ? std::optional(stamp) : std::nullopt;
        if (are_alike(sight, seen)) return false;
        seen = std::move(sight);
        return true;
    }

    Result<> apply() {
        Result<PoolConfig> config = seen ? parse_pool_config(*seen, shown_path) : seen.error();
        std::string bytes = seen.value_or({});
        Result<> applied = config ? entities.configure(*std::move(config)) : Result<>(config.error());
        error = applied ? std::nullopt : std::optional(applied.error());
        unapplied_for.reset();
        if (applied) {
            in_force = std::move(bytes);
            ++version;
        }
        return applied;
    }

    EntityManager& entities;
    const detail::HostCore& host;
    /// Absolute, so that the game may change its working directory.
    std::filesystem::path path;
    std::string shown_path;
    bool watching = false;
    Duration interval{};
    Duration waited{};
    std::optional<detail::FileStamp> trusted_stamp;
    Sight seen = std::string();
    /// For how long `seen` has stayed the same. Unset once it has been applied or reported.
    std::optional<Duration> unapplied_for;
    /// The bytes of the latest load that took effect.
    std::optional<std::string> in_force;
    std::uint64_t version = 0;
    std::optional<Error> error;
};

ProfileWatcher::ProfileWatcher(Host& host)
    : state_(new State{host.add<EntityManager>(), *detail::HostCore::of(host)}) {}

ProfileWatcher::~ProfileWatcher() = default;

Result<> ProfileWatcher::watch(const std::filesystem::path& path, Duration interval) {
    State& state = *state_;
    if (Result<> own = state.host.check_thread("watch"); !own) return own;
    std::error_code no_directory;
    state.path = std::filesystem::absolute(path, no_directory);
    if (no_directory) state.path = path;
    state.shown_path = detail::shown(path);
    state.watching = true;
    state.interval = interval;
    state.waited = {};
    state.trusted_stamp.reset();
    state.in_force.reset();
    state.unapplied_for = Duration::zero();
    state.look();
    return state.apply();
}

void ProfileWatcher::stop() {
    if (state_->host.check_thread("stop")) state_->watching = false;
}

std::uint64_t ProfileWatcher::version() const noexcept { return state_->version; }

const std::optional<Error>& ProfileWatcher::error() const noexcept { return state_->error; }

void ProfileWatcher::update(const Tick& tick) {
    State& state = *state_;
    if (!state.watching) return;
    state.waited = after(state.waited, tick.real);
    if (state.waited < state.interval) return;
    const Duration waited = std::exchange(state.waited, {});
    if (state.look()) {
        state.unapplied_for = Duration::zero();
        if (state.seen && *state.seen == state.in_force) {
            state.unapplied_for.reset();
            state.error.reset();
            return;
        }
        if (!state.seen || state.seen->empty()) return;
        if (detail::may_be_half_written(*state.seen, state.in_force.value_or(""))) return;
    } else {
        if (!state.unapplied_for) return;
        state.unapplied_for = after(*state.unapplied_for, waited);
        if (state.unapplied_for < longest_save) return;
    }
    if (const Result<> applied = state.apply(); !applied) {
        report(Severity::error, applied.error().code(), applied.error().message());
    }
}

}  // namespace ebb
