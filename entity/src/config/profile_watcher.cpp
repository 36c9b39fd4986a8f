#include <ebb/diagnostics.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/profile_file.hpp>

#include "config/profile_reader.hpp"
#include "content/file_stamp.hpp"

namespace ebb {

struct ProfileWatcher::State {
    Result<> load() {
        Result<PoolConfig> config = detail::load_pool_config(path, shown_path);
        Result<> applied = config ? entities.configure(*std::move(config)) : Result<>(config.error());
        error = applied ? std::nullopt : std::optional(applied.error());
        if (applied) ++version;
        return applied;
    }

    EntityManager& entities;
    const detail::HostCore& host;
    /// Absolute, so that the game may change its working directory.
    std::filesystem::path path;
    std::string shown_path;
    /// Unset while nothing is watched.
    std::optional<detail::FileStamp> stamp;
    Duration interval{};
    Duration waited{};
    bool load_pending = false;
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
    state.stamp.emplace(state.path);
    state.interval = interval;
    state.waited = {};
    state.load_pending = false;
    return state.load();
}

void ProfileWatcher::stop() {
    if (state_->host.check_thread("stop")) state_->stamp.reset();
}

std::uint64_t ProfileWatcher::version() const noexcept { return state_->version; }

const std::optional<Error>& ProfileWatcher::error() const noexcept { return state_->error; }

void ProfileWatcher::update(const Tick& tick) {
    State& state = *state_;
    if (!state.stamp) return;
    state.waited = after(state.waited, tick.real);
    if (state.waited < state.interval) return;
    state.waited = {};
    const bool changed = state.stamp->update(state.path);
    if (!changed && !state.load_pending) return;
    // Editors empty or remove a file in the middle of saving it, so that counts only if it lasts.
    state.load_pending = changed && (state.stamp->error() || state.stamp->size() == 0);
    if (state.load_pending) return;
    if (const Result<> loaded = state.load(); !loaded) {
        report(Severity::error, loaded.error().code(), loaded.error().message());
    }
}

}  // namespace ebb
