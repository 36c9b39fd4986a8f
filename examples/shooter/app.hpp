#pragma once

#include "report.hpp"
#include "window.hpp"

#include <ebb/inspector.hpp>

namespace shooter {

/// The main loop: a game, with the keyboard or the autopilot, and its picture.
class App {
public:
    /// `window` is null if nothing is to be drawn.
    App(const Options& options, const Window* window);

    /// Plays to the end, prints the summary, and saves the files that were asked for.
    ebb::Result<> run();

private:
    ebb::Result<> play_headless();
    ebb::Result<> play_on_screen();
    ebb::Result<> step();
    void handle(const SDL_Event& event);
    /// Selects, in the inspector, the entity nearest to a point.
    void inspect(Vec3 point);
    void draw();
    ebb::Result<> save_screenshot();

    const Options& options_;
    const Window* window_;
    Game game_;
    ebb::Inspector inspector_;
    ebb::Subscription reloads_;
    FrameTimes times_;
    bool inspecting_;
    bool autopilot_;
    bool paused_ = false;
    bool quit_ = false;
};

}  // namespace shooter
