#pragma once

#include "game.hpp"

namespace shooter {

/// The game so far: score, level changes and instance counts. The same for the same seed.
void print_summary(Game& game);

/// What is alive after the game, with the objects that are out of the ReferencePool.
void print_survivors(const Census& alive);

ebb::Result<> save_file(const std::filesystem::path& file, std::string_view bytes);

/// How long the simulation of each frame took.
class FrameTimes {
public:
    /// `loading`: the frame ends a level, or belongs to a loading screen.
    void add(ebb::Duration time, bool loading) { (loading ? loading_ : playing_).push_back(time); }
    void print() const;

private:
    std::vector<ebb::Duration> playing_;
    std::vector<ebb::Duration> loading_;
};

}  // namespace shooter
