#pragma once

#include <ebb/resource_manager.hpp>

#include "core/catalog.hpp"
#include "core/hooks.hpp"

namespace ebb::detail {

struct LoadTask;
class ScopeState;

/// The further lists that a request can be in.
struct InScope;
struct InBook;
struct Unplanned;
struct Abandoned;

/// Somebody's wish for an asset. It waits in a task's list, and then, with its outcome, in the list of ended requests.
struct Request final : IReference,
                       ChainHook<Request>,
                       ChainHook<InScope>,
                       ChainHook<InBook>,
                       ChainHook<Unplanned>,
                       ChainHook<Abandoned>,
                       IdMapHook<Request> {
    std::uint64_t id = 0;
    Name name;
    TypeId type = TypeId::of<void>();
    /// Null if it has none.
    std::shared_ptr<ScopeState> scope;
    /// Empty for a preload.
    ResourceManager::Callback callback;
    /// Null once it has an outcome.
    LoadTask* task = nullptr;
    std::optional<Result<AnyAsset>> outcome;
    /// Its caller waits for the outcome, so it never joins the ended requests.
    bool blocking = false;
    /// If set, a failure lists here the files whose change might mend it.
    std::vector<Sighting>* culprits = nullptr;
    /// For a reload that succeeds: the version that it replaced.
    AssetVersion* earlier = nullptr;
    /// How many assets were loaded for it alone.
    std::size_t assets_loaded = 0;
    /// The most that its ticket has told.
    float progress = 0;

    void clear() override {
        callback = nullptr;
        scope.reset();
        outcome.reset();
        task = nullptr;
        assets_loaded = 0;
        progress = 0;
    }
};

}  // namespace ebb::detail
