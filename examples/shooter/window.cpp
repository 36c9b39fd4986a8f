#include "window.hpp"

#include "geometry.hpp"

#include <backends/imgui_impl_sdl.h>
#include <imgui.h>
#include <stb_image_write.h>

#include <vector>

namespace shooter {
namespace {

ebb::Error sdl_error(std::string_view doing) {
    return ebb::Error(ebb::ErrorCode::failed, SDL_GetError()).within(doing);
}

void draw_list(SDL_Renderer* renderer, const ImDrawList& list) {
    for (const ImDrawCmd& command : list.CmdBuffer) {
        const ImVec4& box = command.ClipRect;
        const SDL_Rect clip{static_cast<int>(box.x), static_cast<int>(box.y), static_cast<int>(box.z - box.x),
                            static_cast<int>(box.w - box.y)};
        if (command.ElemCount == 0 || clip.w <= 0 || clip.h <= 0) continue;
        SDL_RenderSetClipRect(renderer, &clip);
        const ImDrawVert& first = list.VtxBuffer[static_cast<int>(command.VtxOffset)];
        constexpr int stride = sizeof(ImDrawVert);
        SDL_RenderGeometryRaw(renderer, static_cast<SDL_Texture*>(command.GetTexID()), &first.pos.x, stride,
                              reinterpret_cast<const SDL_Color*>(&first.col), stride, &first.uv.x, stride,
                              list.VtxBuffer.Size - static_cast<int>(command.VtxOffset),
                              list.IdxBuffer.Data + command.IdxOffset, static_cast<int>(command.ElemCount),
                              sizeof(ImDrawIdx));
    }
}

}  // namespace

bool Window::has_display() {
    const auto is_set = [](const char* name) { return SDL_getenv(name) != nullptr && *SDL_getenv(name) != '\0'; };
    if (is_set("SDL_VIDEODRIVER")) return true;
#ifdef __linux__
    if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")) return false;
#endif
    if (SDL_VideoInit(nullptr) != 0) return false;
    const std::string driver = SDL_GetCurrentVideoDriver();
    SDL_VideoQuit();
    // With no screen, SDL falls back on drivers that show nothing.
    return driver != "offscreen" && driver != "dummy";
}

ebb::Result<std::unique_ptr<Window>> Window::open(bool on_screen) {
    std::unique_ptr<Window> made(new Window);
    if (on_screen) {
        if (SDL_Init(SDL_INIT_VIDEO) != 0) return sdl_error("starting SDL");
        made->window_ = SDL_CreateWindow("Ebb shooter", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, screen_width,
                                         screen_height, 0);
        if (made->window_ != nullptr)
            made->renderer_ = SDL_CreateRenderer(made->window_, -1, SDL_RENDERER_PRESENTVSYNC);
    } else {
        made->picture_ = SDL_CreateRGBSurfaceWithFormat(0, screen_width, screen_height, 32, SDL_PIXELFORMAT_RGB888);
        if (made->picture_ != nullptr) made->renderer_ = SDL_CreateSoftwareRenderer(made->picture_);
    }
    if (made->renderer_ == nullptr) return sdl_error("opening a window");
    SDL_SetRenderDrawBlendMode(made->renderer_, SDL_BLENDMODE_BLEND);
    made->start_imgui();
    return made;
}

void Window::start_imgui() {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {screen_width, screen_height};
    io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
    // SDL's software renderer rounds vertices to pixels, which turns soft edges ragged.
    ImGui::GetStyle().AntiAliasedLines = ImGui::GetStyle().AntiAliasedFill = false;
    if (window_ != nullptr) ImGui_ImplSDL2_InitForSDLRenderer(window_);

    unsigned char* rgba = nullptr;
    int width = 0;
    int height = 0;
    io.Fonts->GetTexDataAsRGBA32(&rgba, &width, &height);
    SDL_Texture* const font =
        SDL_CreateTexture(renderer_, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height);
    SDL_UpdateTexture(font, nullptr, rgba, width * 4);
    SDL_SetTextureBlendMode(font, SDL_BLENDMODE_BLEND);
    io.Fonts->SetTexID(font);
}

Window::~Window() {
    if (renderer_ != nullptr) {
        if (window_ != nullptr) ImGui_ImplSDL2_Shutdown();
        ImGui::DestroyContext();
        // This destroys the font's texture too.
        SDL_DestroyRenderer(renderer_);
    }
    if (window_ != nullptr) SDL_DestroyWindow(window_);
    SDL_FreeSurface(picture_);
    SDL_Quit();
}

bool Window::poll(SDL_Event& event) const {
    if (window_ == nullptr || SDL_PollEvent(&event) == 0) return false;
    ImGui_ImplSDL2_ProcessEvent(&event);
    return true;
}

void Window::begin_frame() const {
    if (window_ != nullptr) ImGui_ImplSDL2_NewFrame();
    ImGui::NewFrame();
    SDL_SetRenderDrawColor(renderer_, 10, 16, 28, 255);
    SDL_RenderClear(renderer_);
}

void Window::end_frame() const {
    ImGui::Render();
    const ImDrawData& data = *ImGui::GetDrawData();
    for (int i = 0; i < data.CmdListsCount; ++i) draw_list(renderer_, *data.CmdLists[i]);
    SDL_RenderSetClipRect(renderer_, nullptr);
}

ebb::Result<std::string> Window::screenshot() const {
    constexpr int pitch = screen_width * 3;
    std::vector<unsigned char> rgb(std::size_t{pitch} * screen_height);
    const SDL_Rect whole{0, 0, screen_width, screen_height};
    if (SDL_RenderReadPixels(renderer_, &whole, SDL_PIXELFORMAT_RGB24, rgb.data(), pitch) != 0) {
        return sdl_error("reading the screen");
    }
    std::string png;
    const auto append = [](void* to, void* bytes, int size) {
        static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
    };
    if (stbi_write_png_to_func(append, &png, screen_width, screen_height, 3, rgb.data(), pitch) == 0) {
        return ebb::Error(ebb::ErrorCode::out_of_memory, "there is no memory to encode the screenshot");
    }
    return png;
}

}  // namespace shooter
