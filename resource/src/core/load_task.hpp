#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include "core/bundle_store.hpp"
#include "core/job.hpp"
#include "core/load_meter.hpp"
#include "core/request.hpp"

namespace ebb::detail {

/// The lists that an edge or a task can be in.
struct OfUser;
struct OfUsed;
struct AllTasks;
struct Suspects;
struct Visited;
struct Turn;

/// An edge from a task to one of its dependencies.
struct Need final : IReference, ChainHook<OfUser>, ChainHook<OfUsed> {
    LoadTask* user = nullptr;
    /// Null once that has arrived. From then on `asset` is pinned.
    LoadTask* task = nullptr;
    ObjectId asset;
    /// Among the user's dependencies.
    std::size_t position = 0;

    void clear() override {}
};

/// The plain part of a task.
struct TaskState : Urgency {
    enum class Stage : std::uint8_t {
        /// The next mount to ask is the host's to call.
        searching,
        /// It is a job's.
        searching_away,
        /// Its file is known, but not yet all that this leads to.
        planning,
        /// Its job is in the queue.
        reading,
        read,
        finishing,
        ended,
    };

    Stage stage = Stage::searching;
    /// Until its file is known, the name as it was asked for.
    Name key;
    /// Whether the key leads to it.
    bool listed = false;

    /// Hot reload has heard that its file changed.
    bool outdated = false;
    /// Set for a reload.
    ObjectId replaces;

    /// Its own number, and that of the first task of the request that led to it.
    std::uint64_t number = 0;
    std::uint64_t origin = 0;
    /// Given when it is planned, and so after its dependencies'.
    std::uint64_t serial = 0;
    /// How many of its dependencies have their edge.
    std::size_t met = 0;
    /// How many assets have been loaded for it.
    std::size_t arrived = 0;
    /// The last walk of each kind that came by.
    std::uint64_t plan_walk = 0;
    std::uint64_t load_walk = 0;
    std::uint64_t probe_walk = 0;
    /// While a failure spreads: the dependency it came through, how far the cause is, and where the end of the chain
    /// starts that a message names.
    const LoadTask* failed_through = nullptr;
    std::size_t failure_distance = 0;
    const LoadTask* failure_tail = nullptr;
};

/// One asset on its way: it is looked up, planned, read, decoded and finished, and can pause after each step.
struct LoadTask final : IReference,
                        TaskState,
                        Job,
                        IdMapHook<LoadTask>,
                        ChainHook<AllTasks>,
                        ChainHook<Suspects>,
                        ChainHook<Visited>,
                        TreeHook<Turn> {
    [[nodiscard]] bool identified() const noexcept { return stage >= Stage::planning; }
    [[nodiscard]] bool planned() const noexcept { return stage > Stage::planning; }
    [[nodiscard]] bool wanted() const noexcept { return !requests.empty() || !users.empty(); }
    /// The next dependency that has no edge yet, or null.
    [[nodiscard]] const std::string* unmet() const noexcept {
        if (stage != Stage::planning && stage != Stage::read) return nullptr;
        const std::vector<std::string>& scanned = info().dependencies;
        if (met < scanned.size()) return &scanned[met];
        return stage == Stage::read && met - scanned.size() < added.size() ? &added[met - scanned.size()] : nullptr;
    }
    /// Whether all that it needs is known.
    [[nodiscard]] bool settled() const noexcept { return planned() && unmet() == nullptr && unplanned.empty(); }
    [[nodiscard]] bool ready() const noexcept { return stage == Stage::read && settled() && waiting.empty(); }
    /// That of its dependencies.
    [[nodiscard]] Urgency passed_on() const noexcept {
        const bool decoded = stage == Stage::read && !added.empty();
        return {priority, std::min(static_cast<std::uint8_t>(lateness + (decoded ? 1 : 0)), most_lateness)};
    }
    /// For messages. A worker leaves it alone.
    [[nodiscard]] Name label() const noexcept { return path.empty() ? key : path; }

    void clear() override {
        forget_read();
        bundle.reset();
        loader.reset();
        lookup = {};
        path = {};
        bundle_lease.reset();
        meters.clear();
        own_meter.reset();
        static_cast<TaskState&>(*this) = {};
    }

    Lease<ResourceObject> bundle_lease;
    /// Its edges, by how far their other ends have come.
    Chain<Need, OfUser> unplanned;
    Chain<Need, OfUser> waiting;
    Chain<Need, OfUser> loaded;
    Chain<Need, OfUsed> users;
    Chain<Request, Request> requests;
    /// Those that count it, and the one that its own requests' tickets share.
    std::vector<std::shared_ptr<LoadMeter>> meters;
    std::shared_ptr<LoadMeter> own_meter;
    std::size_t references = 0;
};

inline void intrusive_ptr_add_ref(LoadTask* task) noexcept { ++task->references; }
inline void intrusive_ptr_release(LoadTask* task) noexcept {
    if (--task->references == 0) const Ref<LoadTask> released(task);
}

/// Keeps a task in memory, though user code may end it meanwhile.
using TaskRef = boost::intrusive_ptr<LoadTask>;

}  // namespace ebb::detail
