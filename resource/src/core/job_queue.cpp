#include "core/job_queue.hpp"

#include <ebb/detail/finally.hpp>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>

namespace ebb::detail {
namespace {

using State = Job::State;
using Lock = std::unique_lock<std::mutex>;

/// Reads may be two ticks' budgets ahead, within these limits.
constexpr std::size_t fewest_ahead = 32;
constexpr std::size_t most_ahead = 512;
/// Of files. It holds back no worker from its first read.
constexpr std::uint64_t most_bytes_ahead = std::uint64_t{256} << 20U;

struct OrderOfJob {
    using type = Job::Order;
    const type& operator()(const Job& job) const noexcept { return job.order; }
};

/// The reads of one lateness. Each lane has room of its own, since what waits for its reads takes room in another.
struct ReadLane {
    Tree<Job, Job, OrderOfJob> reads;
    std::size_t queued = 0;
    /// Those that have started and are not yet finished.
    std::size_t ahead = 0;
    std::uint64_t bytes_ahead = 0;
};

}  // namespace

/// Outlives the queue if the game's executor still has jobs.
struct JobQueue::Shared {
    explicit Shared(const Seal::Owner& owner) noexcept : owner(&owner) {}

    [[nodiscard]] bool has_room(const ReadLane& lane) const noexcept {
        return lane.ahead < always_ahead || (lane.ahead < window && lane.bytes_ahead < most_bytes_ahead);
    }

    /// Null if none may start. At equal priority look-ups go first, and then what most is waiting for.
    [[nodiscard]] Job* next() noexcept {
        if (stopped) return nullptr;
        Job* best = lookups.empty() ? nullptr : &*lookups.begin();
        for (std::size_t i = lanes_used; i-- > 0;) {
            ReadLane& lane = lanes[i];
            if (lane.reads.empty()) continue;
            if (unblocked) return &*lane.reads.begin();
            if (has_room(lane) && (best == nullptr || lane.reads.begin()->order.first < best->order.first))
                best = &*lane.reads.begin();
        }
        return best;
    }

    /// At least as many as `next` would give.
    [[nodiscard]] std::size_t startable() noexcept {
        if (next() == nullptr) return 0;
        std::size_t count = queued_lookups;
        for (const ReadLane& lane : std::span(lanes).first(lanes_used))
            count += std::min(lane.queued, window - std::min(window, lane.ahead));
        return std::max<std::size_t>(count, 1);
    }

    void enqueue(Job& job, Urgency urgency) noexcept {
        job.order.first = -std::int64_t{urgency.priority};
        job.lane = urgency.lateness;
        lanes_used = std::max<std::size_t>(lanes_used, job.lane + 1U);
        auto& tree = job.kind == Job::Kind::look_up ? lookups : lanes[job.lane].reads;
        tree.insert(tree.end(), job);
        job.state = State::queued;
        ++queued_like(job);
    }

    std::size_t& queued_like(const Job& job) noexcept {
        return job.kind == Job::Kind::look_up ? queued_lookups : lanes[job.lane].queued;
    }

    void take_back(Job& job) noexcept {
        if (job.state == State::queued) {
            job.TreeHook<Job>::unlink();
            --queued_like(job);
        }
        job.ChainHook<Job>::unlink();
        job.state = State::with_host;
    }

    void run(Job& job, Lock& lock) noexcept {
        job.state = State::running;
        ++running;
        lock.unlock();
        {
            const Seal seal(*owner);
            job.run();
        }
        lock.lock();
        --running;
    }

    bool run_next(Lock& lock) noexcept {
        Job* const job = next();
        if (job == nullptr) return false;
        take_back(*job);
        if (job->kind != Job::Kind::look_up) {
            unblocked = false;
            job->ahead = true;
            ++lanes[job->lane].ahead;
            lanes[job->lane].bytes_ahead += job->info().size;
        }
        run(*job, lock);
        job->state = State::done;
        done.push_back(*job);
        has_done.store(true, std::memory_order_relaxed);
        work_done.notify_all();
        return true;
    }

    void work() noexcept {
        Lock lock(mutex);
        while (!stopped && !dismissed) {
            if (!run_next(lock)) work_added.wait(lock);
        }
    }

    const Seal::Owner* owner;
    mutable std::mutex mutex;
    std::condition_variable work_added;
    std::condition_variable work_done;
    Tree<Job, Job, OrderOfJob> lookups;

    std::size_t queued_lookups = 0;
    Chain<Job, Job> done;
    /// Lets an idle tick skip the lock.
    std::atomic<bool> has_done{false};
    unsigned running = 0;
    bool stopped = false;
    /// The workers are to end, though the queue goes on.
    bool dismissed = false;

    std::array<ReadLane, Urgency::most_lateness + 1> lanes;
    std::size_t lanes_used = 1;
    std::size_t always_ahead = 1;
    std::size_t window = fewest_ahead;
    bool unblocked = false;

    /// Offers that the executor has, and those that it destroyed without running them.
    std::size_t offers = 0;
    std::size_t spurned = 0;
};

/// What an executor's job and its copies share: the right to run one job of the queue.
class JobQueue::Offer {
public:
    explicit Offer(std::shared_ptr<Shared> shared) noexcept : shared_(std::move(shared)) {
        const Lock lock(shared_->mutex);
        ++shared_->offers;
    }
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;
    ~Offer() {
        const Lock lock(shared_->mutex);
        if (close()) ++shared_->spurned;
    }

    void take() noexcept {
        Lock lock(shared_->mutex);
        if (close()) shared_->run_next(lock);
    }
    void take_back() noexcept {
        const Lock lock(shared_->mutex);
        close();
    }

private:
    bool close() noexcept {
        if (!std::exchange(open_, false)) return false;
        --shared_->offers;
        return true;
    }

    std::shared_ptr<Shared> shared_;
    bool open_ = true;
};

JobQueue::JobQueue(const Seal::Owner& owner, const ResourceOptions& options)
    : shared_(std::make_shared<Shared>(owner)) {
    configure(options);
}

void JobQueue::configure(const ResourceOptions& options) {
    executor_ = options.executor;
    Lock lock(shared_->mutex);
    shared_->dismissed = true;
    shared_->work_added.notify_all();
    lock.unlock();
    workers_.join();
    lock.lock();
    shared_->dismissed = false;
    news_ = true;
    workers_wanted_ = executor_ ? 0 : options.workers.value_or(Workers::usual_count());
    alone_ = !executor_ && workers_wanted_ == 0;
    shared_->always_ahead = std::max(workers_wanted_, 2U);
    shared_->window = 2 * std::clamp(options.tick_budget.count, fewest_ahead / 2, most_ahead / 2);
}

void JobQueue::push(Job& job, Urgency urgency, std::uint64_t serial) noexcept {
    const Lock lock(shared_->mutex);
    job.order.second = serial;
    shared_->enqueue(job, urgency);
    news_ = true;
}

void JobQueue::wake() {
    if (executor_) return offer_to_executor();
    if (!std::exchange(news_, false) || workers_wanted_ == 0) return;
    Lock lock(shared_->mutex);
    const std::size_t startable = shared_->startable();
    lock.unlock();
    if (startable == 0) return;
    if (workers_.count() < workers_wanted_) {
        workers_.start(workers_wanted_, [shared = shared_.get()] { shared->work(); });
        alone_ = workers_.count() == 0;
    }
    startable == 1 ? shared_->work_added.notify_one() : shared_->work_added.notify_all();
}

void JobQueue::offer_to_executor() {
    const auto wanted = [this] {
        const Lock lock(shared_->mutex);
        const std::size_t startable = shared_->startable();
        shared_->spurned = std::min(shared_->spurned, startable);
        return startable - std::min(startable, shared_->offers + shared_->spurned);
    };
    // An executor may call back in, which changes the count.
    for (std::size_t left = wanted(); left != 0; left = std::min(left - 1, wanted())) {
        const auto offer = std::make_shared<Offer>(shared_);
        Finally refused([&] { offer->take_back(); });
        executor_([offer] { offer->take(); });
        refused.dismiss();
    }
}

void JobQueue::reorder(Job& job, Urgency urgency) noexcept {
    const Lock lock(shared_->mutex);
    if (job.state != State::queued) return;
    shared_->take_back(job);

    shared_->enqueue(job, urgency);
    news_ = true;
}

bool JobQueue::withdraw(Job& job) noexcept {
    const Lock lock(shared_->mutex);
    if (job.state == State::running) return false;
    shared_->take_back(job);
    return true;
}

void JobQueue::recall(Job& job) noexcept {
    Lock lock(shared_->mutex);
    shared_->work_done.wait(lock, [&] { return job.state != State::running; });
    shared_->take_back(job);
}

void JobQueue::complete(Job& job) noexcept {
    Lock lock(shared_->mutex);
    shared_->work_done.wait(lock, [&] { return job.state != State::running; });
    const bool has_run = job.state == State::done;
    shared_->take_back(job);
    if (!has_run) shared_->run(job, lock);
    job.state = State::with_host;
}

Job* JobQueue::collect() noexcept {
    if (!shared_->has_done.load(std::memory_order_relaxed)) return nullptr;
    const Lock lock(shared_->mutex);
    Job* const job = shared_->done.empty() ? nullptr : &shared_->done.front();
    if (job != nullptr) shared_->take_back(*job);
    shared_->has_done.store(!shared_->done.empty(), std::memory_order_relaxed);
    return job;
}

void JobQueue::make_room(Job& job) noexcept {
    if (!std::exchange(job.ahead, false)) return;
    const Lock lock(shared_->mutex);
    --shared_->lanes[job.lane].ahead;
    shared_->lanes[job.lane].bytes_ahead -= job.info().size;
    news_ = true;
}

void JobQueue::unblock() noexcept {
    const Lock lock(shared_->mutex);
    if (shared_->running != 0 || !shared_->done.empty() || shared_->next() != nullptr) return;
    shared_->unblocked = std::ranges::any_of(shared_->lanes, [](const ReadLane& lane) { return lane.queued != 0; });
    news_ = news_ || shared_->unblocked;
}

std::optional<std::int32_t> JobQueue::left_to_tick() const noexcept {
    if (!alone_ && !executor_) return std::nullopt;
    const Lock lock(shared_->mutex);
    const Job* const job = alone_ || shared_->spurned != 0 ? shared_->next() : nullptr;
    return job != nullptr ? std::optional(static_cast<std::int32_t>(-job->order.first)) : std::nullopt;
}

void JobQueue::run_in_tick() noexcept {
    Lock lock(shared_->mutex);
    if (shared_->spurned != 0) --shared_->spurned;
    shared_->run_next(lock);
}

bool JobQueue::started(const Job& job) const noexcept {
    const Lock lock(shared_->mutex);
    return job.state == State::running || job.state == State::done;
}

void JobQueue::stop() noexcept {
    {
        Lock lock(shared_->mutex);
        shared_->stopped = true;
        shared_->work_added.notify_all();
        // A `decode` that an executor runs on the host's thread may be what shuts the host down.
        shared_->work_done.wait(lock, [this] { return shared_->running <= Seal::depth(*shared_->owner); });
    }
    workers_.join();
}

}  // namespace ebb::detail
