#include "host/inbox.hpp"

#include <ebb/detail/attempt.hpp>
#include <ebb/diagnostics.hpp>

#include <utility>

namespace ebb::detail {
namespace {

/// It grows while this much is still free, so that a failed allocation loses nothing.
constexpr std::size_t spare_room = 8;
constexpr std::size_t most_room_kept = 4096;

void shrink(std::vector<Inbox::Work>& list) noexcept {
    if (list.capacity() <= most_room_kept || !list.empty()) return;
    if (std::vector<Inbox::Work> small; attempt([&] { small.reserve(spare_room); })) list.swap(small);
}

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
    crowded_ = false;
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

void Inbox::give_back_room() noexcept {
    shrink(running_);
    const std::lock_guard lock(mutex_);
    shrink(waiting_);
}

bool Inbox::empty_into(const std::function<void(const Work&)>& run) noexcept {
    if (!running_.empty()) return false;
    if (!has_work_) {
        if (std::exchange(crowded_, false)) give_back_room();
        return false;
    }
    {
        const std::lock_guard lock(mutex_);
        running_.swap(waiting_);
        has_work_ = false;
    }
    for (Work& work : running_) {
        run(work);
        work = nullptr;
    }
    const bool was_crowded = std::exchange(crowded_, running_.size() > most_room_kept / 2);
    running_.clear();
    if (!was_crowded || !crowded_) give_back_room();
    return true;
}

}  // namespace ebb::detail
