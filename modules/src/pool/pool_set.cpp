#include "pool/pool_set.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "pool/sweep.hpp"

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
    if (find(name) != nullptr) {
        return refuse(ErrorCode::already_exists, fmt::format("there is a pool \"{}\" already", name.view()));
    }
    const Pool pool = std::make_shared<PoolCore>(shared_from_this(), name, type, options);
    pool->serial_ = ++serials_;
    pool->labels_ = std::move(labels);
    scheduler.make_room(pools_.size() + 1);
    by_name_.insert(pool.get());
    Finally undo([&] { by_name_.erase(pool.get()); });
    pools_.emplace(rank_of(*pool), pool);
    undo.dismiss();
    scheduler.schedule(*pool);
    return pool;
}

PoolSet::Pool PoolSet::make_destroyed(Name name, const PoolOptions& options) {
    Pool pool = std::make_shared<PoolCore>(shared_from_this(), name, 0, options);
    pool->closed_ = true;
    pool->update_plain();
    return pool;
}

PoolCore* PoolSet::find(Name name) const noexcept { return by_name_.find(name.id()); }

std::vector<PoolSet::Pool> PoolSet::by_creation() const {
    std::vector<Pool> result = by_priority();
    std::ranges::sort(result, {}, [](const Pool& pool) { return pool->serial_; });
    return result;
}

std::vector<PoolSet::Pool> PoolSet::by_priority() const {
    std::vector<Pool> result;
    result.reserve(pools_.size());
    for (const auto& [rank, pool] : pools_) result.push_back(pool);
    return result;
}

PoolCore* PoolSet::first_from(PoolRank rank) const noexcept {
    const auto found = pools_.lower_bound(rank);
    return found != pools_.end() ? found->second.get() : nullptr;
}

void PoolSet::reorder(const PoolCore& pool, std::int32_t old_priority) noexcept {
    auto node = pools_.extract({old_priority, pool.serial_});
    if (node.empty()) return;
    node.key() = rank_of(pool);
    pools_.insert(std::move(node));
    low_memory.revisit_from(rank_of(pool));
}

void PoolSet::close(const Pool& pool) noexcept {
    if (pool->closed_) return;
    host->keep_until_return(pool, pool->keeper_);
    pool->closed_ = true;
    pool->update_plain();
    scheduler.forget(*pool);
    by_name_.erase(pool.get());
    pools_.erase(rank_of(*pool));
    scheduler.make_room(pools_.size());
}

void PoolSet::set_sample_period(std::uint32_t period) {
    sample_period = period;
    for (const auto& [rank, pool] : pools_) pool->update_plain();
}

void PoolSet::signal_low_memory() {
    ReferenceTrim::note_low_memory();
    if (!host->on_own_thread()) {
        chores_ |= signalled;
    } else if (!closed) {
        low_memory.signal();
        chores_ |= in_progress;
        if (hostless) guarded(*host, [this] { catch_up(); });
    }
}

void PoolSet::add_work(WorkList& work, std::span<const ObjectId> objects) const {
    for (auto id = objects.rbegin(); id != objects.rend(); ++id) {
        if (*id && resolve(*id, "collect")) work.push_back(ObjectAccess::ref(*id));
    }
}

void PoolSet::collect_gradually(std::span<const ObjectId> objects) {
    if (hostless) {
        guarded(*host, [&] { collect(objects); });
        return;
    }
    chores_ |= in_progress;
    add_work(gradual_, objects);
}

void PoolSet::free_leftovers(std::span<const ObjectId> objects, bool gradually) {
    if (gradually) {
        chores_ |= in_progress;
        return add_work(leftovers_, objects);
    }
    WorkList work;
    add_work(work, objects);
    BudgetMeter budget({});
    release_chains(work, budget, ReleaseCause::requested, true);
}

bool PoolSet::has_due_work() const noexcept {
    if (closed || hostless) return false;
    return (chores_ & signalled) != 0 || !gradual_.empty() || !leftovers_.empty() || !graph.unfinished.empty() ||
           low_memory.has_work() || scheduler.has_work();
}

void PoolSet::update() {
    BudgetMeter budget(host->tick_budget);
    budget.limit_steps();
    tick_meter_ = &budget;
    const Finally done([this] { tick_meter_ = nullptr; });
    if (chores_.load(std::memory_order_relaxed) != 0) {
        if ((chores_.exchange(in_progress) & signalled) != 0) low_memory.signal();
        finish_letting_go(&budget);
        low_memory.run(budget, host->tick_budget);
        release_chains(gradual_, budget);
        release_chains(leftovers_, budget, ReleaseCause::requested, true);
        if (!low_memory.active() && gradual_.empty() && leftovers_.empty() && graph.unfinished.empty()) {
            chores_ &= ~unsigned{in_progress};
        }
    }
    scheduler.run(budget);
}

void PoolSet::end_dropped_spawn(Slot& use) noexcept {
    // The sweep that this sets off is cut short at once, and so left to `update` and its budget.
    BudgetMeter nothing({.count = 0});
    BudgetMeter* const outer_meter = std::exchange(tick_meter_, hostless ? nullptr : &nothing);
    WorkList* const outer_cascade = cascade;
    if (WorkList* const doomed = low_memory.list_for_dropped()) cascade = doomed;
    PoolCore::unspawn(use);
    cascade = outer_cascade;
    tick_meter_ = outer_meter;
}

void PoolSet::catch_up() {
    if (!hostless) return;
    host->run_deferred();
    if (chores_.load(std::memory_order_relaxed) == 0) return;
    if ((chores_.exchange(0) & signalled) != 0) low_memory.signal();
    BudgetMeter budget({});
    low_memory.run(budget, {});
}

void PoolSet::let_go_of_needs(Vertex& vertex) noexcept {
    // Any other list of work ends with the call that a hook has made.
    const bool can_wait =
        tick_meter_ != nullptr && (cascade == nullptr || cascade == &gradual_ || low_memory.is_cascading());
    vertex.cascade = cascade;
    drop_needs(vertex, can_wait ? tick_meter_ : nullptr);
    if (!graph.unfinished.empty()) chores_ |= in_progress;
}

void PoolSet::finish_letting_go(BudgetMeter* budget) noexcept {
    while (!graph.unfinished.empty() && (budget == nullptr || !budget->exhausted())) {
        auto& vertex = static_cast<Vertex&>(graph.unfinished.front());
        graph.unfinished.pop_front();
        WorkList* const outer = std::exchange(cascade, vertex.cascade);
        drop_needs(vertex, budget);
        cascade = outer;
    }
}

void PoolSet::shed(PoolCore& pool) {
    const Releasing releasing(*this);
    if (!std::exchange(pool.shed_pending_, true)) pool.next_to_shed_ = std::exchange(first_to_shed_, &pool);
}

void PoolSet::shed_all() {
    BudgetMeter no_limit({});
    while (first_to_shed_ != nullptr) {
        PoolCore& pool = *std::exchange(first_to_shed_, first_to_shed_->next_to_shed_);
        pool.shed_pending_ = false;
        if (!pool.over() || pool.closed_) continue;
        pool.last_sweep_ = now;
        host->call([&] {
            Sweep(pool, tick_meter_ != nullptr ? *tick_meter_ : no_limit, Sweep::Occasion::shed).expired_and_surplus();
        });
    }
}

std::size_t PoolSet::release_chains(WorkList& work, BudgetMeter& budget, ReleaseCause cause, bool leftovers) {
    const CascadeInto cascading(*this, work);
    const bool sparing = cause == ReleaseCause::low_memory;
    std::size_t released = 0;
    while (!work.empty() && !budget.exhausted()) {
        const SlotRef object = work.back();
        PoolEntry* const entry = sparing ? object.in_use() : object.alive();
        work.pop_back();
        if (entry == nullptr || !entry->unused() || (sparing && !entry->pool().options_.trim_on_low_memory) ||
            (leftovers && ObjectAccess::lingers(ObjectAccess::object(*entry), now))) {
            budget.step();
        } else if (PoolCore& pool = entry->pool(); PoolCore::releasable(*entry)) {
            ++released;
            budget.spend();
            pool.release(*entry, cause);
            pool.shrink_if_empty();
        } else {
            budget.call();
            if (sparing) low_memory.ask_again(object);
        }
    }
    return released;
}

std::size_t PoolSet::collect(std::span<const ObjectId> objects) {
    WorkList work;
    add_work(work, objects);
    BudgetMeter budget({});
    return release_chains(work, budget);
}

std::size_t PoolSet::collect(BudgetMeter& budget) {
    finish_letting_go(budget.can_interrupt() ? &budget : nullptr);
    WorkList work;
    std::size_t released = 0;
    // A budget goes on where the last one ended, so that many calls walk the pools no more often than one.
    PoolRank next = std::exchange(collect_from_, lowest_rank);
    if (!budget.limited()) next = lowest_rank;
    // A release can end a veto, which nothing signals, so passes repeat until a whole one frees nothing.
    for (std::size_t before = next == lowest_rank ? 0 : unlimited; !budget.exhausted();) {
        PoolCore* const pool = first_from(next);
        if (pool == nullptr) {
            if (std::exchange(before, released) == released) return released;
            next = lowest_rank;
            continue;
        }
        next = rank_of(*pool);
        {
            const CascadeInto cascading(*this, work);
            released += pool->release_unused(budget);
        }
        released += release_chains(work, budget);
        if (!pool->sweep_unfinished_ || !budget.exhausted()) ++next.second;
        budget.step();
    }
    collect_from_ = next;
    return released;
}

}  // namespace ebb::detail
