#include <ebb/detail/resource_seam.hpp>

#include "core/runtime.hpp"

namespace ebb::detail {

void ResourceSeam::listen(ScopeListener& listener) const { manager_.runtime_->listeners.push_back(&listener); }

void ResourceSeam::stop_listening(ScopeListener& listener) const noexcept {
    std::erase(manager_.runtime_->listeners, &listener);
}

bool ResourceSeam::is_open(ScopeId scope) const noexcept { return manager_.runtime_->is_open(scope); }

void ResourceSeam::abandon(const LoadTicket& ticket) const { manager_.runtime_->abandon(ticket.id_); }

}  // namespace ebb::detail
