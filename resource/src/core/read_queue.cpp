#include "core/read_queue.hpp"

#include <ebb/detail/finally.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace ebb::detail {
namespace {

using State = ReadJob::State;
using Lock = std::unique_lock<std::mutex>;

Result<std::shared_ptr<Payload>> read_and_decode(ReadJob& job) {
    Result<Bytes> bytes = job.bundle->read(job.source.info);
    for (std::uint32_t left = job.retries; left != 0 && !bytes && bytes.error().code() == ErrorCode::io; --left) {
        bytes = job.bundle->read(job.source.info);
    }
    if (!bytes) return bytes.error();
    return job.source.loader->decode({job.source.path, std::move(*bytes)});
}

/// A job that this thread is inside. A host can move between threads, so its jobs are not told apart by its owner.
struct Running {
    const std::mutex* queue;
    const Running* outer;
};
constinit thread_local const Running* running_here = nullptr;

unsigned default_workers() { return std::clamp(std::thread::hardware_concurrency(), 2U, 5U) - 1; }

}  // namespace

void ReadJob::run() noexcept {
#if __cpp_exceptions
    try {
        result = read_and_decode(*this);
    } catch (const std::exception& exception) {
        result = Error(ErrorCode::failed, fmt::format("reading it threw: {}", exception.what()));
    } catch (...) {
        result = Error::literal(ErrorCode::failed, "reading it threw an exception");
    }
#else
    result = read_and_decode(*this);
#endif
}

/// Outlives the queue if the user's executor still has jobs.
struct ReadQueue::Shared {
    mutable std::mutex mutex;
    std::condition_variable work_added;
    std::condition_variable work_done;
    IndexedHeap<LoadOrder, ReadJob, &ReadJob::queue_position> waiting;
    /// Jobs that were taken back early leave a null.
    std::deque<ReadJob*> done;
    std::size_t collected = 0;
    /// Lets an idle tick skip the lock.
    std::atomic<bool> has_done{false};
    unsigned running = 0;
    bool stopped = false;

    [[nodiscard]] unsigned running_on_this_thread() const noexcept {
        unsigned count = 0;
        for (const Running* job = running_here; job != nullptr; job = job->outer) count += job->queue == &mutex ? 1 : 0;
        return count;
    }

    void run(ReadJob& job, Lock& lock) {
        job.state = State::running;
        ++running;
        lock.unlock();
        const Running here{&mutex, running_here};
        running_here = &here;
        job.run();
        running_here = here.outer;
        lock.lock();
        --running;
    }

    void run_next(Lock& lock) {
        ReadJob& job = waiting.pop();
        run(job, lock);
        job.state = State::done;
        job.done_position = collected + done.size();
        done.push_back(&job);
        has_done.store(true, std::memory_order_relaxed);
        work_done.notify_all();
    }

    void work() {
        Lock lock(mutex);
        for (;;) {
            work_added.wait(lock, [this] { return stopped || !waiting.empty(); });
            if (stopped) return;
            run_next(lock);
        }
    }

    void take_back(ReadJob& job) {
        if (job.state == State::done) done[job.done_position - collected] = nullptr;
        waiting.erase(job);
        job.state = State::with_host;
    }
};

ReadQueue::ReadQueue(const ResourceOptions& options)
    : shared_(std::make_shared<Shared>()),
      executor_(options.executor),
      workers_(executor_ ? 0 : options.workers.value_or(default_workers())) {}

void ReadQueue::push(ReadJob& job, LoadOrder order) {
    const Lock lock(shared_->mutex);
    job.state = State::queued;
    shared_->waiting.set(job, order);
    ++unannounced_;
}

void ReadQueue::wake() {
    if (unannounced_ == 0) return;
    if (executor_) {
        // Blocking loads push jobs that they then run themselves.
        Lock counting(shared_->mutex);
        unannounced_ = std::min(unannounced_, shared_->waiting.size());
        counting.unlock();
        while (unannounced_ != 0) {
            --unannounced_;
            Finally offer_again([this] { ++unannounced_; });
            executor_([shared = shared_] {
                Lock lock(shared->mutex);
                if (!shared->stopped && !shared->waiting.empty()) shared->run_next(lock);
            });
            offer_again.dismiss();
        }
        return;
    }
    while (threads_.size() < workers_) threads_.emplace_back([shared = shared_.get()] { shared->work(); });
    std::exchange(unannounced_, 0) == 1 ? shared_->work_added.notify_one() : shared_->work_added.notify_all();
}

void ReadQueue::reorder(ReadJob& job, LoadOrder order) {
    const Lock lock(shared_->mutex);
    if (job.state == State::queued) shared_->waiting.set(job, order);
}

bool ReadQueue::withdraw(ReadJob& job) {
    const Lock lock(shared_->mutex);
    if (job.state == State::running) return false;
    shared_->take_back(job);
    return true;
}

void ReadQueue::complete(ReadJob& job) {
    Lock lock(shared_->mutex);
    shared_->work_done.wait(lock, [&] { return job.state != State::running; });
    shared_->take_back(job);
    if (!job.result) shared_->run(job, lock);
    job.state = State::with_host;
}

ReadJob* ReadQueue::collect(bool may_run) {
    Shared& shared = *shared_;
    const bool run_here = may_run && workers_ == 0 && !executor_;
    if (!run_here && !shared.has_done.load(std::memory_order_relaxed)) return nullptr;
    Lock lock(shared.mutex);
    if (run_here && !shared.waiting.empty()) shared.run_next(lock);
    while (!shared.done.empty()) {
        ReadJob* const job = shared.done.front();
        shared.done.pop_front();
        ++shared.collected;
        if (job == nullptr) continue;
        job->state = State::with_host;
        return job;
    }
    shared.has_done.store(false, std::memory_order_relaxed);
    return nullptr;
}

bool ReadQueue::running(const ReadJob& job) const {
    const Lock lock(shared_->mutex);
    return job.state == State::running || job.state == State::done;
}

bool ReadQueue::reading_here() const noexcept { return shared_->running_on_this_thread() != 0; }

void ReadQueue::stop() {
    {
        Lock lock(shared_->mutex);
        shared_->stopped = true;
        shared_->work_added.notify_all();
        shared_->work_done.wait(lock, [this] { return shared_->running == shared_->running_on_this_thread(); });
    }
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
    workers_ = 0;
}

}  // namespace ebb::detail
