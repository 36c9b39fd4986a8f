#pragma once

#include <tuple>

#include "core/catalog.hpp"
#include "core/hooks.hpp"

namespace ebb::detail {

/// The part of a load that a worker sees. From `JobQueue::push` until it is back, the host changes none of it.
struct Job : TreeHook<Job>, ChainHook<Job> {
    /// In the order in which they are taken, among jobs of one priority.
    enum class Kind : std::uint8_t {
        look_up,
        /// A read that a `decode` asked for, and so one that decoded data waits for.
        late_read,
        read,
    };
    enum class State : std::uint8_t { with_host, queued, running, done };
    /// Lower keys go first: the priority negated, the kind, and a number that counts up.
    using Order = std::tuple<std::int64_t, Kind, std::uint64_t>;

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
    /// It counts as work that is ahead of the ticks.
    bool ahead = false;
};

/// The job whose `decode` the calling thread is inside, or null.
Job* decoding_here() noexcept;

}  // namespace ebb::detail
