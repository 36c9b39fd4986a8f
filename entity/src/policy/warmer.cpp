#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/creation.hpp"
#include "policy/rules.hpp"

namespace ebb {
namespace detail {
namespace {

/// A pool whose rule says nothing of warm-up, or that has none, is warmed with the scene.
WarmupPhase phase_of(const PoolPolicy& policy) {
    const Rule* const rule = policy.rule.get();
    const bool ruled = rule != nullptr && (rule->prewarm != 0 || rule->phase != WarmupPhase::app_initialize);
    return ruled ? rule->phase : WarmupPhase::scene_load;
}

/// Counts all of an item's instances as done, but at most this many.
void leave_at_most(WarmupItem& item, std::size_t most) noexcept {
    if (most < item.left) item.job->outcome.progress.done += std::exchange(item.left, most) - most;
}

}  // namespace

WarmupTicket Warmer::start(const std::vector<Goal>& goals, WarmupPhase phase, ScopeId scope) {
    if (scope && !world_.resources.is_open(scope)) {
        refuse(ErrorCode::closed, "warm_up: its scope is closed, or is another host's");
        return {};
    }
    const auto job = std::make_shared<WarmupJob>(
        WarmupJob{.outcome = {.id = ++ids_, .phase = phase}, .scope = scope, .warmer = this});
    if (scope) scoped_jobs_[scope.value].push_back(job);
    for (const Goal& goal : goals) {
        InstancePool& pool = *goal.pool;
        const std::size_t count = std::min({goal.count, pool.profile().hard_capacity, pool.group.limit});
        const auto item = std::make_shared<WarmupItem>(WarmupItem{job, &pool, pool.profile().priority, count, count});
        const auto behind = std::find_if(items_.rbegin(), items_.rend(),
                                         [&](const auto& other) { return other->priority >= item->priority; });
        items_.insert(behind.base(), item);
        ++pool.users;
        ++job->open_items;
        job->items.push_back(item);
        job->outcome.progress.total += count;
        leave_at_most(*item, count - std::min(count, pool.pooled()));
        if (scope) world_.scopes.claim(pool, scope, count);
    }
    if (goals.empty()) finish(*job);
    // A copy, since a load runs user code, which may end the job.
    for (const auto& item : std::vector(job->items)) {
        if (item->job) request_asset(item);
    }
    return WarmupTicket(job);
}

void Warmer::request_asset(const std::shared_ptr<WarmupItem>& item) {
    const std::shared_ptr<InstancePool> pool = item->pool->record.open;
    const ScopeId scope = item->job->scope;
    std::optional<Result<AnyAsset>> outcome = hook_threw();
    world_.core.call([&] {
        if (AnyAsset loaded = world_.pools.loaded_asset(*pool); loaded || pool->record.asset.empty()) {
            outcome = std::move(loaded);
            return;
        }
        item->ticket = world_.resources.manager().load_any_async(
            pool->record.asset, {.priority = item->priority, .scope = scope, .mount = pool->policy().mount},
            [item](Result<AnyAsset> asset) {
                if (item->job) item->asset = std::move(asset);
            });
        outcome.reset();
        if (!ResourceSeam::accepted(item->ticket))
            outcome = Error::literal(ErrorCode::invalid_state, "the load of its asset was refused");
    });
    if (!item->job) {
        world_.resources.abandon(item->ticket);
    } else if (outcome) {
        item->asset = std::move(outcome);
    }
}

std::vector<std::shared_ptr<InstancePool>> Warmer::ruled_pools(WarmupPhase phase) {
    const std::shared_ptr<const PoolConfig> config = world_.rules.config();
    std::vector<const Group*> typed;
    for (const Group& group : world_.groups.all()) {
        if (group.type != nullptr) typed.push_back(&group);
    }
    std::vector<std::shared_ptr<InstancePool>> opened;
    std::optional<std::vector<std::string>> assets;
    for (const Rule& rule : config->rules) {
        if (rule.phase != phase || rule.prewarm == 0) continue;
        for (const Group* const group : typed) {
            // A rule without a group means the one group that has a type, if there is only one.
            if (rule.group.empty() ? typed.size() != 1 : rule.group != group->name.view()) continue;
            if (!rule.asset && !assets) assets = world_.resources.manager().list();
            const std::vector<std::string> one{rule.asset.value_or("")};
            for (const std::string& asset : rule.asset ? one : *assets) {
                if (!matches_asset(rule, rule_spelling(asset))) continue;
                if (find_rule(*config, group->name.view(), asset) != &rule) continue;
                if (auto pool = world_.open_pool(group->name, asset, *group->type)) opened.push_back(std::move(*pool));
            }
        }
    }
    return opened;
}

void Warmer::start_ruled_pools() {
    groups_checked_ = false;
    const auto named = ruled_pools(WarmupPhase::app_initialize);
    std::unordered_set<const InstancePool*> warming;
    for (const auto& item : items_) {
        if (item->job && !item->job->outcome.cancelled && item->count >= item->pool->policy().usual_count())
            warming.insert(item->pool);
    }
    for (const auto& pool : named) {
        if (!warming.contains(pool.get()) && pool->pooled() < pool->policy().usual_count()) start_automatic(pool);
    }
}

WarmupTicket Warmer::start_phase(WarmupPhase phase, ScopeId scope) {
    const auto referred_to = ruled_pools(phase);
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

void Warmer::advance(WarmupItem& item, BudgetMeter& budget) {
    // Each turn starts afresh, since the hooks of a new instance may have ended the item.
    while (item.job && !item.job->outcome.cancelled) {
        InstancePool& pool = *item.pool;
        // Shows and other warm-ups fill the pool too. What is left never grows, or trimming could keep it going.
        leave_at_most(item, item.count - std::min(item.count, pool.pooled()));
        if (!item.asset) return;
        const Result<AnyAsset> asset = *item.asset;
        if (!asset) return end(item, &asset.error());
        if (item.left == 0 || !pool.has_room()) {
            // The pool's asset policy must hold even if its warm-up made no instance.
            if (*asset) world_.pools.adopt_asset(pool, *asset);
            return end(item, nullptr);
        }
        const Budget own{pool.profile().warmup_batch_per_frame, pool.profile().warmup_frame_budget};
        BudgetMeter& own_budget = pool_budgets_.try_emplace(pool.record.number, own).first->second;
        if (budget.exhausted() || own_budget.exhausted()) return;
        budget.spend();
        own_budget.spend();
        if (const Result<> made = create_idle(pool, *asset, item.job->scope); !made) return end(item, &made.error());
        if (item.job) leave_at_most(item, item.left - 1);
    }
}

void Warmer::end(WarmupItem& item, const Error* failure) {
    const std::shared_ptr<WarmupJob> job = std::exchange(item.job, nullptr);
    if (!job) return;
    InstancePool& pool = *std::exchange(item.pool, nullptr);
    WarmupFinished& outcome = job->outcome;
    std::optional<Error> named;
    if (failure != nullptr && !outcome.cancelled) named = failure->within(fmt::format("warming {}", pool.label()));
    --pool.users;
    outcome.progress.done += item.left;
    outcome.progress.failed += named ? item.left : 0;
    if (!outcome.error) outcome.error = named;
    item.asset.reset();
    world_.resources.abandon(item.ticket);
    if (--job->open_items == 0) finish(*job);
    if (named) report(Severity::error, named->code(), named->message());
}

void Warmer::finish(WarmupJob& job) {
    job.warmer = nullptr;
    job.items.clear();
    if (events_.has_subscribers<WarmupFinished>()) events_.post(job.outcome);
}

void Warmer::update() {
    if (!std::exchange(groups_checked_, true)) world_.rules.warn_of_misspelled(world_.groups);
    if (items_.empty()) return;
    for (const auto& job : std::exchange(cancelled_, {})) cancel(*job);
    pool_budgets_.clear();
    BudgetMeter budget(budget_);
    for (auto item = items_.begin(); item != items_.end() && !budget.exhausted();) {
        advance(**item, budget);
        item = (*item)->job ? std::next(item) : items_.erase(item);
    }
}

void Warmer::cancel(WarmupJob& job) {
    if (job.warmer == nullptr) return;
    job.outcome.cancelled = true;
    for (const auto& item : std::vector(job.items)) end(*item, nullptr);
}

void Warmer::cancel(ScopeId scope) {
    const auto jobs = scoped_jobs_.extract(scope.value);
    if (jobs.empty()) return;
    for (const auto& job : jobs.mapped()) cancel(*job);
}

bool Warmer::cancel_all() {
    bool any = false;
    for (const auto& item : items_) {
        const std::shared_ptr<WarmupJob> job = item->job;
        if (job) cancel(*job);
        any |= job != nullptr;
    }
    return any;
}

void Warmer::add_progress(ScopeId scope, Progress& progress) const {
    const auto jobs = scoped_jobs_.find(scope.value);
    if (jobs == scoped_jobs_.end()) return;
    for (const auto& job : jobs->second) {
        progress.done += job->outcome.progress.done;
        progress.total += job->outcome.progress.total;
        progress.failed += job->outcome.progress.failed;
    }
}

}  // namespace detail

Progress WarmupTicket::progress() const noexcept { return job_ ? job_->outcome.progress : Progress(); }

void WarmupTicket::cancel() const {
    if (job_ && job_->warmer != nullptr && !std::exchange(job_->outcome.cancelled, true))
        job_->warmer->cancel_soon(job_);
}

std::uint64_t WarmupTicket::id() const noexcept { return job_ ? job_->outcome.id : 0; }

}  // namespace ebb
