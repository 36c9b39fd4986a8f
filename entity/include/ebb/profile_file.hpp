#pragma once

#include <ebb/host.hpp>
#include <ebb/pool_config.hpp>

#include <filesystem>

// All of this is in ebb::config.
namespace ebb {

/// Reads and validates a profile file's text. It fails with every problem, one a line, each beginning with
/// "`file_name`:line: ". Any thread.
Result<PoolConfig> parse_pool_config(std::string_view text, std::string_view file_name);
/// The same, from a file.
Result<PoolConfig> load_pool_config(const std::filesystem::path& path);

/// Keeps the host's EntityManager configured from a file. It adds the manager if there is none, so add one with
/// options first. Every call belongs to the host's thread.
class ProfileWatcher final : public Module {
public:
    explicit ProfileWatcher(Host& host);
    ~ProfileWatcher() override;

    /// Loads the file now, and again whenever it changes; it looks once per `interval` of real time. After a bad load
    /// the running configuration stays and the watch goes on; a bad reload is reported. Replaces any earlier watch.
    /// A file that is missing, malformed or has lost a setting counts once it has stayed so for a second, since a save
    /// passes through those states.
    Result<> watch(const std::filesystem::path& path, Duration interval = std::chrono::milliseconds(250));
    /// Ends the watch. The configuration stays.
    void stop();

    /// How many loads have taken effect.
    [[nodiscard]] std::uint64_t version() const noexcept;
    /// Why the latest load failed, if it did.
    [[nodiscard]] const std::optional<Error>& error() const noexcept;

private:
    /// Before the entities, so that a change counts in the tick that finds it.
    [[nodiscard]] int priority() const override { return 1001; }
    void update(const Tick& tick) override;
    void shutdown() override { stop(); }

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace ebb
