#include <ebb/detail/resource_seam.hpp>

#include "core/runtime.hpp"

namespace ebb::detail {

void ResourceSeam::listen(ScopeListener& listener) const { manager_.runtime_->listeners.push_back(&listener); }

void ResourceSeam::stop_listening(ScopeListener& listener) const noexcept {
    std::erase(manager_.runtime_->listeners, &listener);
}

bool ResourceSeam::is_open(ScopeId scope) const noexcept { return manager_.runtime_->scopes.is_open(scope); }

std::size_t ResourceSeam::excess_bytes() const noexcept {
    const AnyPool& assets = manager_.asset_pool();
    const std::size_t bytes = assets.stats().bytes;
    return bytes - std::min(bytes, assets.options().byte_budget);
}

void ResourceSeam::abandon(const LoadTicket& ticket) const { manager_.runtime_->requests.abandon(ticket.id_); }

}  // namespace ebb::detail
