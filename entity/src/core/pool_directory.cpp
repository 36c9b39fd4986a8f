#include "core/pool_directory.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

constexpr std::size_t reviews_per_tick = 256;
/// Of the pools that could not go when they were last reviewed.
constexpr std::size_t second_looks_per_tick = 4;
/// A pool that destroys and creates at the end of a chunk must not allocate each time.
constexpr Duration spare_chunk_life = std::chrono::seconds(1);

/// A game may look its spawner up for each show, so a pool stays wanted for as long as an instance may idle.
Duration wanted_until(const InstancePool& pool) {
    return after(pool.wanted_at, std::max<Duration>(pool.profile().idle_trim_delay, std::chrono::seconds(1)));
}

std::uint64_t ring_of(const Group& group, Name asset) { return std::uint64_t{group.number} << 32U | asset.id(); }

template <class Record, class Visit>
void for_each_alike(Record& first, Visit visit) {
    Record* each = &first;
    do {
        visit(*each);
    } while ((each = each->next_alike) != &first);
}

}  // namespace

PoolRecord* PoolDirectory::find(const Group& group, Name asset, const EntityType& type) const {
    PoolRecord* found = nullptr;
    if (PoolRecord* const first = rings_.find(ring_of(group, asset))) {
        for_each_alike(*first, [&](PoolRecord& each) {
            if (each.type->id == type.id) found = &each;
        });
    }
    return found;
}

Result<PoolRecord*> PoolDirectory::find_or_add(Group& group, Name asset, const EntityType& type) {
    if (PoolRecord* const known = find(group, asset, type)) return known;
    if (!asset.empty()) {
        const Result<std::string> normal = normalize_asset_name(asset.view());
        if (!normal) return refuse(normal.error().code(), normal.error().within("spawner").message());
        // A missing asset is no error yet: it may be mounted before the first show.
        asset = parts_.resources.resolve(*normal).value_or(*normal);
        if (PoolRecord* const known = find(group, asset, type)) return known;
    }
    PoolRecord& record = records_.emplace_back();
    record.group = &group;
    record.type = &type;
    record.asset = asset;
    record.number = static_cast<std::uint32_t>(records_.size() - 1);
    if (PoolRecord* const first = rings_.find(ring_of(group, asset))) {
        record.next_alike = std::exchange(first->next_alike, &record);
    } else {
        Finally undo([this] { records_.pop_back(); });
        rings_.insert(ring_of(group, asset), record);
        undo.dismiss();
    }
    return &record;
}

Name PoolDirectory::free_name(const PoolRecord& record) const {
    const std::string wanted = fmt::format("{}/{}{}{}", record.group->name.view(), record.asset.view(),
                                           record.asset.empty() ? "" : ":", record.type->id.name());
    // Types in different unnamed namespaces may share a name.
    const auto taken = [&](Name name) {
        bool used = LayerPool::name_is_taken(parts_.objects, name);
        for_each_alike(record, [&](const PoolRecord& each) { used |= &each != &record && each.name == name; });
        return used;
    };
    Name name = wanted;
    for (int number = 2; taken(name); ++number) name = fmt::format("{} ({})", wanted, number);
    return name;
}

std::shared_ptr<InstancePool> PoolDirectory::open(PoolRecord& record) {
    record.name = free_name(record);
    const LayerPool objects = LayerPool::create<Instance>(
        parts_.objects, record.name, {}, {.noun = "instance", .group = record.group->name, .asset = record.asset});
    objects.resume(record.history);
    std::shared_ptr<InstancePool> pool;
    Finally undo([&] {
        if (pool) unlist(*pool);
        static_cast<void>(objects.retire());
    });
    pool = std::make_shared<InstancePool>(parts_.world, parts_.host, record, objects, parts_.handles);
    open_.emplace(record.number, &record);
    record.group->pools.emplace(record.number, pool.get());
    if (record.group->limit != unlimited) record.group->idle.add(pool->rank);
    pool->set_policy(parts_.rules.policy_for(*record.group, record.asset), parts_.handles);
    pool->set_busy(busy_);
    undo.dismiss();
    record.open = pool;
    review_later(*pool);
    parts_.engine.create_node(*pool);
    return pool;
}

void PoolDirectory::unlist(InstancePool& pool) noexcept {
    parts_.passes.drop(pool);
    wanted_.erase(pool);
    pool.group.idle.remove(pool.rank);
    pool.group.pools.erase(pool.record.number);
    open_.erase(pool.record.number);
}

void PoolDirectory::want(InstancePool& pool) {
    pool.wanted_at = parts_.host.real_time();
    if (!wanted_.contains(pool)) wanted_.set(pool, wanted_until(pool));
    pool.set_wanted(true);
}

void PoolDirectory::ask_whether_wanted(InstancePool& pool) {
    const Duration now = parts_.host.real_time();
    if (pool.record.open.use_count() > 1 || pool.in_use() || pool.warming() || pool.wanted_by_policy())
        pool.wanted_at = now;
    if (wanted_until(pool) > now) return wanted_.set(pool, wanted_until(pool));
    wanted_.erase(pool);
    pool.set_wanted(false);
}

std::vector<std::shared_ptr<InstancePool>> PoolDirectory::open_pools() const {
    std::vector<std::shared_ptr<InstancePool>> pools;
    pools.reserve(open_.size());
    for (const auto& [number, record] : open_) pools.push_back(record->open);
    return pools;
}

std::vector<std::shared_ptr<InstancePool>> PoolDirectory::wanted_pools() const {
    std::vector<std::shared_ptr<InstancePool>> pools;
    for (const auto& [number, record] : open_) {
        if (record->open.use_count() > 1) pools.push_back(record->open);
    }
    return pools;
}

EntityPoolStatus PoolDirectory::status(const PoolRecord& record) const {
    const InstancePool* const pool = record.open.get();
    const PoolPolicy policy = pool != nullptr ? pool->policy() : parts_.rules.policy_for(*record.group, record.asset);
    const Rule rule = policy.rule ? *policy.rule : Rule();
    const PoolOptions options = InstancePool::options_for(policy.profile, policy.profile.min_retained, 0);
    return {.group = record.group->name,
            .asset = record.asset,
            .type = record.type->id.name(),
            .pool = pool != nullptr ? pool->objects.view()
                                    : LayerPool::remembered(parts_.objects, record.name, options, record.history),
            .profile = policy.profile,
            .rule_profile = rule.profile,
            .rule_mount = rule.mount,
            .shown = pool != nullptr ? pool->shown : 0,
            .loading = pool != nullptr ? pool->loading : 0,
            .scoped = record.ever_scoped,
            .group_limit = record.group->limit,
            .rule_phase = rule.phase,
            .rule_prewarm = rule.prewarm};
}

std::vector<std::shared_ptr<InstancePool>> PoolDirectory::apply_rules() {
    std::vector<std::shared_ptr<InstancePool>> unfit;
    for (PoolRecord& record : records_) {
        if (!record.open && !record.terms.asset) continue;
        PoolPolicy policy = parts_.rules.policy_for(*record.group, record.asset);
        users_.set_terms(record, policy.mount == record.terms.mount ? record.terms.asset : ObjectId(), policy);
        if (!record.open) continue;
        InstancePool& pool = *record.open;
        const Profile& profile = policy.profile;
        if (policy.mount != pool.policy().mount || (profile.reset == Reset::full && pool.reset != Reset::full))
            unfit.push_back(record.open);
        if (profile.soft_capacity < pool.profile().soft_capacity)
            record.warmed = std::min(record.warmed, profile.soft_capacity);
        pool.set_policy(std::move(policy), parts_.handles);
        if (wanted_.contains(pool)) wanted_.set(pool, wanted_until(pool));
        if (pool.wanted_by_policy()) want(pool);
    }
    return unfit;
}

void PoolDirectory::set_busy(bool busy) {
    if (std::exchange(busy_, busy) == busy) return;
    for (const auto& [number, record] : open_) record->open->set_busy(busy);
}

AnyAsset PoolDirectory::loaded_asset(const InstancePool& pool) const {
    const PoolRecord& record = pool.record;
    if (record.asset.empty()) return {};
    if (AnyAsset known = ResourceSeam::find(record.terms.asset)) return known;
    return parts_.resources.find_any(record.asset, pool.policy().mount);
}

void PoolDirectory::adopt_asset(InstancePool& pool, const AnyAsset& loaded) {
    if (!loaded || loaded.id() == pool.record.terms.asset) return;
    users_.file(pool.record, loaded.name());
    // The sooner an overridden asset goes, the better.
    if (!ResourceSeam::overridden(loaded)) users_.set_terms(pool.record, loaded.id(), pool.policy());
}

void PoolDirectory::review_later(InstancePool& pool) noexcept {
    pool.spare_since = parts_.host.real_time();
    if (!std::exchange(pool.in_review, true)) due_.push_back(pool);
}

void PoolDirectory::review() {
    const Duration now = parts_.host.real_time();
    for (std::size_t left = reviews_per_tick; left != 0 && !wanted_.empty() && wanted_.top_key() <= now; --left)
        ask_whether_wanted(wanted_.top());
    // A tick from inside `for_each` must free nothing under it.
    if (parts_.passes.running()) return;
    for (std::size_t left = second_looks_per_tick; left != 0 && !waiting_.empty(); --left)
        due_.splice(due_.end(), waiting_, waiting_.begin());
    for (std::size_t left = reviews_per_tick; left != 0 && !due_.empty(); --left) {
        waiting_.splice(waiting_.end(), due_, due_.begin());
        review(waiting_.back());
    }
}

void PoolDirectory::review(InstancePool& pool) {
    const bool empty = pool.chunks.size() == 0;
    if (empty && pool.users == 0 && pool.record.open.use_count() == 1 && !pool.objects.viewed()) return retire(pool);
    pool.trim(parts_.host.real_time() - pool.spare_since < spare_chunk_life ? 1 : 0);
    pool.in_review = empty || pool.chunks.has_spare();
    if (!pool.in_review) unlink<InstancePool>(pool);
}

void PoolDirectory::retire(InstancePool& pool) {
    PoolRecord& record = pool.record;
    // The two steps that can fail come first.
    HostCore::of(parts_.host)->keep_until_return(record.open);
    record.history = pool.objects.retire();
    pool.chunks.trim(0);
    unlink<InstancePool>(pool);
    unlist(pool);
    users_.tidy(record);
    record.open = nullptr;
    parts_.engine.destroy_node(pool);
}

void PoolDirectory::stop() noexcept {
    for (const auto& [number, record] : open_) record->open->stop();
}

void PoolDirectory::shut_down() {
    const auto pools = open_pools();
    std::vector<LayerPool> objects;
    objects.reserve(pools.size());
    for (const auto& pool : pools) objects.push_back(pool->objects);
    LayerPool::shut_down(parts_.objects, objects);
    for (const auto& pool : pools) {
        pool->chunks.trim(0);
        parts_.engine.destroy_node(*pool);
    }
}

}  // namespace ebb::detail
