#include <ebb/diagnostics.hpp>
#include <ebb/object_pool.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "report/retention.hpp"

namespace ebb {

using detail::PoolCore;
using detail::PoolEntry;

namespace {

/// Runs a call that may release objects, and returns how many; on another thread, refuses it.
template <class Call>
std::size_t releasing(PoolCore& pool, std::string_view name, Call call) {
    if (!pool.check(name, false)) return 0;
    return detail::guarded(pool.host(), [&] {
        pool.set().catch_up();
        return call();
    });
}

}  // namespace

AnyPool::AnyPool()
    : core_(std::make_shared<detail::PoolSet>(std::make_shared<detail::HostCore>())->make_destroyed({}, {})) {}

std::vector<ObjectId> AnyPool::objects() const {
    std::vector<ObjectId> ids;
    if (!core_->check("objects", false)) return ids;
    for (const detail::SlotRef& object : core_->objects()) ids.push_back(detail::ObjectAccess::id(object));
    return ids;
}

std::size_t AnyPool::releasable_count() const {
    return releasing(*core_, "releasable_count", [this] {
        return static_cast<std::size_t>(std::ranges::count_if(core_->objects(), [](const detail::SlotRef& object) {
            return object.alive() != nullptr && PoolCore::releasable(*object.alive());
        }));
    });
}

bool AnyPool::can_spawn(Name name) const {
    return core_->check("can_spawn", false) && core_->candidate(name) != nullptr;
}

Result<> AnyPool::set_capacity(std::size_t capacity) const {
    PoolOptions changed = options();
    changed.capacity = capacity;
    return configure(changed);
}

Result<> AnyPool::set_expire_after(Duration expire_after) const {
    PoolOptions changed = options();
    changed.expire_after = expire_after;
    return configure(changed);
}

Result<> AnyPool::set_locked(ObjectId object, bool locked) const {
    const Result<PoolEntry*> entry = core_->resolve(object, "set_locked");
    if (!entry) return entry.error();
    core_->set_locked(**entry, locked);
    return {};
}

Result<> AnyPool::set_priority(ObjectId object, std::int32_t priority) const {
    const Result<PoolEntry*> entry = core_->resolve(object, "set_priority");
    if (!entry) return entry.error();
    core_->set_lane(**entry, priority, detail::IdleIndex::own_expiry(**entry));
    return {};
}

Result<> AnyPool::set_expire_after(ObjectId object, std::optional<Duration> expire_after) const {
    const Result<PoolEntry*> entry = core_->resolve(object, "set_expire_after");
    if (!entry) return entry.error();
    if (expire_after.value_or(never) < Duration::zero()) {
        return detail::refuse(ErrorCode::invalid_argument, "set_expire_after: the time cannot be negative");
    }
    core_->set_lane(**entry, (*entry)->home->priority, expire_after);
    return {};
}

std::size_t AnyPool::sweep() const {
    return releasing(*core_, "sweep", [this] { return core_->sweep(std::nullopt); });
}

std::size_t AnyPool::sweep(std::size_t count) const {
    return releasing(*core_, "sweep", [&] { return core_->sweep(count); });
}

std::size_t AnyPool::release_unused(const Budget& budget) const {
    detail::BudgetMeter meter(budget);
    return releasing(*core_, "release_unused", [&] { return core_->release_unused(meter); });
}

Result<> AnyPool::release(ObjectId object) const {
    const Result<PoolEntry*> resolved = core_->resolve(object, "release");
    if (!resolved) return resolved.error();
    PoolEntry& entry = **resolved;
    return detail::guarded(core_->host(), [&]() -> Result<> {
        if (PoolCore::releasable(entry)) {
            entry.pool().release(entry, ReleaseCause::requested);
        } else if (object) {
            const char* const why = entry.spawn_count != 0              ? "is spawned"
                                    : entry.has(PoolEntry::locked)      ? "is locked"
                                    : entry.has(PoolEntry::depended_on) ? "has dependents"
                                                                        : "vetoes its release";
            return Error(ErrorCode::in_use, fmt::format("{} {}", detail::describe(entry), why));
        }
        return {};
    });
}

}  // namespace ebb
