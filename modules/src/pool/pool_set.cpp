#include "pool/pool_set.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {

Result<> check_options(Name pool, const PoolOptions& options) {
    const auto invalid = [&](std::string_view why) {
        return refuse(ErrorCode::invalid_argument, fmt::format("pool \"{}\": {}", pool.view(), why));
    };
    if (std::min({options.expire_after, options.sweep_interval, options.surplus_delay}) < Duration::zero()) {
        return invalid("expire_after, sweep_interval and surplus_delay cannot be negative");
    }
    if (options.batch == 0) return invalid("a batch of 0 would never release anything");
    return {};
}

Result<PoolEntry*> PoolSet::resolve(ObjectId id, std::string_view call) const {
    if (!host->on_own_thread()) return refuse_thread(call);
    PoolEntry* const entry = ObjectAccess::ref(id).alive();
    if (entry == nullptr)
        return refuse(ErrorCode::stale_handle, fmt::format("{}: the object is null or released", call));
    if (&entry->pool().set() != this) {
        return refuse(ErrorCode::foreign_object, fmt::format("{}: the object belongs to another host", call));
    }
    return entry;
}

Result<PoolSet::Pool> PoolSet::create(Name name, std::uint32_t type, const PoolOptions& options, PoolLabels labels) {
    if (!host->on_own_thread()) return refuse_thread("ObjectPoolManager::create");
    if (closed) return refuse(ErrorCode::closed, fmt::format("pool \"{}\" was created after shutdown", name.view()));
    if (Result<> valid = check_options(name, options); !valid) return valid.error();
    if (pools_.contains(name)) {
        return refuse(ErrorCode::already_exists, fmt::format("there is a pool \"{}\" already", name.view()));
    }
    const Pool pool = std::make_shared<PoolCore>(shared_from_this(), name, type, options);
    pool->serial_ = ++serials_;
    pool->labels_ = std::move(labels);
    pools_.emplace(name, pool);
    scheduler.schedule(*pool);
    return pool;
}

PoolSet::Pool PoolSet::make_destroyed(Name name, const PoolOptions& options) {
    Pool pool = std::make_shared<PoolCore>(shared_from_this(), name, 0, options);
    pool->closed_ = true;
    pool->update_plain();
    return pool;
}

PoolCore* PoolSet::find(Name name) const noexcept {
    const auto found = pools_.find(name);
    return found != pools_.end() ? found->second.get() : nullptr;
}

std::vector<PoolSet::Pool> PoolSet::by_creation() const {
    std::vector<Pool> result;
    result.reserve(pools_.size());
    for (const auto& [name, pool] : pools_) result.push_back(pool);
    std::ranges::sort(result, {}, [](const Pool& pool) { return pool->serial_; });
    return result;
}

std::vector<PoolSet::Pool> PoolSet::by_priority() const {
    std::vector<Pool> result = by_creation();
    std::ranges::stable_sort(result, {}, [](const Pool& pool) { return pool->options_.priority; });
    return result;
}

void PoolSet::close(const Pool& pool) {
    if (pool->closed_) return;
    host->keep_until_return(pool);
    pool->closed_ = true;
    pool->update_plain();
    scheduler.forget(*pool);
    pools_.erase(pool->name_);
}

void PoolSet::set_sample_period(std::uint32_t period) {
    sample_period = period;
    for (const auto& [name, pool] : pools_) pool->update_plain();
}

void PoolSet::shed(PoolCore& pool) {
    const Releasing releasing(*this);
    if (!pool.shed_pending_) shedding_.push_back(&pool);
    pool.shed_pending_ = true;
}

void PoolSet::shed_all() {
    while (!shedding_.empty()) {
        PoolCore& pool = *shedding_.back();
        shedding_.pop_back();
        pool.shed_pending_ = false;
        if (pool.over() && !pool.closed_) pool.sweep(std::nullopt);
    }
}

std::size_t PoolSet::release_chains(std::vector<SlotRef>& work, BudgetMeter& budget) {
    const CascadeInto cascading(*this, work);
    std::size_t released = 0;
    while (!work.empty() && !budget.exhausted()) {
        PoolEntry* const entry = work.back().alive();
        work.pop_back();
        if (entry == nullptr || !PoolCore::releasable(*entry)) continue;
        ++released;
        budget.spend();
        entry->pool().release(*entry, ReleaseCause::requested);
    }
    return released;
}

std::size_t PoolSet::collect(BudgetMeter& budget) {
    std::vector<SlotRef> work;
    std::size_t released = 0;
    // A release can end a veto, which nothing signals, so passes repeat until one frees nothing.
    for (std::size_t before = unlimited; released != before && !budget.exhausted();) {
        before = released;
        for (const Pool& pool : by_priority()) {
            {
                const CascadeInto cascading(*this, work);
                released += pool->release_unused(budget, ReleaseCause::requested);
            }
            released += release_chains(work, budget);
        }
    }
    return released;
}

}  // namespace ebb::detail
