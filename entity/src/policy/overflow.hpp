#pragma once

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// A spawned instance for a request that found none idle, as the pool's profile allows. It may be uninitialized.
/// It needs a Guard.
Result<Instance*> provide_instance(InstancePool& pool, ScopeId scope);

}  // namespace ebb::detail
