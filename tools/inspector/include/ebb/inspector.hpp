#pragma once

#include <ebb/host.hpp>
#include <ebb/object.hpp>

#include <filesystem>

namespace ebb {

/// A Dear ImGui window on a host's pools, assets and loads. The game owns the ImGui context and its back end.
/// Every call belongs to the host's thread, and needs the host to exist still.
class Inspector {
public:
    explicit Inspector(Host& host);
    Inspector(const Inspector&) = delete;
    Inspector& operator=(const Inspector&) = delete;
    ~Inspector();

    /// Feeds the plots. Call it each frame, even while the window is closed; it needs no ImGui context.
    /// O(pools) ten times a second of the host's real time, and otherwise O(1).
    void sample();
    /// Call it between `ImGui::NewFrame` and `ImGui::Render`. With `open`, the window has a close button, and is not
    /// drawn while that is false. O(what the visible tab lists).
    void draw(bool* open = nullptr);

    /// Shows an object in its pool, and why it is alive; for example the entity under the mouse.
    void select(ObjectId object);
    /// Where "Export" writes; by default the working directory.
    void set_export_folder(std::filesystem::path folder);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace ebb
