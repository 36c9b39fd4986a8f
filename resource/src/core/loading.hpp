#pragma once

#include <map>

#include "core/asset_store.hpp"
#include "core/load_graph.hpp"

namespace ebb::detail {

/// The files that loads have failed on while hot reload was on.
struct FailedFiles {
    static constexpr std::size_t most = 4096;

    bool noting = false;
    /// By the id of the name.
    std::map<std::uint32_t, Sighting> files;
    /// Files that are not loaded and have changed, of which the game is yet to hear.
    std::vector<Name> changed;
};

/// The parts that the steps of a load work on.
struct Loading {
    Loading(ObjectPoolManager& pools, LoadedAssets& loaded, const ResourceOptions& options,
            std::function<std::vector<Name>(const ObjectBase&)> scopes_holding)
        : bundles(pools, options.bundle_expiry),
          store(pools, loaded, options, std::move(scopes_holding)),
          jobs(owner, options) {}

    /// Whether a mount, a bundle or a `decode` is running on this thread.
    [[nodiscard]] bool sealed() const noexcept { return Seal::depth(owner) != 0; }
    template <class Call>
    auto sealed(Call call) const {
        const Seal seal(owner);
        return call();
    }

    /// As `LoadGraph::fail`, but it notes the files, and does nothing to a task that has ended.
    void fail(LoadTask& task, const Error& cause, bool complete = false, std::span<const Sighting> reads = {}) noexcept;

    /// Takes a step of a task. If that throws, the task fails, and the exception passes.
    template <class Step>
    void attempt(LoadTask& task, [[maybe_unused]] const Error& threw, Step step) {
        const TaskRef kept(&task);
#if __cpp_exceptions
        try {
            step();
        } catch (const std::bad_alloc&) {
            fail(task, memory_error());
            throw;
        } catch (...) {
            fail(task, threw);
            throw;
        }
#else
        step();
#endif
    }

    Seal::Owner owner;
    Catalog catalog;
    BundleStore bundles;
    AssetStore store;
    JobQueue jobs;
    LoadGraph graph{jobs};

    FailedFiles failed;
};

}  // namespace ebb::detail
