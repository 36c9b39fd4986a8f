#pragma once

#include <ebb/transform.hpp>

#include <cmath>
#include <numbers>

namespace shooter {

// The world is the screen: pixels, x to the right and y down. Headings are radians, clockwise from straight up.

using ebb::Vec3;

inline constexpr int screen_width = 1280;
inline constexpr int screen_height = 720;
inline constexpr float pi = std::numbers::pi_v<float>;

inline Vec3 direction(float heading) { return {std::sin(heading), -std::cos(heading)}; }
inline float heading_of(Vec3 way) { return std::atan2(way.x, -way.y); }
inline ebb::Quat facing(float heading) { return ebb::Quat::around({0, 0, 1}, heading); }
inline float heading_of(ebb::Quat rotation) { return 2 * std::atan2(rotation.z, rotation.w); }

inline bool within(Vec3 a, Vec3 b, float distance) {
    const float x = a.x - b.x;
    const float y = a.y - b.y;
    return x * x + y * y < distance * distance;
}

inline bool on_screen(Vec3 point, float margin) {
    return point.x > -margin && point.x < screen_width + margin && point.y > -margin &&
           point.y < screen_height + margin;
}

}  // namespace shooter
