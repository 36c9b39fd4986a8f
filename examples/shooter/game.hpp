#pragma once

#include "census.hpp"
#include "options.hpp"
#include "stage.hpp"

namespace shooter {

/// The fixed step of the simulation.
inline constexpr ebb::Duration frame_time = ebb::Duration(std::chrono::seconds(1)) / 60;

/// What the old level held when it ended, and when the next one began.
struct LevelChange {
    ebb::Name from;
    ebb::Name to;
    Census held;
    Census left;
};

/// Owns the host, and goes from loading screen to level to loading screen.
class Game {
public:
    /// `renderer` may be null; otherwise it must outlive the game.
    Game(Options options, SDL_Renderer* renderer);

    /// Mounts the content, reads the profiles, and starts to load the first level.
    ebb::Result<> start();
    /// One frame. Fails if a level does not load.
    ebb::Result<> step(const Controls& controls);
    /// A frame in which only real time passes, so that hot reload and expiry go on.
    void step_paused() { host_.tick(frame_time, {}); }
    /// Closes the scopes, counts what is alive then, and shuts the host down.
    Census finish();

    [[nodiscard]] ebb::Host& host() { return host_; }
    [[nodiscard]] const Arena& arena() const { return *arena_; }
    [[nodiscard]] const Stage& stage() const { return *stage_; }
    [[nodiscard]] bool loading() const { return loading_; }
    [[nodiscard]] const std::vector<LevelChange>& level_changes() const { return changes_; }
    /// Instances that were created while a level was being played.
    [[nodiscard]] std::uint64_t created_in_play() const;

private:
    ebb::Result<> load_profiles();
    void load(ebb::Name map);
    ebb::Result<> wait_for_level();
    void play();

    Options options_;
    ebb::Host host_;
    ebb::ResourceManager& resources_;
    ebb::EntityManager& entities_;
    ebb::Subscription profile_reloads_;
    /// Holds what all levels share.
    ebb::Scope scope_;
    std::optional<Arena> arena_;
    std::optional<Stage> stage_;

    bool loading_ = true;
    int loading_frames_ = 0;
    int frames_without_ship_ = 0;
    int frames_cleared_ = 0;
    std::optional<LevelChange> change_;
    std::vector<LevelChange> changes_;
    std::uint64_t created_in_play_ = 0;
    std::uint64_t created_before_level_ = 0;
};

}  // namespace shooter
