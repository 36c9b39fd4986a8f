#include "pool_set.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "teardown.hpp"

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

Result<> PoolSet::check(std::string_view call) const {
    if (thread != this_thread()) return refuse_thread(call);
    return {};
}

Result<PoolEntry*> PoolSet::resolve(ObjectId id, std::string_view call) const {
    if (thread != this_thread()) return refuse_thread(call);
    PoolEntry* const entry = ObjectAccess::ref(id).alive();
    if (entry == nullptr)
        return refuse(ErrorCode::stale_handle, fmt::format("{}: the object is null or released", call));
    if (&entry->pool().set() != this) {
        return refuse(ErrorCode::foreign_object, fmt::format("{}: the object belongs to another host", call));
    }
    return entry;
}

Result<PoolSet::Pool> PoolSet::create(Name name, std::uint32_t type, const PoolOptions& options) {
    if (thread != this_thread()) return refuse_thread("ObjectPoolManager::create");
    if (closed) return refuse(ErrorCode::closed, fmt::format("pool \"{}\" was created after shutdown", name.view()));
    if (Result<> valid = check_options(name, options); !valid) return valid.error();
    if (pools_.contains(name)) {
        return refuse(ErrorCode::already_exists, fmt::format("there is a pool \"{}\" already", name.view()));
    }
    const Pool pool = std::make_shared<PoolCore>(shared_from_this(), name, type, options);
    pool->serial_ = ++serials_;
    pools_.emplace(name, pool);
    scheduler.schedule(*pool);
    return pool;
}

PoolSet::Pool PoolSet::find(Name name) const {
    const auto found = pools_.find(name);
    return found != pools_.end() ? found->second : nullptr;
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

void PoolSet::destroy(std::span<const Pool> pools, bool report_leaks) {
    for (const Pool& pool : pools) {
        if (std::exchange(pool->closed_, true)) continue;
        pools_.erase(pool->name_);
        destroyed_.push_back(pool);
        pool->update_fast_thread();
        scheduler.forget(*pool);
    }
    enter_release();
    const Finally done([this] { leave_release(); });
    // An object whose hook started the shutdown is still there, and must go before what it uses.
    if (report_leaks && (releasing_ > 1 || has_doomed_object())) {
        postponed_.emplace_back(pools.begin(), pools.end());
    } else {
        tear_down(*this, pools, report_leaks);
    }
}

bool PoolSet::has_doomed_object() const {
    return std::ranges::any_of(destroyed_, [](const Pool& pool) {
        return std::ranges::any_of(pool->objects(),
                                   [](const SlotRef& object) { return object.alive()->has(PoolEntry::doomed); });
    });
}

void PoolSet::set_sample_period(std::uint32_t period) {
    sample_period = period;
    for (const auto& [name, pool] : pools_) pool->update_fast_thread();
}

void PoolSet::shed(PoolCore& pool) {
    if (!std::exchange(pool.shed_pending_, true)) shedding_.push_back(pool.shared_from_this());
    if (releasing_ == 0) finish_deferred();
}

void PoolSet::finish_deferred() {
    const std::shared_ptr<PoolSet> keep = shared_from_this();
    ++releasing_;
    const Finally done([this] {
        --releasing_;
        std::erase_if(destroyed_, [](const Pool& pool) { return pool->size_ == 0; });
    });
    while (!postponed_.empty() && !has_doomed_object()) {
        const std::vector<Pool> next = std::move(postponed_.front());
        postponed_.erase(postponed_.begin());
        tear_down(*this, next, true);
    }
    while (!shedding_.empty()) {
        const Pool pool = std::move(shedding_.back());
        shedding_.pop_back();
        pool->shed_pending_ = false;
        if (pool->over_ && !pool->closed_) pool->sweep(std::nullopt);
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
