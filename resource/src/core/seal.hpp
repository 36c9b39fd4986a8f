#pragma once

namespace ebb::detail {

/// Marks the time in which a mount, a bundle or a `decode` runs on this thread. They must leave their host's loads
/// alone. A host can move between threads, so its owner does not tell who is inside.
class Seal {
public:
    /// Stands for one ResourceManager.
    struct Owner {};

    explicit Seal(const Owner& owner) noexcept;
    Seal(const Seal&) = delete;
    Seal& operator=(const Seal&) = delete;
    ~Seal();

    /// How many this thread is inside.
    [[nodiscard]] static unsigned depth(const Owner& owner) noexcept;

private:
    const Owner* owner_;
    const Seal* outer_;
};

}  // namespace ebb::detail
