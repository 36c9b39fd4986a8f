#include <ebb/transform.hpp>

#include <cmath>

ebb::Quat ebb::Quat::around(Vec3 axis, float radians) noexcept {
    const Vec3 scaled = axis * std::sin(radians / 2);
    return {scaled.x, scaled.y, scaled.z, std::cos(radians / 2)};
}
