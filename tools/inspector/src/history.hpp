#pragma once

#include <ebb/object_pool.hpp>

#include <deque>
#include <unordered_map>

namespace ebb::inspector {

/// Each pool's active and idle counts over the last minute.
class History {
public:
    static constexpr Duration interval = std::chrono::milliseconds(100);
    static constexpr Duration span = std::chrono::seconds(60);

    struct Point {
        Duration time;
        float active;
        float idle;
    };
    using Points = std::deque<Point>;

    [[nodiscard]] bool due(Duration now) const noexcept { return now >= next_; }
    void record(Duration now, const std::vector<AnyPool>& pools);

    /// Draws the pool's plot, with its legend, into the rest of the window.
    void plot(const AnyPool& pool) const;

private:
    /// By name: a reference to a pool would keep it from closing when nothing uses it.
    std::unordered_map<Name, Points> series_;
    Duration next_{};
};

}  // namespace ebb::inspector
