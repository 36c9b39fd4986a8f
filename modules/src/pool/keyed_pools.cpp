#include <ebb/diagnostics.hpp>
#include <ebb/keyed_pools.hpp>

#include <fmt/core.h>

#include "pool/pool_set.hpp"

namespace ebb {

detail::PoolCore* KeyedPools::find(Name key) const noexcept { return detail::PoolAccess::set(manager_).find(key); }

Result<> KeyedPools::check_type(const detail::PoolCore& pool, std::uint32_t type) {
    if (Result<> usable = pool.check("KeyedPools"); !usable) return usable;
    if (pool.type() == type) return {};
    return detail::refuse(ErrorCode::wrong_type,
                          fmt::format("key \"{}\" holds values of another type", pool.name().view()));
}

Result<> KeyedPools::check_sizes(Name key, std::size_t max, std::size_t prefill) {
    if (prefill <= max) return {};
    return detail::refuse(ErrorCode::invalid_argument,
                          fmt::format("key \"{}\": a prefill of {} is above the max of {}", key.view(), prefill, max));
}

Name KeyedPools::type_key(std::string_view type, std::uint32_t index) {
    return fmt::format("{} (type {})", type, index);
}

detail::PoolEntry* KeyedPools::take(Name key, std::uint32_t type) {
    detail::PoolCore* const pool = find(key);
    return pool != nullptr && check_type(*pool, type) ? pool->spawn(Name()).in_use() : nullptr;
}

std::size_t KeyedPools::size(Name key) const {
    const detail::PoolCore* const pool = find(key);
    return pool != nullptr ? pool->size() : 0;
}

void KeyedPools::clear(Name key) {
    detail::PoolCore* const pool = find(key);
    if (pool == nullptr || !pool->check("KeyedPools::clear")) return;
    manager_.destroy(detail::PoolAccess::pool<ObjectBase>(pool->shared_from_this())).value();
}

void KeyedPools::clear_all() {
    for (const AnyPool& pool : manager_.pools()) clear(pool.name());
}

}  // namespace ebb
