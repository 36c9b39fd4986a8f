#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/object_pool_manager.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "retention.hpp"
#include "teardown.hpp"

namespace ebb {

using detail::BudgetMeter;
using detail::PoolEntry;

namespace {

/// Adds the set's own objects to a work list, which is taken from its back.
void add_work(std::vector<detail::SlotRef>& work, const detail::PoolSet& set, std::span<const ObjectId> objects) {
    for (auto id = objects.rbegin(); id != objects.rend(); ++id) {
        if (*id && set.resolve(*id, "collect")) work.push_back(detail::ObjectAccess::ref(*id));
    }
}

bool has_held_object(const detail::PoolSet::Pool& pool) {
    return std::ranges::any_of(pool->objects(), [](const detail::SlotRef& object) {
        return object.alive()->spawn_count != 0 || object.alive()->has(PoolEntry::depended_on);
    });
}

}  // namespace

ObjectPoolManager::ObjectPoolManager() : set_(std::make_shared<detail::PoolSet>()) {}

ObjectPoolManager::~ObjectPoolManager() {
    // A destructor cannot refuse, so it takes the pools over from their thread.
    set_->thread = detail::this_thread();
    set_->closed = true;
    set_->destroy(set_->by_creation(), true);
}

Result<ObjectPoolManager::Core> ObjectPoolManager::create(Name name, std::uint32_t type, const PoolOptions& options) {
    return set_->create(name, type, options);
}

Result<ObjectPoolManager::Core> ObjectPoolManager::find(Name name, std::uint32_t type) const {
    if (Result<> usable = set_->check("ObjectPoolManager::find"); !usable) return usable.error();
    Core pool = set_->find(name);
    if (!pool) return Error(ErrorCode::not_found, fmt::format("there is no pool \"{}\"", name.view()));
    if (pool->type() != type)
        return Error(ErrorCode::wrong_type, fmt::format("pool \"{}\" holds another type", name.view()));
    return pool;
}

std::vector<AnyPool> ObjectPoolManager::pools() const {
    std::vector<AnyPool> result;
    if (!set_->check("ObjectPoolManager::pools")) return result;
    for (Core& pool : set_->by_creation()) result.emplace_back(std::move(pool));
    return result;
}

Result<> ObjectPoolManager::destroy(const AnyPool& pool) {
    const Core core = pool.core().shared_from_this();
    if (Result<> usable = core->check("destroy"); !usable) return usable;
    if (&core->set() != set_.get()) {
        return detail::refuse(ErrorCode::foreign_object,
                              fmt::format("destroy: pool \"{}\" belongs to another host", core->name().view()));
    }
    if (core->labels.reserved) {
        return detail::refuse(ErrorCode::in_use,
                              fmt::format("destroy: pool \"{}\" belongs to one of Ebb's modules", core->name().view()));
    }
    set_->destroy({&core, 1}, false);
    return {};
}

void ObjectPoolManager::shut_down(std::span<const AnyPool> pools) {
    std::vector<Core> cores;
    for (const AnyPool& pool : pools) cores.push_back(pool.core().shared_from_this());
    // The game's own idle objects may hold these, and users go first.
    if (std::ranges::any_of(cores, has_held_object)) release_unspawned(*set_);
    set_->destroy(cores, true);
}

void ObjectPoolManager::shutdown() {
    if (!set_->check("ObjectPoolManager::shutdown")) return;
    const std::vector<Core> pools = set_->by_creation();
    if (std::ranges::any_of(pools, [](const Core& pool) { return pool->labels.reserved; })) {
        detail::refuse(ErrorCode::in_use,
                       "ObjectPoolManager::shutdown: other modules use it; shut the host down instead");
        return;
    }
    set_->closed = true;
    set_->destroy(pools, true);
}

Result<> ObjectPoolManager::add_dependency(ObjectId user, ObjectId used) {
    const Result<PoolEntry*> from = set_->resolve(user, "add_dependency");
    if (!from) return from.error();
    const Result<PoolEntry*> to = set_->resolve(used, "add_dependency");
    if (!to) return to.error();
    if (detail::reaches(**to, **from)) {
        return detail::refuse(ErrorCode::cycle, fmt::format("{} cannot depend on {}: that closes a cycle",
                                                            detail::describe(**from), detail::describe(**to)));
    }
    detail::link_objects(**from, **to, false);
    return {};
}

Result<> ObjectPoolManager::remove_dependency(ObjectId user, ObjectId used) {
    const Result<PoolEntry*> from = set_->resolve(user, "remove_dependency");
    if (!from) return from.error();
    const Result<PoolEntry*> to = set_->resolve(used, "remove_dependency");
    if (!to) return to.error();
    auto& needs = detail::links_of(**from).needs;
    const auto edge = std::ranges::find_if(needs, [&](const auto& e) { return !e.spawns && e.target.alive() == *to; });
    if (edge == needs.end()) {
        return detail::refuse(ErrorCode::not_found, fmt::format("{} does not depend on {}", detail::describe(**from),
                                                                detail::describe(**to)));
    }
    const detail::ObjectLinks::Edge removed = *edge;
    needs.erase(edge);
    detail::drop_edge(removed);
    return {};
}

std::size_t ObjectPoolManager::sweep() {
    if (!set_->check("ObjectPoolManager::sweep")) return 0;
    std::size_t released = 0;
    for (const Core& pool : set_->by_priority()) released += pool->sweep(std::nullopt);
    return released;
}

std::size_t ObjectPoolManager::release_unused() {
    if (!set_->check("ObjectPoolManager::release_unused")) return 0;
    BudgetMeter meter({});
    std::size_t released = 0;
    for (const Core& pool : set_->by_priority()) released += pool->release_unused(meter, ReleaseCause::requested);
    return released;
}

std::size_t ObjectPoolManager::collect(const Budget& budget) {
    BudgetMeter meter(budget);
    return set_->check("ObjectPoolManager::collect") ? set_->collect(meter) : 0;
}

std::size_t ObjectPoolManager::collect(std::span<const ObjectId> objects) {
    if (!set_->check("ObjectPoolManager::collect")) return 0;
    std::vector<detail::SlotRef> work;
    add_work(work, *set_, objects);
    BudgetMeter meter({});
    return set_->release_chains(work, meter);
}

void ObjectPoolManager::collect_gradually(std::span<const ObjectId> objects) {
    if (set_->check("ObjectPoolManager::collect_gradually")) add_work(set_->gradual, *set_, objects);
}

void ObjectPoolManager::signal_low_memory() {
    if (!set_->check("ObjectPoolManager::signal_low_memory")) return;
    set_->scheduler.start_pressure(set_->by_creation());
}

void ObjectPoolManager::set_tick_budget(const Budget& budget) {
    if (!set_->check("ObjectPoolManager::set_tick_budget")) return;
    if (budget.count == 0) {
        detail::refuse(ErrorCode::invalid_argument, "set_tick_budget: a count of 0 would never release anything");
        return;
    }
    set_->tick_budget = budget;
}

bool ObjectPoolManager::has_due_work() const noexcept { return !set_->gradual.empty() || set_->scheduler.has_work(); }

void ObjectPoolManager::sample_costs(std::uint32_t period) {
    if (set_->check("ObjectPoolManager::sample_costs")) set_->set_sample_period(period);
}

std::vector<std::string> ObjectPoolManager::why_alive(ObjectId object) const {
    if (!object) return {};
    const Result<PoolEntry*> entry = set_->resolve(object, "why_alive");
    return entry ? detail::why_alive(*set_, **entry) : std::vector<std::string>();
}

std::string ObjectPoolManager::retention_graph() const {
    return set_->check("ObjectPoolManager::retention_graph") ? detail::retention_graph(*set_) : std::string();
}

Duration ObjectPoolManager::now() const noexcept { return set_->now; }

void ObjectPoolManager::update(const Tick& tick) {
    detail::PoolSet& set = *set_;
    if (!set.check("ObjectPoolManager::update")) return;
    if (set.updating || tick.real < Duration::zero()) {
        detail::refuse(ErrorCode::invalid_state,
                       "ObjectPoolManager::update was called inside itself, or with negative time");
        return;
    }
    set.now += tick.real;
    if (set.gradual.empty() && set.scheduler.at_rest()) return;
    set.updating = true;
    const detail::Finally done([&] { set.updating = false; });
    BudgetMeter budget(set.tick_budget);
    set.release_chains(set.gradual, budget);
    set.scheduler.run(budget);
}

}  // namespace ebb
