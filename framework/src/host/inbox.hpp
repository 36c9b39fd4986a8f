#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace ebb::detail {

/// The work that other threads have left for a host's thread.
class Inbox {
public:
    using Work = std::function<void()>;
    /// What it takes. Each includes those before it.
    enum class Intake : std::uint8_t { nothing, ends, everything };

    /// Makes it as new, for the next host.
    void open();
    void restrict_to(Intake intake) noexcept;
    /// Closes it, and drops what is left.
    void discard() noexcept;

    /// Returns false if it takes no such work now, or has no room, which is reported. Any thread.
    bool put(Work work, Intake needed) noexcept;
    /// Gives what has come to `run`, in order. Returns whether there was any. It seldom takes a lock if not.
    bool empty_into(const std::function<void(const Work&)>& run) noexcept;

private:
    void give_back_room() noexcept;

    std::mutex mutex_;
    std::vector<Work> waiting_;
    Intake intake_ = Intake::nothing;
    std::atomic<bool> has_work_{false};
    /// The host's own. It trades places with `waiting_`.
    std::vector<Work> running_;
    /// Whether the last batch was large. While they follow each other, their room is kept.
    bool crowded_ = false;
};

}  // namespace ebb::detail
