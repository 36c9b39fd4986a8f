#pragma once

#include "core/asset_store.hpp"

namespace ebb::detail {

class Runtime;

/// Reloads changed assets and their dependents, all within one tick, so that the game never sees half of a change.
class HotReload {
public:
    explicit HotReload(Runtime& runtime) noexcept : runtime_(runtime) {}

    void set_interval(Duration interval) noexcept;
    [[nodiscard]] bool on() const noexcept { return interval_ != never; }
    /// Asks the mounts for changed files, if it is time to.
    void update();

private:
    void poll();
    void mark_edited();
    /// False if nothing was out of date.
    bool reload_outdated();
    [[nodiscard]] std::vector<AssetObject*> dependencies_first() const;
    Result<> swap(AssetObject& asset);

    Runtime& runtime_;
    Duration interval_ = never;
    Duration next_poll_ = never;
    /// By mount and name. A load in flight may have read the old file, so its change waits here until it has ended.
    std::set<std::pair<std::size_t, std::string>> changed_;
    /// Stays set if a loader throws, so that the next poll does the rest.
    bool has_work_ = false;
};

}  // namespace ebb::detail
