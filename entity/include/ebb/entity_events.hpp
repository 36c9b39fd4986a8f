#pragma once

#include <ebb/entity_handle.hpp>
#include <ebb/error.hpp>
#include <ebb/pool_config.hpp>
#include <ebb/scope.hpp>

#include <optional>

namespace ebb {

// The entity layer posts these on the EventBus. Whoever subscribes before the end of the tick gets them.

enum class ShowOutcome : std::uint8_t { shown, failed, cancelled };

/// Posted once for every show that returned a handle.
struct ShowEnded {
    EntityHandle entity;
    /// The caller's id.
    std::uint64_t id = 0;
    Name group;
    Name asset;
    ShowOutcome outcome = ShowOutcome::shown;
    /// Set if it failed. With no subscriber at that time, the failure goes to the diagnostics handler too.
    std::optional<Error> error;
};

/// Posted once for every entity that was shown.
struct EntityHidden {
    EntityHandle entity;
    std::uint64_t id = 0;
    Name group;
    Name asset;
};

/// Posted once for every warm-up.
struct WarmupFinished {
    /// `WarmupTicket::id`.
    std::uint64_t id = 0;
    WarmupPhase phase = WarmupPhase::on_demand;
    Progress progress;
    bool cancelled = false;
    /// The first failure, which may be that the group had no room. Failures also go to the diagnostics handler.
    std::optional<Error> error;
};

}  // namespace ebb
