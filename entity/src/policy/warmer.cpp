#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "core/creation.hpp"

namespace ebb {
namespace detail {
namespace {

/// Of one pool's items that cannot go on in a tick, so many still learn how far the pool has come.
constexpr std::size_t stalled_per_pool = 16;

/// A pool whose rule says nothing of warm-up, or that has none, is warmed with the scene.
WarmupPhase phase_of(const PoolPolicy& policy) {
    const Rule* const rule = policy.rule.get();
    const bool ruled = rule != nullptr && (rule->prewarm != 0 || rule->phase != WarmupPhase::app_initialize);
    return ruled ? rule->phase : WarmupPhase::scene_load;
}

/// What a tick may spend on looking at items, whether or not they create anything.
Budget looks_for(const Budget& creations) {
    constexpr std::size_t looks_each = 4;
    constexpr std::size_t least = 64;
    return {std::clamp(creations.count, least, unlimited / looks_each) * looks_each, creations.time};
}

}  // namespace

template <class Change>
void Warmer::change_progress(WarmupJob& job, Change change) noexcept {
    change(job.outcome.progress);
    if (!job.scope || job.refill) return;
    if (const auto work = scopes_.find(job.scope.value); work != scopes_.end()) change(work->second.progress);
}

void Warmer::count_done(WarmupItem& item, std::size_t done) noexcept {
    done = std::min(done, item.count);
    if (done <= item.done) return;
    change_progress(*item.job, [more = done - item.done](Progress& progress) { progress.done += more; });
    item.done = done;
}

WarmupTicket Warmer::start(const std::vector<Goal>& goals, WarmupPhase phase, ScopeId scope) {
    if (scope && !world_.resources.is_open(scope)) {
        refuse(ErrorCode::closed, "warm_up: its scope is closed, or is another host's");
        return {};
    }
    const auto job = std::make_shared<WarmupJob>(
        WarmupJob{.outcome = {.id = ++ids_, .phase = phase}, .scope = scope, .warmer = this});
    begin(job, goals);
    return WarmupTicket(job);
}

void Warmer::refill(InstancePool& pool, std::size_t count) noexcept {
    const auto [claim, claimant] = pool.greatest_claim();
    const ScopeId scope = count > pool.fixed_count() && claim >= count ? claimant : ScopeId();
    if (world_.closed || std::max(pool.pooled(), pool.warming_to()) >= count) return;
    if (scope && !world_.resources.is_open(scope)) return refill(pool, pool.fixed_count());
    world_.core.call([&] {
        // Its id only files it, and is no ticket's.
        const WarmupJob job{.outcome = {.id = ~++serials_}, .scope = scope, .warmer = this, .refill = true};
        begin(std::make_shared<WarmupJob>(job), {{pool.record.open, count}});
    });
}

void Warmer::begin(const std::shared_ptr<WarmupJob>& job, const std::vector<Goal>& goals) {
    Finally undo([&] { cancel(*job); });
    if (job->scope) scopes_[job->scope.value].running.emplace(job->outcome.id, job);
    job->items.reserve(goals.size());
    for (const auto& [pool, count] : goals)
        add_item(job, *pool, std::min({count, pool->profile().hard_capacity, pool->group.limit}));
    // A copy, since a load runs user code, which may end the job.
    const std::vector items = job->items;
    undo.dismiss();
    if (items.empty()) finish(*job);
    for (const auto& item : items) {
        if (item->job) request_asset(item);
    }
}

void Warmer::add_item(const std::shared_ptr<WarmupJob>& job, InstancePool& pool, std::size_t count) {
    const WarmupItem::Key key(pool.group.number, -std::int64_t{pool.profile().priority}, ++serials_);
    const auto item = std::make_shared<WarmupItem>(WarmupItem{job, &pool, key, count});
    if (job->scope && !job->refill) world_.scopes.claim(pool, job->scope, count);
    if (!pool.warming()) pool.warming_turn = serials_;
    waiting_.emplace(key, item);
    Finally undo([&] { waiting_.erase(key); });
    pool.begin_warming(count);
    undo.dismiss();
    ++pool.users;
    ++job->open_items;
    job->items.push_back(item);
    change_progress(*job, [count](Progress& progress) { progress.total += count; });
    // Otherwise the next tick tells whether they are here to stay.
    if (!world_.object_pools.has_due_work()) count_done(*item, pool.pooled());
}

void Warmer::request_asset(const std::shared_ptr<WarmupItem>& item) {
    const std::shared_ptr<InstancePool> pool = item->pool->record.open;
    const ScopeId scope = item->job->scope;
    item->mount = pool->policy().mount;
    std::optional<Result<AnyAsset>> outcome = hook_threw();
    world_.core.call([&] {
        if (AnyAsset loaded = world_.pools.loaded_asset(*pool); loaded || pool->record.asset.empty()) {
            outcome = std::move(loaded);
            return;
        }
        item->ticket = world_.resources.manager().load_any_async(
            pool->record.asset, {.priority = pool->profile().priority, .scope = scope, .mount = pool->policy().mount},
            [this, item](Result<AnyAsset> asset) {
                // A call that threw may have made its request all the same.
                if (item->job && !item->asset) make_ready(*item, std::move(asset));
            });
        outcome.reset();
        if (!ResourceSeam::accepted(item->ticket))
            outcome = Error::literal(ErrorCode::invalid_state, "the load of its asset was refused");
    });
    if (!item->job) {
        world_.core.call([&] { world_.resources.abandon(item->ticket); });
    } else if (outcome && !item->asset) {
        make_ready(*item, std::move(*outcome));
    }
}

void Warmer::request_again(const std::shared_ptr<WarmupItem>& item) {
    auto node = ready_.extract(item->key);
    const auto [rank, turn, serial] = item->key;
    node.key() = item->key = {item->pool->group.number, rank, serial};
    waiting_.insert(std::move(node));
    // Letting go of it may run user code, so that comes last.
    const auto earlier = std::exchange(item->asset, std::nullopt);
    request_asset(item);
}

void Warmer::make_ready(WarmupItem& item, Result<AnyAsset> asset) noexcept {
    item.asset = std::move(asset);
    auto node = waiting_.extract(item.key);
    const auto [group, rank, serial] = item.key;
    node.key() = item.key = {rank, static_cast<std::int64_t>(item.pool->warming_turn), serial};
    ready_.insert(std::move(node));
}

std::vector<std::shared_ptr<InstancePool>> Warmer::ruled_pools(WarmupPhase phase, const Group* only) {
    std::vector<std::shared_ptr<InstancePool>> opened;
    for (const auto& [group, asset] : world_.rules.targets(phase, world_.groups, only, world_.resources.manager())) {
        if (auto pool = world_.open_pool(group->name, asset, *group->type)) opened.push_back(std::move(*pool));
    }
    return opened;
}

void Warmer::start_ruled_pools(const Group* only) {
    for (const auto& pool : ruled_pools(WarmupPhase::app_initialize, only)) {
        if (std::max(pool->pooled(), pool->warming_to()) < std::min(pool->policy().usual_count(), pool->group.limit))
            start_automatic(pool);
    }
}

WarmupTicket Warmer::start_phase(WarmupPhase phase, ScopeId scope) {
    const auto referred_to = ruled_pools(phase, nullptr);
    std::vector<Goal> goals;
    for (const auto& pool : world_.pools.wanted_pools()) {
        const std::size_t count = pool->policy().usual_count();
        if (phase_of(pool->policy()) == phase && count != 0) goals.push_back({pool, count});
    }
    return start(goals, phase, scope);
}

void Warmer::start_automatic(const std::shared_ptr<InstancePool>& pool) {
    const Rule* const rule = pool->policy().rule.get();
    const bool by_rule = rule != nullptr && rule->phase == WarmupPhase::app_initialize && rule->prewarm != 0;
    if (by_rule || pool->profile().preload_on_initialize)
        start({{pool, pool->policy().usual_count()}}, WarmupPhase::app_initialize, {});
}

bool Warmer::must_yield(const WarmupItem& item) const noexcept {
    const Group& group = item.pool->group;
    if (group.limit == unlimited) return false;
    const auto first = waiting_.lower_bound({group.number, std::numeric_limits<std::int64_t>::min(), 0});
    return first != waiting_.end() && std::get<0>(first->first) == group.number &&
           std::get<1>(first->first) < std::get<0>(item.key);
}

std::size_t& Warmer::promised(Group& group) const noexcept {
    if (std::exchange(group.promised_in, updates_) != updates_) group.promised = 0;
    return group.promised;
}

bool Warmer::drains(Outflow& outflow) const noexcept {
    const ObjectPoolManager& objects = world_.object_pools;
    return outflow.goes_on(objects) || (low_memory_in_ == world_.host.frame() && objects.has_due_work());
}

void Warmer::advance(WarmupItem& item, BudgetMeter& budget, BudgetMeter& pool_budget) {
    // Each turn starts afresh, since the hooks of a new instance may have ended the item.
    while (item.job && !item.job->outcome.cancelled && item.mount == item.pool->policy().mount) {
        InstancePool& pool = *item.pool;
        const Result<AnyAsset> asset = *item.asset;
        if (!asset) return end(item, &asset.error());
        // Shows and other warm-ups fill the pool too, but what is on its way out does not count.
        const bool draining = drains(pool.outflow);
        // It replaces no more than its count, or whatever takes them away could keep it going.
        const std::size_t lost = std::min(item.made - std::min(item.made, pool.pooled()), item.count - item.lost);
        item.made -= lost;
        item.lost += lost;
        count_done(item, draining ? item.made : pool.pooled());
        const bool full = pool.pooled() >= std::min(item.count, pool.profile().hard_capacity);
        if (item.made == item.count || (full && !draining)) {
            // The pool's asset policy must hold even if its warm-up made no instance.
            world_.pools.adopt_asset(pool, *asset);
            return end(item, nullptr);
        }
        if (full || must_yield(item) || budget.exhausted() || pool_budget.exhausted()) return;
        if (!pool.has_room() && drains(pool.group.outflow)) return;
        if (pool.has_room() && promised(pool.group) >= pool.group.limit - pool.group.instances) return;
        if (pool.has_room()) {
            pool_budget.spend();
            budget.spend();
            if (const Result<> made = create_idle(pool, *asset, item.job->scope); !made)
                return end(item, &made.error());
            ++item.made;
        } else if (item.job->refill && pool.group.idle.evict(false)) {
            // Another pool has taken the places that this one lost, and does not need them.
            budget.spend();
        } else {
            world_.pools.adopt_asset(pool, *asset);
            const Error no_room(ErrorCode::exhausted, fmt::format("its group's limit is {}", pool.group.limit));
            return end(item, &no_room);
        }
    }
}

void Warmer::end(WarmupItem& item, const Error* failure) noexcept {
    if (!item.job) return;
    const std::shared_ptr<WarmupJob> job = item.job;
    InstancePool& pool = *item.pool;
    WarmupFinished& outcome = job->outcome;
    if (outcome.cancelled) {
        change_progress(*job, [rest = item.count - item.done](Progress& progress) { progress.total -= rest; });
    } else {
        // A reload may have lowered the hard capacity, which is no error, but they are missing all the same.
        const std::size_t there = std::min(item.count, pool.pooled());
        change_progress(*job, [missing = item.count - there](Progress& progress) { progress.failed += missing; });
        count_done(item, item.count);
    }
    const std::size_t warmed = outcome.cancelled ? item.done : item.count;
    if (!job->scope && !job->refill) pool.record.warmed = std::max(pool.record.warmed, warmed);
    const auto node = (item.asset ? ready_ : waiting_).extract(item.key);
    item.job = nullptr;
    item.pool = nullptr;
    pool.end_warming(item.count);
    if (job->scope && !job->refill) world_.core.call([&] { world_.scopes.settle_claim(pool, job->scope, warmed); });
    --pool.users;

    std::optional<Error> named;
    if (failure != nullptr && !outcome.cancelled) {
        named = *failure;
        world_.core.call([&] { named = failure->within(fmt::format("warming {}", pool.label())); });
    }
    if (!outcome.error) outcome.error = named;
    item.asset.reset();
    world_.core.call([&] { world_.resources.abandon(item.ticket); });
    if (--job->open_items == 0) finish(*job);
    // The show that found the pool empty has been told, as its overflow policy says.
    if (!named || (job->refill && named->code() == ErrorCode::exhausted)) return;
    world_.core.call([&] { report(Severity::error, named->code(), named->message()); });
}

void Warmer::finish(WarmupJob& job) noexcept {
    job.warmer = nullptr;
    job.items = {};
    if (!job.refill) world_.core.call([&] { events_.post(job.outcome); });
    if (const auto work = scopes_.find(job.scope.value); work != scopes_.end())
        work->second.running.erase(job.outcome.id);
}

void Warmer::update() {
    if (!cancelled_.empty()) {
        for (const auto& job : std::exchange(cancelled_, {})) cancel(*job);
    }
    if (ready_.empty()) return;
    BudgetMeter budget(budget_);
    BudgetMeter looks(looks_for(budget_));
    BudgetMeter pool_budget({});
    std::int64_t pool_turn = 0;
    std::size_t stalled = 0;
    // What the pool whose turn it is still lacks, and its group if that has a limit.
    std::size_t lacking = 0;
    Group* limited = nullptr;
    ++updates_;
    for (auto at = ready_.begin(); at != ready_.end() && !budget.exhausted() && !looks.exhausted(); looks.spend()) {
        const std::shared_ptr<WarmupItem> item = at->second;
        const auto [rank, turn, serial] = item->key;
        if (std::exchange(pool_turn, turn) != turn) {
            const Profile& profile = item->pool->profile();
            pool_budget = BudgetMeter({profile.warmup_batch_per_frame, profile.warmup_frame_budget});
            stalled = 0;
            if (limited != nullptr) promised(*limited) += std::min(lacking, limited->limit - promised(*limited));
            lacking = 0;
            limited = item->pool->group.limit != unlimited ? &item->pool->group : nullptr;
        }
        const auto go_on = [&] {
            if (item->mount != item->pool->policy().mount) request_again(item);
            if (item->asset) advance(*item, budget, pool_budget);
        };
        if (!world_.core.call(go_on)) {
            const Error no_memory = Error::literal(ErrorCode::out_of_memory, "there is no memory for an instance");
            end(*item, &no_memory);
        }
        if (item->job) lacking = std::max(lacking, item->count - std::min(item->count, item->pool->pooled()));
        const bool enough = item->job && ++stalled == stalled_per_pool;
        at = ready_.upper_bound({rank, turn, enough ? ~std::uint64_t{0} : serial});
    }
}

void Warmer::cancel(WarmupJob& job) noexcept {
    if (job.warmer == nullptr) return;
    job.outcome.cancelled = true;
    if (job.open_items == 0) return finish(job);
    for (const auto& item : std::exchange(job.items, {})) end(*item, nullptr);
}

void Warmer::cancel(ScopeId scope) {
    const auto work = scopes_.extract(scope.value);
    if (work.empty()) return;
    for (const auto& [id, job] : work.mapped().running) cancel(*job);
}

bool Warmer::cancel_all() {
    const bool any = !waiting_.empty() || !ready_.empty();
    for (Queue* const queue : {&ready_, &waiting_}) {
        while (!queue->empty()) {
            const std::shared_ptr<WarmupItem> item = queue->begin()->second;
            item->job->outcome.cancelled = true;
            end(*item, nullptr);
        }
    }
    return any;
}

void Warmer::add_progress(ScopeId scope, Progress& progress) const {
    const auto work = scopes_.find(scope.value);
    if (work == scopes_.end()) return;
    progress.done += work->second.progress.done;
    progress.total += work->second.progress.total;
    progress.failed += work->second.progress.failed;
}

}  // namespace detail

Progress WarmupTicket::progress() const noexcept { return job_ ? job_->outcome.progress : Progress(); }

void WarmupTicket::cancel() const {
    if (!job_ || job_->warmer == nullptr || job_->outcome.cancelled) return;
    job_->warmer->cancel_soon(job_);
    job_->outcome.cancelled = true;
}

std::uint64_t WarmupTicket::id() const noexcept { return job_ ? job_->outcome.id : 0; }

}  // namespace ebb
