#pragma once

#include <imgui.h>

namespace ebb::inspector {

// Blue and orange stay apart for colour-blind eyes.
inline constexpr ImU32 active_color = IM_COL32(255, 170, 60, 255);
inline constexpr ImU32 idle_color = IM_COL32(90, 170, 250, 255);
inline constexpr ImU32 trouble_color = IM_COL32(255, 105, 105, 255);

}  // namespace ebb::inspector
