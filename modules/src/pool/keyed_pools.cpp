#include <ebb/diagnostics.hpp>
#include <ebb/keyed_pools.hpp>

#include <fmt/core.h>

#include "pool/emptied_keys.hpp"
#include "pool/pool_set.hpp"

namespace ebb {

using detail::PoolAccess;

KeyedPools::KeyedPools() : emptied_(std::make_unique<detail::EmptiedKeys>()) {}

KeyedPools::~KeyedPools() = default;

detail::PoolCore* KeyedPools::find(Name key) const noexcept {
    const detail::PoolSet& set = PoolAccess::set(manager_);
    return set.host->on_own_thread() ? set.find(key) : nullptr;
}

void KeyedPools::note_new(Name key) noexcept {
    if (PoolAccess::set(manager_).host->on_own_thread()) emptied_->note_new(key);
}

void KeyedPools::discard(detail::PoolEntry& taken) noexcept {
    detail::PoolCore& pool = taken.pool();
    const detail::Guard guard(pool.host());
    pool.discard(taken);
    const auto is_dead = [](const detail::PoolCore* key) {
        return key != nullptr && key->size() == 0 && key->options().capacity == unlimited;
    };
    std::optional<Name> oldest;
    if (is_dead(&pool)) detail::attempt([&] { oldest = emptied_->add(pool.name()); });
    if (oldest && is_dead(find(*oldest))) pool.set().close(find(*oldest)->shared_from_this());
}

Result<> KeyedPools::check_type(const detail::PoolCore& pool, std::uint32_t type) {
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
    if (!PoolAccess::set(manager_).check("KeyedPools::get")) return nullptr;
    detail::PoolCore* const pool = find(key);
    return pool != nullptr && check_type(*pool, type) ? pool->spawn(Name()).in_use() : nullptr;
}

std::size_t KeyedPools::size(Name key) const {
    const detail::PoolCore* const pool = PoolAccess::set(manager_).find(key);
    return pool != nullptr ? pool->size() : 0;
}

void KeyedPools::clear(Name key) {
    if (!PoolAccess::set(manager_).check("KeyedPools::clear")) return;
    detail::PoolCore* const pool = find(key);
    if (pool == nullptr) return;
    manager_.destroy(detail::PoolAccess::pool<ObjectBase>(pool->shared_from_this())).value();
}

void KeyedPools::clear_all() {
    for (const AnyPool& pool : manager_.pools()) clear(pool.name());
}

}  // namespace ebb
