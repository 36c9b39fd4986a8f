#pragma once

#include <ebb/result.hpp>

#include <SDL.h>

#include <memory>
#include <string>

namespace shooter {

/// Something to draw on, with Dear ImGui set up for it: a window, or a picture in memory. One at a time.
class Window {
public:
    /// Whether SDL finds a screen, or SDL_VIDEODRIVER names a driver.
    static bool has_display();
    static ebb::Result<std::unique_ptr<Window>> open(bool on_screen);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    [[nodiscard]] SDL_Renderer* renderer() const { return renderer_; }
    /// The next event, which ImGui has seen too.
    bool poll(SDL_Event& event) const;

    void begin_frame() const;
    /// Draws ImGui's windows over what was drawn since `begin_frame`.
    void end_frame() const;
    /// The frame as a PNG file's bytes. Call it before `present`.
    [[nodiscard]] ebb::Result<std::string> screenshot() const;
    void present() const { SDL_RenderPresent(renderer_); }

private:
    Window() = default;
    void start_imgui();

    SDL_Window* window_ = nullptr;
    SDL_Surface* picture_ = nullptr;
    SDL_Renderer* renderer_ = nullptr;
};

}  // namespace shooter
