#include "host/inbox.hpp"

#include <ebb/detail/attempt.hpp>
#include <ebb/diagnostics.hpp>

namespace ebb::detail {
namespace {

/// It grows while this much is still free, so that a failed allocation loses nothing.
constexpr std::size_t spare_room = 8;
constexpr std::size_t most_room_kept = 4096;

}  // namespace

void Inbox::open() {
    const std::lock_guard lock(mutex_);
    waiting_.reserve(spare_room);
    running_.reserve(spare_room);
    intake_ = Intake::everything;
}

void Inbox::restrict_to(Intake intake) noexcept {
    const std::lock_guard lock(mutex_);
    intake_ = intake;
}

void Inbox::discard() noexcept {
    std::vector<Work> dropped;
    running_ = std::vector<Work>();
    const std::lock_guard lock(mutex_);
    intake_ = Intake::nothing;
    dropped.swap(waiting_);
    has_work_ = false;
}

bool Inbox::put(Work work, Intake needed) noexcept {
    {
        const std::lock_guard lock(mutex_);
        if (intake_ < needed) return false;
        if (waiting_.capacity() - waiting_.size() < spare_room)
            attempt([&] { waiting_.reserve(2 * waiting_.capacity()); });
        if (waiting_.size() < waiting_.capacity()) {
            waiting_.push_back(std::move(work));
            has_work_ = true;
            return true;
        }
    }
    report(Severity::error, ErrorCode::out_of_memory, "there is no memory to pass work to a host's thread");
    return false;
}

bool Inbox::empty_into(const std::function<void(const Work&)>& run) noexcept {
    if (!has_work_ || !running_.empty()) return false;
    {
        const std::lock_guard lock(mutex_);
        running_.swap(waiting_);
        has_work_ = false;
    }
    for (Work& work : running_) {
        run(work);
        work = nullptr;
    }
    running_.clear();
    if (std::vector<Work> small; running_.capacity() > most_room_kept && attempt([&] { small.reserve(spare_room); }))
        running_.swap(small);
    return true;
}

}  // namespace ebb::detail
