#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "rules.hpp"
#include "text/encoding.hpp"
#include "text/suggest.hpp"
#include "world.hpp"

namespace ebb {
namespace detail {
namespace {

/// A pool whose rule says nothing of warm-up, or that has none, is warmed with the scene.
WarmupPhase phase_of(const InstancePool& pool) {
    const bool ruled = pool.rule && (pool.rule->prewarm != 0 || pool.rule->phase != WarmupPhase::app_initialize);
    return ruled ? pool.rule->phase : WarmupPhase::scene_load;
}

}  // namespace

std::size_t Warmer::usual_count(const InstancePool& pool) noexcept {
    return std::max(pool.rule ? pool.rule->prewarm : 0, pool.profile.min_retained);
}

WarmupTicket Warmer::start(std::span<const Goal> goals, WarmupPhase phase, ScopeId scope) {
    if (!world_.check("warm_up")) return {};
    if (scope && !world_.resources.is_open(scope)) {
        refuse(ErrorCode::closed, "warm_up: its scope is closed, or is another host's");
        return {};
    }
    const auto job = std::make_shared<WarmupJob>(WarmupJob{.id = ++ids_, .phase = phase, .scope = scope});
    if (scope) scoped_jobs_.push_back(job);
    job->open_items = goals.size();
    for (const Goal& goal : goals) {
        InstancePool& pool = *goal.pool;
        const std::size_t count = std::min({goal.count, pool.profile.hard_capacity, pool.group->limit});
        const auto behind = std::find_if(items_.rbegin(), items_.rend(), [&](const Item& other) {
            return other.pool->profile.priority >= pool.profile.priority;
        });
        Item& item = *items_.insert(behind.base(), {job, &pool, count, count - std::min(count, pool.pooled())});
        job->progress.total += count;
        job->progress.done += count - item.left;
        if (scope) {
            pool.note_scope(scope);
            pool.scope_claims[scope.value] = std::max(pool.scope_claims[scope.value], count);
            pool.apply_limits();
        }
        if (AnyAsset loaded = pool.loaded_asset(); loaded || pool.asset.empty()) {
            item.asset = std::move(loaded);
        } else {
            item.ticket = world_.resources.load_any_async(
                pool.asset, {.priority = pool.profile.priority, .scope = scope, .mount = pool.mount},
                [&item](Result<AnyAsset> asset) { item.asset = std::move(asset); });
        }
    }
    if (goals.empty()) announce(*job);
    return WarmupTicket(job);
}

std::vector<std::shared_ptr<InstancePool>> Warmer::ruled_pools(WarmupPhase phase) {
    std::vector<std::shared_ptr<InstancePool>> opened;
    std::optional<std::vector<std::string>> assets;
    for (const Rule& rule : world_.config.rules) {
        if (rule.phase != phase || rule.prewarm == 0) continue;
        for (const Group& group : world_.groups) {
            // A rule without a group means the one group that has a type, if there is only one.
            const bool meant = rule.group.empty() ? std::ranges::count(world_.groups, nullptr, &Group::type) + 1 ==
                                                        std::ssize(world_.groups)
                                                  : rule.group == group.name.view();
            if (!meant || group.type == nullptr) continue;
            if (!rule.asset && !assets) assets = world_.resources.list();
            const std::vector<std::string> one{rule.asset.value_or("")};
            for (const std::string& asset : rule.asset ? one : *assets) {
                if (!matches_asset(rule, rule_spelling(asset))) continue;
                if (find_rule(world_.config, group.name.view(), asset) != &rule) continue;
                opened.push_back(world_.open_pool(group.name, asset, *group.type));
            }
        }
    }
    return opened;
}

void Warmer::open_ruled_pools(WarmupPhase phase) {
    groups_checked_ = false;
    const auto named = ruled_pools(phase);
    std::unordered_set<const InstancePool*> warming;
    for (const Item& item : items_) {
        if (item.job && !item.job->cancelled && item.count >= usual_count(*item.pool)) warming.insert(item.pool);
    }
    for (const std::shared_ptr<InstancePool>& pool : named) {
        if (!warming.contains(pool.get()) && pool->pooled() < usual_count(*pool)) start_automatic(*pool);
    }
}

/// A group may be added at any time, so a missing one is suspect only if its name is close to another's.
void Warmer::warn_of_misspelled_groups() const {
    std::vector<std::string_view> names;
    names.reserve(world_.groups.size());
    for (const Group& group : world_.groups) names.push_back(group.name.view());
    for (const Rule& rule : world_.config.rules) {
        if (rule.group.empty() || std::ranges::find(names, rule.group) != names.end()) continue;
        if (const std::string advice = did_you_mean(rule.group, names); !advice.empty()) {
            report(Severity::warning, ErrorCode::not_found,
                   fmt::format("{}: there is no group \"{}\"{}", place_of(world_.config, rule), printable(rule.group),
                               advice));
        }
    }
}

WarmupTicket Warmer::start_phase(WarmupPhase phase, ScopeId scope) {
    if (!world_.check("warm_up")) return {};
    const auto referred_to = ruled_pools(phase);
    std::vector<Goal> goals;
    for (const std::shared_ptr<InstancePool>& pool : world_.pools) {
        if (pool.use_count() > 1 && phase_of(*pool) == phase && usual_count(*pool) != 0) {
            goals.push_back({pool.get(), usual_count(*pool)});
        }
    }
    return start(goals, phase, scope);
}

void Warmer::start_automatic(InstancePool& pool) {
    const bool by_rule = pool.rule && pool.rule->phase == WarmupPhase::app_initialize && pool.rule->prewarm != 0;
    if (!by_rule && !pool.profile.preload_on_initialize) return;
    const Goal goal{&pool, usual_count(pool)};
    start({&goal, 1}, WarmupPhase::app_initialize, {});
}

bool Warmer::advance(Item& item, BudgetMeter& budget) {
    InstancePool& pool = *item.pool;
    if (std::exchange(pool.warmed_frame, world_.host.frame()) != world_.host.frame()) {
        pool.warmed_in_frame = 0;
        pool.warming_time = BudgetMeter({.time = pool.profile.warmup_frame_budget});
    }
    advancing_ = &item;
    const Finally done([this] { advancing_ = nullptr; });
    Finally on_throw([&] {
        const Error failure = Error::literal(ErrorCode::failed, "a hook threw an exception");
        end(item, &failure);
    });
    std::optional<Error> failure;
    while (!item.job->cancelled && !failure) {
        if (item.asset && !*item.asset) failure = item.asset->error();
        // Shows and other warm-ups fill the pool too. What is left never grows, or trimming could keep it going.
        item.leave(item.count - std::min(item.count, pool.pooled()));
        if (item.asset && (failure || item.left == 0 || !pool.has_room())) break;
        if (!item.asset || budget.exhausted() || pool.warming_time.exhausted() ||
            pool.warmed_in_frame >= pool.profile.warmup_batch_per_frame) {
            on_throw.dismiss();
            return false;
        }
        budget.spend();
        pool.warming_time.spend();
        ++pool.warmed_in_frame;
        if (const Result<> made = pool.warm(**item.asset, item.job->scope); !made) {
            failure = made.error();
        } else {
            item.leave(item.left - 1);
        }
    }
    // The pool's asset policy must hold even if its warm-up made no instance.
    if (!failure && !item.job->cancelled && **item.asset) pool.adopt_asset(**item.asset);
    on_throw.dismiss();
    end(item, failure ? &*failure : nullptr);
    return true;
}

void Warmer::end(Item& item, const Error* failure) {
    const std::shared_ptr<WarmupJob> job = std::exchange(item.job, nullptr);
    if (!job) return;
    item.ticket.cancel();
    item.asset.reset();
    job->progress.done += item.left;
    if (failure != nullptr && !job->cancelled) {
        const Error named = failure->within(fmt::format("warming {}", item.pool->label()));
        job->progress.failed += item.left;
        if (!job->error) job->error = named;
        report(Severity::error, named.code(), named.message());
    }
    if (--job->open_items == 0) announce(*job);
}

void Warmer::announce(const WarmupJob& job) {
    if (world_.events.has_subscribers<WarmupFinished>()) {
        world_.events.post(WarmupFinished{job.id, job.phase, job.progress, job.cancelled, job.error});
    }
}

void Warmer::update() {
    if (!std::exchange(groups_checked_, true)) warn_of_misspelled_groups();
    if (items_.empty()) return;
    BudgetMeter budget(world_.options.warmup_budget);
    for (auto item = items_.begin(); item != items_.end() && !budget.exhausted();) {
        item = !item->job || advance(*item, budget) ? items_.erase(item) : std::next(item);
    }
}

void Warmer::cancel(ScopeId scope) {
    const auto meant = [&](const std::shared_ptr<WarmupJob>& job) { return job && (!scope || job->scope == scope); };
    std::erase_if(scoped_jobs_, meant);
    for (Item& item : items_) {
        if (!meant(item.job)) continue;
        item.job->cancelled = true;
        if (&item != advancing_) end(item, nullptr);
    }
}

void Warmer::add_progress(ScopeId scope, Progress& progress) const {
    for (const auto& job : scoped_jobs_) {
        if (job->scope != scope) continue;
        progress.done += job->progress.done;
        progress.total += job->progress.total;
        progress.failed += job->progress.failed;
    }
}

}  // namespace detail

Progress WarmupTicket::progress() const noexcept { return job_ ? job_->progress : Progress(); }

void WarmupTicket::cancel() const noexcept {
    if (job_ && job_->open_items != 0) job_->cancelled = true;
}

std::uint64_t WarmupTicket::id() const noexcept { return job_ ? job_->id : 0; }

}  // namespace ebb
