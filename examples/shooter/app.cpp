#include "app.hpp"

#include "view.hpp"

#include <ebb/host_snapshot.hpp>

#include <fmt/core.h>
#include <imgui.h>

#include <thread>

namespace shooter {
namespace {

using Clock = std::chrono::steady_clock;

Controls read_keyboard() {
    if (ImGui::GetIO().WantTextInput) return {};
    const Uint8* const keys = SDL_GetKeyboardState(nullptr);
    const auto held = [keys](SDL_Scancode a, SDL_Scancode b) { return keys[a] != 0 || keys[b] != 0 ? 1.0F : 0.0F; };
    const Vec3 move{held(SDL_SCANCODE_RIGHT, SDL_SCANCODE_D) - held(SDL_SCANCODE_LEFT, SDL_SCANCODE_A),
                    held(SDL_SCANCODE_DOWN, SDL_SCANCODE_S) - held(SDL_SCANCODE_UP, SDL_SCANCODE_W)};
    return {.move = move * (1 / std::max(1.0F, std::hypot(move.x, move.y))), .fire = keys[SDL_SCANCODE_SPACE] != 0};
}

}  // namespace

App::App(const Options& options, const Window* window)
    : options_(options),
      window_(window),
      game_(options, window != nullptr ? window->renderer() : nullptr),
      inspector_(game_.host()),
      reloads_(game_.host().add<ebb::EventBus>().subscribe<ebb::AssetReloaded>(
          [](const ebb::AssetReloaded& event) { fmt::print(stderr, "reloaded {}\n", event.name.view()); })),
      inspecting_(options.inspector),
      autopilot_(options.headless) {}

ebb::Result<> App::run() {
    if (ebb::Result<> started = game_.start(); !started) return started;
    if (ebb::Result<> played = options_.headless ? play_headless() : play_on_screen(); !played) return played;

    print_summary(game_);
    const ebb::Result<> snapshot = options_.snapshot.empty()
                                       ? ebb::Result<>()
                                       : ebb::save_snapshot(ebb::take_snapshot(game_.host()), options_.snapshot);
    const ebb::Result<> screenshot = options_.screenshot.empty() ? ebb::Result<>() : save_screenshot();
    print_survivors(game_.finish());
    if (options_.frame_times) times_.print();
    return snapshot ? screenshot : snapshot;
}

ebb::Result<> App::play_headless() {
    while (game_.host().frame() < options_.frames.value_or(20'000)) {
        // Workers take real time, in which thousands of unpaced frames would pass.
        if (game_.loading() && options_.workers > 0U) std::this_thread::sleep_for(frame_time);
        if (ebb::Result<> stepped = step(); !stepped) return stepped;
    }
    return {};
}

ebb::Result<> App::play_on_screen() {
    const auto running = [this] { return !quit_ && (!options_.frames || game_.host().frame() < *options_.frames); };
    Clock::time_point due = Clock::now();
    while (running()) {
        for (SDL_Event event; window_->poll(event);) handle(event);
        const Clock::time_point now = Clock::now();
        // A machine that cannot keep up plays slower.
        for (due = std::max(due, now - 4 * frame_time); due <= now && running(); due += frame_time) {
            if (ebb::Result<> stepped = step(); !stepped) return stepped;
        }
        draw();
        window_->present();
        SDL_Delay(1);
    }
    return {};
}

ebb::Result<> App::step() {
    if (window_ != nullptr) inspector_.sample();
    if (paused_) {
        game_.step_paused();
        return {};
    }
    const Controls controls = autopilot_ ? autopilot(game_.arena()) : read_keyboard();
    const bool was_loading = game_.loading();
    const Clock::time_point start = Clock::now();
    ebb::Result<> stepped = game_.step(controls);
    if (options_.frame_times) times_.add(Clock::now() - start, was_loading || game_.loading());
    return stepped;
}

void App::handle(const SDL_Event& event) {
    if (event.type == SDL_QUIT) quit_ = true;
    if (event.type == SDL_MOUSEBUTTONDOWN && inspecting_ && !ImGui::GetIO().WantCaptureMouse) {
        inspect({static_cast<float>(event.button.x), static_cast<float>(event.button.y)});
    }
    if (event.type != SDL_KEYDOWN || event.key.repeat != 0 || ImGui::GetIO().WantTextInput) return;
    const SDL_Keycode key = event.key.keysym.sym;
    if (key == SDLK_ESCAPE) quit_ = true;
    if (key == SDLK_F1) inspecting_ = !inspecting_;
    if (key == SDLK_TAB) autopilot_ = !autopilot_;
    if (key == SDLK_p) paused_ = !paused_;
}

void App::inspect(Vec3 point) {
    ebb::EntityManager& entities = game_.arena().entities;
    ebb::EntityHandle nearest;
    float least = 0;
    entities.for_each([&](const ebb::Entity& entity) {
        const Vec3 way = entity.world_transform().position - point;
        if (nearest && dot(way, way) >= least) return;
        nearest = entity.handle();
        least = dot(way, way);
    });
    if (nearest) inspector_.select(entities.instance(nearest));
}

void App::draw() {
    window_->begin_frame();
    draw_world(window_->renderer(), game_);
    draw_hud(game_, paused_ ? "Paused" : "");
    if (inspecting_) inspector_.draw(&inspecting_);
    window_->end_frame();
}

ebb::Result<> App::save_screenshot() {
    // Without a mouse, the picture would show no selection.
    if (options_.headless) inspect({screen_width / 4.0F, screen_height / 2.0F});
    // ImGui takes a few frames to settle the layout of a new window.
    for (int i = 0; i < 4; ++i) draw();
    const ebb::Result<std::string> png = window_->screenshot();
    return png ? save_file(options_.screenshot, *png) : png.error();
}

}  // namespace shooter
