#pragma once

#include <ebb/resource_manager.hpp>

#include "core/job.hpp"
#include "core/seal.hpp"
#include "core/workers.hpp"

namespace ebb::detail {

/// Hands jobs to workers, to the game's executor or to the tick, in order of priority, and keeps the reads a bounded
/// way ahead of the ticks. Called on the host's thread.
class JobQueue {
public:
    JobQueue(const Seal::Owner& owner, const ResourceOptions& options);
    JobQueue(const JobQueue&) = delete;
    JobQueue& operator=(const JobQueue&) = delete;
    ~JobQueue() { stop(); }

    /// It waits for the workers that there are.
    void configure(const ResourceOptions& options);

    void push(Job& job, Urgency urgency, std::uint64_t serial) noexcept;
    /// Tells workers what they can start. Apart from `push`, because an executor may run user code.
    void wake();
    void reorder(Job& job, Urgency urgency) noexcept;
    /// Takes a job back, run or not. False if a worker has it now: `collect` will bring it.
    bool withdraw(Job& job) noexcept;
    /// The same, but it waits for that worker.
    void recall(Job& job) noexcept;
    /// Takes a job back that has run, running it here if need be.
    void complete(Job& job) noexcept;
    /// Takes back a job that is done. Null if there is none.
    Job* collect() noexcept;
    /// What a job that is back had read is used up, which makes room for another.
    void make_room(Job& job) noexcept;
    /// Lets one more read start, if all that is ahead waits for reads that have no room.
    void unblock() noexcept;

    /// The priority of the next job, if the tick has to run it because nobody else will.
    [[nodiscard]] std::optional<std::int32_t> left_to_tick() const noexcept;
    /// Runs that job, for `collect` to bring.
    void run_in_tick() noexcept;

    [[nodiscard]] bool started(const Job& job) const noexcept;
    /// Waits for the jobs that other threads are running, and starts no more.
    void stop() noexcept;

private:
    struct Shared;
    class Offer;

    void offer_to_executor();

    std::shared_ptr<Shared> shared_;
    std::function<void(std::function<void()>)> executor_;
    Workers workers_;
    unsigned workers_wanted_ = 0;
    /// There is no executor, and no worker was wanted or could be started.
    bool alone_ = false;
    /// Whether a worker may have something to start that it has not heard of.
    bool news_ = false;
};

}  // namespace ebb::detail
