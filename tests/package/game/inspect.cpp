// Draws the inspector in the program's own ImGui context.
#include <ebb/inspector.hpp>

#include <imgui.h>

#include "check.hpp"

int main() {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {1280, 720};
    io.Fonts->Build();

    ebb::Host host;
    ebb::Inspector inspector(host);
    // A new window is hidden in its first frame.
    for (int frame = 0; frame < 3; ++frame) {
        inspector.sample();
        ImGui::NewFrame();
        inspector.draw();
        ImGui::Render();
    }
    check(ImGui::GetDrawData()->TotalVtxCount > 0, "the inspector draws");
    ImGui::DestroyContext();
}
