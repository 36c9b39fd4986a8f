#pragma once

namespace ebb {

/// Just enough geometry to place entities. A game converts to and from its own math types.
struct Vec3 {
    float x = 0;
    float y = 0;
    float z = 0;

    friend constexpr Vec3 operator+(Vec3 a, Vec3 b) noexcept { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    friend constexpr Vec3 operator-(Vec3 a, Vec3 b) noexcept { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
    friend constexpr Vec3 operator*(Vec3 a, Vec3 b) noexcept { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
    friend constexpr Vec3 operator*(Vec3 a, float k) noexcept { return {a.x * k, a.y * k, a.z * k}; }
    constexpr Vec3& operator+=(Vec3 other) noexcept { return *this = *this + other; }
    friend constexpr bool operator==(Vec3, Vec3) = default;
};

constexpr float dot(Vec3 a, Vec3 b) noexcept { return a.x * b.x + a.y * b.y + a.z * b.z; }

constexpr Vec3 cross(Vec3 a, Vec3 b) noexcept {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// A rotation, as a unit quaternion.
struct Quat {
    float x = 0;
    float y = 0;
    float z = 0;
    float w = 1;

    /// `axis` has length 1.
    static Quat around(Vec3 axis, float radians) noexcept;

    /// `b`, then `a`.
    friend constexpr Quat operator*(Quat a, Quat b) noexcept {
        const Vec3 u{a.x, a.y, a.z};
        const Vec3 v{b.x, b.y, b.z};
        const Vec3 axis = v * a.w + u * b.w + cross(u, v);
        return {axis.x, axis.y, axis.z, a.w * b.w - dot(u, v)};
    }
    friend constexpr Vec3 operator*(Quat q, Vec3 v) noexcept {
        const Vec3 u{q.x, q.y, q.z};
        return v + cross(u, cross(u, v) + v * q.w) * 2;
    }
    friend constexpr bool operator==(Quat, Quat) = default;
};

/// Scales, rotates, then moves.
struct Transform {
    Vec3 position;
    Quat rotation;
    Vec3 scale{1, 1, 1};

    /// `child` as seen from outside `parent`. It has no shear, so it is exact only if the parent's scale is uniform but
    /// for its signs, or the child is not rotated.
    friend constexpr Transform operator*(const Transform& parent, const Transform& child) noexcept {
        Quat turn = child.rotation;
        if (const Vec3 k = parent.scale; k.x < 0 || k.y < 0 || k.z < 0) [[unlikely]] {
            // A mirror reverses the turns about the two axes that lie in it.
            if (k.x < 0) turn = {turn.x, -turn.y, -turn.z, turn.w};
            if (k.y < 0) turn = {-turn.x, turn.y, -turn.z, turn.w};
            if (k.z < 0) turn = {-turn.x, -turn.y, turn.z, turn.w};
        }
        return {parent.position + parent.rotation * (parent.scale * child.position), parent.rotation * turn,
                parent.scale * child.scale};
    }
    friend constexpr bool operator==(const Transform&, const Transform&) = default;
};

}  // namespace ebb
