#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace ebb::detail {

/// Hears from the system which names come and go in some folders, so that these need not be listed again. Only Linux
/// tells, and only of this machine's changes; so no answer may rest on it alone. Any thread.
class FolderEvents {
public:
    struct Event {
        std::string name;
        bool came = false;
    };

    /// Stands for one call of `follow`. The default stands for none.
    struct Ticket {
        int watch = -1;
        std::uint64_t serial = 0;
    };

    FolderEvents() = default;
    FolderEvents(const FolderEvents&) = delete;
    FolderEvents& operator=(const FolderEvents&) = delete;
    ~FolderEvents();

    /// Starts to collect a folder's events, if the system is willing.
    Ticket follow(const std::filesystem::path& folder);
    void forget(Ticket ticket);
    /// The events since the last call, in order. Nothing if some may have been lost; the ticket is then void.
    std::optional<std::vector<Event>> take(Ticket ticket);

private:
    struct Queue {
        std::uint64_t serial = 0;
        std::vector<Event> events;
    };

    void receive();
    void end(int watch);

    std::mutex mutex_;
    int descriptor_ = -1;
    std::uint64_t serials_ = 0;
    std::map<int, Queue> queues_;
};

}  // namespace ebb::detail
