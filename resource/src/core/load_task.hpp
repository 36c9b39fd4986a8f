#pragma once

#include "core/asset_store.hpp"
#include "core/read_queue.hpp"
#include "core/scope_state.hpp"

namespace ebb::detail {

struct LoadTask;

/// Somebody's wish for an asset. It waits in a task's list, and then, with its outcome, in the list of ended requests.
struct Request final : IReference, Hook<Request>, IdMapHook<Request> {
    std::uint64_t id = 0;
    Name name;
    /// Null if it has none.
    std::shared_ptr<ScopeState> scope;
    /// Empty for a preload.
    ResourceManager::Callback callback;
    /// Null once it has an outcome.
    LoadTask* task = nullptr;
    std::optional<Result<AnyAsset>> outcome;
    /// The most assets it has been seen to wait for.
    std::size_t assets_to_load = 0;
    /// Its caller waits for the outcome, so it never joins the ended requests.
    bool blocking = false;

    void clear() override {
        callback = nullptr;
        scope.reset();
        outcome.reset();
        task = nullptr;
        assets_to_load = 0;
    }
};

/// One asset on its way. It is read at once, and finished after its dependencies.
struct LoadTask final : IReference, ReadJob, IdMapHook<LoadTask> {
    enum class Stage : std::uint8_t { planning, reading, decoded, finishing, abandoned };

    /// One end of an edge, which knows where the other is stored, so that edges are cut in O(1).
    struct Edge {
        LoadTask* task;
        std::size_t mirror;
    };

    Stage stage = Stage::planning;
    std::int32_t priority = 0;
    std::uint64_t serial = 0;
    Lease<ResourceObject> bundle_lease;
    std::vector<Name> dependencies;
    /// The dependencies that are loaded.
    Pins pins;
    /// The dependencies that are not.
    std::vector<Edge> needs;
    std::vector<Edge> needed_by;
    List<Request, Request> requests;
    std::uint32_t ready_position = not_in_heap;
    std::uint64_t visit = 0;
    /// While a failure spreads: the dependency it came through, how far the cause is, and where the end of the chain
    /// starts that a message names.
    const LoadTask* failed_through = nullptr;
    std::size_t failure_distance = 0;
    const LoadTask* failure_tail = nullptr;

    [[nodiscard]] LoadOrder order() const noexcept { return {-std::int64_t{priority}, serial}; }
    [[nodiscard]] bool wanted() const noexcept { return !requests.empty() || !needed_by.empty(); }

    void clear() override {
        result.reset();
        source = {};
        bundle.reset();
        bundle_lease.reset();
        dependencies.clear();
        pins.clear();
        stage = Stage::planning;
        serial = 0;
        visit = 0;
        failed_through = nullptr;
        failure_distance = 0;
    }
};

}  // namespace ebb::detail
