#include "content/folder_events.hpp"

#include <ebb/detail/finally.hpp>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#ifdef __linux__
#include <sys/inotify.h>
#include <unistd.h>
#endif

namespace ebb::detail {

void FolderEvents::forget(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    const auto queue = queues_.find(ticket.watch);
    if (queue != queues_.end() && queue->second.serial == ticket.serial) end(ticket.watch);
}

std::optional<std::vector<FolderEvents::Event>> FolderEvents::take(Ticket ticket) {
    if (ticket.watch < 0) return std::nullopt;
    const std::lock_guard lock(mutex_);
    receive();
    const auto queue = queues_.find(ticket.watch);
    if (queue == queues_.end() || queue->second.serial != ticket.serial) return std::nullopt;
    return std::exchange(queue->second.events, {});
}

#ifdef __linux__

FolderEvents::~FolderEvents() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

FolderEvents::Ticket FolderEvents::follow(const std::filesystem::path& folder) {
    const std::lock_guard lock(mutex_);
    if (descriptor_ < 0) descriptor_ = ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    const int watch = ::inotify_add_watch(descriptor_, folder.c_str(), IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR);
    if (watch < 0) return {};
    // A folder that was renamed keeps its watch, which its earlier ticket must not share.
    queues_[watch] = {++serials_, {}};
    return {watch, serials_};
}

void FolderEvents::end(int watch) {
    ::inotify_rm_watch(descriptor_, watch);
    queues_.erase(watch);
}

void FolderEvents::receive() {
    // Bounds what is kept for a folder that nobody asks about any more.
    constexpr std::size_t most_events = 16'384;
    // Also after an exception, which would drop the events in the buffer.
    bool whole = false;
    const Finally void_all([&] {
        while (!whole && !queues_.empty()) end(queues_.begin()->first);
    });
    std::array<char, 4096> buffer;
    ssize_t size = 0;
    while ((size = ::read(descriptor_, buffer.data(), buffer.size())) > 0) {
        inotify_event event{};
        for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
            std::memcpy(&event, at, sizeof event);
            if ((event.mask & IN_Q_OVERFLOW) != 0) return;
            const auto queue = queues_.find(event.wd);
            if (queue == queues_.end()) continue;
            if (event.len == 0 || queue->second.events.size() == most_events) {
                end(event.wd);
            } else {
                queue->second.events.push_back({at + sizeof event, (event.mask & (IN_CREATE | IN_MOVED_TO)) != 0});
            }
        }
    }
    whole = errno == EAGAIN;
}

#else

FolderEvents::~FolderEvents() = default;
FolderEvents::Ticket FolderEvents::follow(const std::filesystem::path& /*folder*/) { return {}; }
void FolderEvents::end(int /*watch*/) {}
void FolderEvents::receive() {}

#endif

}  // namespace ebb::detail
