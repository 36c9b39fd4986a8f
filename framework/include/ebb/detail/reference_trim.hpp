#pragma once

#include <ebb/time.hpp>

namespace ebb::detail {

/// One walk over the ReferencePool's types that destroys idle objects, spread over ticks.
class ReferenceTrim {
public:
    enum class Takes : std::uint8_t {
        /// What nothing has needed since the last such walk, and is not reserved.
        unneeded,
        /// All but what has been reserved since `note_low_memory`.
        everything,
    };

    /// Any thread.
    static void note_low_memory() noexcept;

    void start(Takes takes) noexcept;
    [[nodiscard]] bool running() const noexcept { return running_; }
    /// An item of the budget is 32 small objects, or 32 KiB of large ones.
    void run(const Budget& budget) noexcept;

private:
    Takes takes_ = Takes::unneeded;
    bool running_ = false;
    std::uint32_t next_shelf_ = 0;
    /// In the shelf before that.
    std::size_t doomed_ = 0;
};

/// A host's part in freeing the idle references that nothing needs. Hosts take turns, so many age them no faster.
class ReferenceAging {
public:
    ReferenceAging() noexcept;

    /// Returns the real time from which it has more to do.
    Duration update(Duration now, Duration elapsed, const Budget& budget) noexcept;

private:
    ReferenceTrim trim_;
    Duration next_round_;
    /// The process's count of rounds, when this host last looked.
    std::uint64_t rounds_seen_;
};

}  // namespace ebb::detail
