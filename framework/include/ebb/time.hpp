#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace ebb {

/// A span of time. Clock readings are spans too, counted from the host's creation.
using Duration = std::chrono::nanoseconds;

/// A delay that does not end.
inline constexpr Duration never = Duration::max();

/// A count without a limit.
inline constexpr std::size_t unlimited = static_cast<std::size_t>(-1);

/// The reading `delay` after `now`, or `never` if that lies beyond the clock's range.
constexpr Duration after(Duration now, Duration delay) noexcept { return delay >= never - now ? never : now + delay; }

constexpr double to_seconds(Duration span) noexcept { return static_cast<double>(span.count()) * 1e-9; }

/// One step of a host's clocks.
struct Tick {
    /// Real time since the last tick. Expiry runs on it.
    Duration real{};
    /// Game time since the last tick, which can be scaled or paused. Lifetimes run on it.
    Duration game{};
    /// `game` in seconds.
    float seconds = 0;
    /// Ticks so far, this one included.
    std::uint64_t frame = 0;
};

/// A limit on bulk work. The defaults limit nothing.
struct Budget {
    std::size_t count = unlimited;
    /// Setting this makes the work read a clock, so runs are no longer reproducible. One item is always done.
    Duration time = never;
};

}  // namespace ebb
