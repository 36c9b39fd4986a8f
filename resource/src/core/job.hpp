#pragma once

#include "core/catalog.hpp"
#include "core/hooks.hpp"

namespace ebb::detail {

/// How soon a load is wanted.
struct Urgency {
    static constexpr std::uint8_t most_lateness = 7;

    std::int32_t priority = 0;
    /// How many decoded files, one after the other, wait for it because their `decode` added a dependency.
    std::uint8_t lateness = 0;
};

/// The part of a load that a worker sees. From `JobQueue::push` until it is back, the host changes none of it.
struct Job : TreeHook<Job>, ChainHook<Job> {
    enum class Kind : std::uint8_t { look_up, read };
    enum class State : std::uint8_t { with_host, queued, running, done };
    /// Lower keys go first: the priority negated, and a number that counts up.
    using Order = std::pair<std::int64_t, std::uint64_t>;

    /// Does what its kind says. An exception becomes an error, since a worker has nobody to pass it to.
    void run() noexcept;
    /// For a loader that decodes on the host's thread, whose job left the `bytes`.
    void decode_here() noexcept;
    void forget_read() noexcept;

    [[nodiscard]] const AssetInfo& info() const noexcept { return **lookup.found; }

    Kind kind = Kind::look_up;
    Lookup lookup;
    /// As its mount spells it.
    Name path;
    std::shared_ptr<AnyLoader> loader;
    std::shared_ptr<Bundle> bundle;
    std::uint32_t retries = 0;
    std::optional<Bytes> bytes;
    std::optional<Result<std::unique_ptr<Payload>>> decoded;
    /// The dependencies that `decode` added.
    std::vector<std::string> added;

    // The queue's, under its lock.
    State state = State::with_host;
    Order order;
    std::uint8_t lane = 0;
    /// It counts in its lane as work that is ahead of the ticks.
    bool ahead = false;
};

/// The job whose `decode` the calling thread is inside, or null.
Job* decoding_here() noexcept;

}  // namespace ebb::detail
