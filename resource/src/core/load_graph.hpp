#pragma once

#include <ebb/detail/finally.hpp>

#include "core/load_task.hpp"

namespace ebb::detail {

/// The assets in flight and the dependencies among them. It gives requests their outcomes, but calls no callback.
class LoadGraph {
public:
    LoadGraph(Catalog& catalog, AssetStore& store, const ResourceOptions& options)
        : catalog_(catalog), store_(store), reads_(options) {}

    /// As `Catalog::locate`, with the key under which the asset is, or would be, loaded.
    Result<Source> locate(std::string_view name, Name label);
    /// Makes the request wait for its asset, or gives it an outcome at once. Call `wake` afterwards, unless blocking.
    void start(Request& request, TypeId type, const LoadOptions& options);
    void wake() { reads_.wake(); }
    /// Takes a request off its task or off the ended ones, and drops the work that nobody else wants.
    void withdraw(Request& request);
    void raise_priority(LoadTask& task, std::int32_t priority);
    /// Does all that a blocking request waits for.
    void complete(Request& request);
    /// Reads or finishes one asset. False if none is ready.
    bool step();

    /// The tasks that `roots` wait for, dependencies first.
    std::vector<LoadTask*> closure(std::span<LoadTask* const> roots);
    [[nodiscard]] std::vector<LoadStatus> status() const;
    [[nodiscard]] bool idle() const noexcept { return live_tasks_ == 0; }
    [[nodiscard]] bool finishing() const noexcept { return finishing_ != 0; }
    /// The mounts and names of the files in flight.
    [[nodiscard]] std::set<std::pair<std::size_t, std::string>> files() const;
    /// Waits for the workers, and disposes of what they bring. It may be called again.
    void stop();

    /// Whether a mount, a bundle or a `decode` is running on the host's thread. They must leave the graph alone.
    [[nodiscard]] bool sealed() const noexcept { return seals_ != 0 || reads_.reading_here(); }
    [[nodiscard]] auto seal() noexcept {
        ++seals_;
        return Finally([this] { --seals_; });
    }

    /// Requests with an outcome, oldest first.
    List<Request, Request> ended;

private:
    class Planner;

    void end(Request& request, Result<AnyAsset> outcome);
    void receive(LoadTask& task);
    void finish(LoadTask& task);
    void fail(LoadTask& task, const Error& cause);
    /// Takes tasks out of the graph, with those that only they wanted. What they held is left to the scopes.
    void abandon(std::vector<LoadTask*> tasks, std::span<ScopeState* const> scopes);
    void recycle(LoadTask& task);
    static void connect(LoadTask& user, LoadTask& used);
    /// Cuts a task's last edge, and returns the task at its other end.
    static LoadTask& cut_need(LoadTask& user);
    static LoadTask& cut_user(LoadTask& used);

    Catalog& catalog_;
    AssetStore& store_;
    ReadQueue reads_;
    IdMap<LoadTask> tasks_;
    /// Decoded, with every dependency loaded.
    IndexedHeap<LoadOrder, LoadTask, &LoadTask::ready_position> ready_;
    /// Abandoned ones that a worker still has count too.
    std::size_t live_tasks_ = 0;
    std::uint64_t serials_ = 0;
    std::uint64_t visits_ = 0;
    unsigned seals_ = 0;
    unsigned finishing_ = 0;
};

/// How many names a message gives at each end of a long chain.
inline constexpr std::size_t chain_end = 8;

/// Such as "a.gltf -> b.mtl -> ", for a chain of `length` names. `names` may lack the middle that is left out.
std::string chain_text(std::span<const Name> names, std::size_t length);

}  // namespace ebb::detail
