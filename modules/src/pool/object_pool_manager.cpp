#include <ebb/diagnostics.hpp>
#include <ebb/object_pool_manager.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "pool/dependencies.hpp"
#include "pool/teardown.hpp"
#include "report/retention.hpp"

namespace ebb {

using detail::BudgetMeter;
using detail::PoolEntry;

namespace {

/// Runs a call that may release objects or ask their vetoes. On another thread it is refused, and gives nothing.
template <class Call>
auto calling_out(detail::PoolSet& set, std::string_view name, Call call) -> decltype(call()) {
    if (!set.check(name)) return {};
    return detail::guarded(*set.host, [&] {
        set.catch_up();
        return call();
    });
}

}  // namespace

detail::PoolSet& detail::PoolAccess::set(const ObjectPoolManager& manager) noexcept { return *manager.set_; }

ObjectPoolManager::ObjectPoolManager(Host& host)
    : set_(std::make_shared<detail::PoolSet>(detail::HostCore::of(host))) {}

ObjectPoolManager::ObjectPoolManager() : set_(std::make_shared<detail::PoolSet>(detail::HostCore::make())) {
    set_->hostless = true;
}

ObjectPoolManager::~ObjectPoolManager() {
    // A destructor cannot refuse, so it takes the pools over from their thread.
    set_->host->take_over();
    const detail::Guard guard(*set_->host);
    shutdown();
}

Result<ObjectPoolManager::Core> ObjectPoolManager::create(Name name, std::uint32_t type, const PoolOptions& options) {
    return set_->create(name, type, options);
}

Result<ObjectPoolManager::Core> ObjectPoolManager::find(Name name, std::uint32_t type) const {
    if (Result<> usable = set_->check("ObjectPoolManager::find"); !usable) return usable.error();
    detail::PoolCore* const pool = set_->find(name);
    if (pool == nullptr) return Error(ErrorCode::not_found, fmt::format("there is no pool \"{}\"", name.view()));
    if (pool->type() != type)
        return Error(ErrorCode::wrong_type, fmt::format("pool \"{}\" holds another type", name.view()));
    return pool->shared_from_this();
}

std::vector<AnyPool> ObjectPoolManager::pools() const {
    std::vector<AnyPool> result;
    if (!set_->check("ObjectPoolManager::pools")) return result;
    for (Core& pool : set_->by_creation()) result.push_back(detail::PoolAccess::pool<ObjectBase>(std::move(pool)));
    return result;
}

Result<> ObjectPoolManager::destroy(const AnyPool& pool) {
    const Core core = detail::PoolAccess::core(pool);
    if (Result<> usable = core->check("destroy"); !usable) return usable;
    if (&core->set() != set_.get()) {
        return detail::refuse(ErrorCode::foreign_object,
                              fmt::format("destroy: pool \"{}\" belongs to another host", core->name().view()));
    }
    if (core->labels().reserved()) {
        return detail::refuse(ErrorCode::in_use,
                              fmt::format("destroy: pool \"{}\" belongs to one of Ebb's modules", core->name().view()));
    }
    detail::guarded(*set_->host, [&] { destroy_pools(*set_, {&core, 1}, false); });
    return {};
}

void ObjectPoolManager::shutdown() {
    set_->host->run_deferred();
    destroy_all_pools(*set_);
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
    detail::link_objects(**from, **to, false, detail::by_game);
    return {};
}

Result<> ObjectPoolManager::remove_dependency(ObjectId user, ObjectId used) {
    const Result<PoolEntry*> from = set_->resolve(user, "remove_dependency");
    if (!from) return from.error();
    const Result<PoolEntry*> to = set_->resolve(used, "remove_dependency");
    if (!to) return to.error();
    if (!detail::unlink_objects(**from, **to)) {
        return detail::refuse(ErrorCode::not_found, fmt::format("{} does not depend on {}", detail::describe(**from),
                                                                detail::describe(**to)));
    }
    return {};
}

std::size_t ObjectPoolManager::sweep() {
    return calling_out(*set_, "ObjectPoolManager::sweep", [this] {
        std::size_t released = 0;
        for (const Core& pool : set_->by_priority()) released += pool->sweep(std::nullopt);
        return released;
    });
}

std::size_t ObjectPoolManager::release_unused() {
    return calling_out(*set_, "ObjectPoolManager::release_unused", [this] {
        BudgetMeter meter({});
        std::size_t released = 0;
        for (const Core& pool : set_->by_priority()) released += pool->release_unused(meter);
        return released;
    });
}

std::size_t ObjectPoolManager::collect(const Budget& budget) {
    BudgetMeter meter(budget);
    return calling_out(*set_, "ObjectPoolManager::collect", [&] { return set_->collect(meter); });
}

std::size_t ObjectPoolManager::collect(std::span<const ObjectId> objects) {
    return calling_out(*set_, "ObjectPoolManager::collect", [&] { return set_->collect(objects); });
}

void ObjectPoolManager::collect_gradually(std::span<const ObjectId> objects) {
    if (set_->check("ObjectPoolManager::collect_gradually")) set_->collect_gradually(objects);
}

void ObjectPoolManager::signal_low_memory() { set_->signal_low_memory(); }

void ObjectPoolManager::set_tick_budget(const Budget& budget) {
    if (!set_->check("ObjectPoolManager::set_tick_budget")) return;
    if (budget.count == 0) {
        detail::refuse(ErrorCode::invalid_argument, "set_tick_budget: a count of 0 would never release anything");
        return;
    }
    set_->host->tick_budget = budget;
}

bool ObjectPoolManager::has_due_work() const noexcept { return set_->has_due_work(); }

void ObjectPoolManager::sample_costs(std::uint32_t period) {
    if (set_->check("ObjectPoolManager::sample_costs")) set_->set_sample_period(period);
}

std::vector<std::string> ObjectPoolManager::why_alive(ObjectId object) const {
    if (!object) return {};
    const Result<PoolEntry*> entry = set_->resolve(object, "why_alive");
    if (!entry) return {};
    return detail::guarded(*set_->host, [&] { return detail::why_alive(*set_, **entry); });
}

std::string ObjectPoolManager::retention_graph() const {
    return calling_out(*set_, "ObjectPoolManager::retention_graph", [this] { return detail::retention_graph(*set_); });
}

Duration ObjectPoolManager::now() const noexcept { return set_->now; }

void ObjectPoolManager::update(const Tick& tick) {
    detail::PoolSet& set = *set_;
    if (tick.real != Duration::zero()) set.uses = 0;
    set.now += tick.real;
    if (!set.at_rest()) set.update();
}

}  // namespace ebb
