#pragma once

#include <ebb/resource_manager.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/catalog.hpp"

namespace ebb::detail {

/// Lower keys go first: higher priority, then earlier.
using LoadOrder = std::pair<std::int64_t, std::uint64_t>;

/// The part of a load that a worker sees. Between `push` and its return to the host, only the queue touches `result`.
struct ReadJob {
    enum class State : std::uint8_t { with_host, queued, running, done };

    Source source;
    std::shared_ptr<Bundle> bundle;
    std::uint32_t retries = 0;
    std::optional<Result<std::shared_ptr<Payload>>> result;

    // Guarded by the queue's lock.
    State state = State::with_host;
    std::uint32_t queue_position = not_in_heap;
    std::size_t done_position = 0;

    /// Reads and decodes. An exception becomes an error, since a worker has nobody to pass it to.
    void run() noexcept;
};

/// Hands jobs to workers, to the user's executor or to nobody, in order of priority. Called on the host's thread.
class ReadQueue {
public:
    explicit ReadQueue(const ResourceOptions& options);
    ReadQueue(const ReadQueue&) = delete;
    ReadQueue& operator=(const ReadQueue&) = delete;
    ~ReadQueue() { stop(); }

    void push(ReadJob& job, LoadOrder order);
    /// Tells workers about what was pushed. Apart from `push`, because an executor may run user code.
    void wake();
    void reorder(ReadJob& job, LoadOrder order);
    /// Takes a job back, read or not. False if a worker has it now: `collect` will bring it.
    bool withdraw(ReadJob& job);
    /// Takes a job back with its result, running it here or waiting for its worker.
    void complete(ReadJob& job);
    /// Takes back a job that is done. With no workers, and if `may_run`, runs the next one first. Null if there is
    /// none.
    ReadJob* collect(bool may_run);
    [[nodiscard]] bool running(const ReadJob& job) const;
    /// Whether the calling thread is inside a job.
    [[nodiscard]] bool reading_here() const noexcept;
    /// Waits for the jobs that other threads are running, and starts no more.
    void stop();

private:
    struct Shared;

    std::shared_ptr<Shared> shared_;
    std::function<void(std::function<void()>)> executor_;
    std::vector<std::thread> threads_;
    unsigned workers_;
    std::size_t unannounced_ = 0;
};

}  // namespace ebb::detail
