#pragma once

#include "arena.hpp"

#include <unordered_map>

namespace shooter {

/// One visit to a level. Its scope holds the map, and the sprites and instances of its enemies.
class Stage {
public:
    /// Starts to load. Unless `gradual`, it loads before it returns, and frees everything inside its destructor.
    Stage(ebb::ResourceManager& resources, Arena& arena, ebb::Name map, bool gradual);
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage();

    [[nodiscard]] ebb::Name map() const { return map_; }
    [[nodiscard]] ebb::Progress progress() const { return scope_.progress(); }
    /// Why the map did not load.
    [[nodiscard]] const std::optional<ebb::Error>& failure() const { return failure_; }
    /// Null until the map has loaded.
    [[nodiscard]] const Level* level() const { return level_.get(); }
    /// The map's y at the top of the screen.
    [[nodiscard]] float camera() const;

    /// Scrolls, and launches the waves that come into view.
    void advance(float seconds);
    /// Whether the map has ended and its enemies are gone.
    [[nodiscard]] bool cleared() const;

private:
    void on_loaded(ebb::Result<ebb::Asset<Level>> level);
    const Squadron& squadron(const ebb::Asset<EnemyKind>& kind);
    void launch(const Wave& wave);

    Arena& arena_;
    ebb::Name map_;
    bool gradual_;
    ebb::Scope scope_;
    ebb::Asset<Level> level_;
    std::optional<ebb::Error> failure_;
    std::unordered_map<ebb::Name, Squadron> squadrons_;
    float flown_ = 0;
};

}  // namespace shooter
