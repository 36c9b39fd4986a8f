#include "core/pool_directory.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

constexpr std::size_t reviews_per_tick = 4;
/// A pool that destroys and creates at the end of a chunk must not allocate each time.
constexpr Duration spare_chunk_life = std::chrono::seconds(1);

std::uint64_t ring_of(const Group& group, Name asset) {
    return asset.empty() ? std::uint64_t{1} << 32U | group.number : asset.id();
}

template <class Record, class Visit>
void for_each_of_asset(Record& first, Visit visit) {
    Record* each = &first;
    do {
        visit(*each);
    } while ((each = each->next_of_asset) != &first);
}

}  // namespace

PoolRecord* PoolDirectory::find(const Group& group, Name asset, const EntityType& type) const {
    PoolRecord* found = nullptr;
    if (PoolRecord* const first = by_asset_.find(ring_of(group, asset))) {
        for_each_of_asset(*first, [&](PoolRecord& each) {
            if (each.group == &group && each.type->id == type.id) found = &each;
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
    if (PoolRecord* const first = by_asset_.find(ring_of(group, asset))) {
        record.next_of_asset = std::exchange(first->next_of_asset, &record);
    } else {
        by_asset_.insert(ring_of(group, asset), record);
    }
    return &record;
}

Name PoolDirectory::free_name(const PoolRecord& record) const {
    const std::string wanted = fmt::format("{}/{}{}{}", record.group->name.view(), record.asset.view(),
                                           record.asset.empty() ? "" : ":", record.type->id.name());
    // Types in different unnamed namespaces may share a name.
    const auto taken = [&](Name name) {
        bool used = LayerPool::name_is_taken(parts_.objects, name);
        for_each_of_asset(record, [&](const PoolRecord& each) { used |= &each != &record && each.name == name; });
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
    auto pool = record.open =
        std::make_shared<InstancePool>(parts_.world, parts_.host, record, objects, parts_.handles);
    open_.emplace(record.number, &record);
    record.group->pools.emplace(record.number, pool.get());
    pool->set_policy(parts_.rules.policy_for(*record.group, record.asset), busy_, parts_.handles);
    review_later(*pool);
    parts_.engine.create_node(*pool);
    return pool;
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

void PoolDirectory::apply_rules() {
    for (PoolRecord& record : records_) {
        if (!record.open && !record.terms.asset) continue;
        PoolPolicy policy = parts_.rules.policy_for(*record.group, record.asset);
        set_terms(record, policy.mount == record.terms.mount ? record.terms.asset : ObjectId(), policy);
        if (record.open) record.open->set_policy(std::move(policy), busy_, parts_.handles);
    }
}

void PoolDirectory::set_busy(bool busy) {
    if (std::exchange(busy_, busy) == busy) return;
    for (const auto& [number, record] : open_) record->open->set_policy(record->open->policy(), busy, parts_.handles);
}

AnyAsset PoolDirectory::loaded_asset(const InstancePool& pool) const {
    const PoolRecord& record = pool.record;
    if (record.asset.empty()) return {};
    return record.terms.asset ? ResourceSeam::find(record.terms.asset)
                              : parts_.resources.find_any(record.asset, pool.policy().mount);
}

void PoolDirectory::adopt_asset(InstancePool& pool, const AnyAsset& loaded) const {
    if (loaded.id() != pool.record.terms.asset) set_terms(pool.record, loaded.id(), pool.policy());
}

void PoolDirectory::set_terms(PoolRecord& record, ObjectId asset, const PoolPolicy& policy) const {
    const AssetTerms before = std::exchange(
        record.terms, {asset, policy.mount, policy.profile.keep_asset_resident, policy.profile.asset_unload_delay});
    for (const ObjectId changed : {before.asset, asset}) {
        if (!changed) continue;
        // Pools may share an asset; the one that keeps it longest has its way. What none has set is the user's to set.
        AssetTerms longest;
        for_each_of_asset(record, [&](const PoolRecord& each) {
            if (each.terms.asset != changed) return;
            longest.resident |= each.terms.resident;
            longest.unload_delay = std::max(longest.unload_delay, each.terms.unload_delay);
        });
        const bool had = changed == before.asset;
        const AnyPool& assets = parts_.resources.asset_pool();
        if (longest.resident || (had && before.resident)) assets.set_locked(changed, longest.resident).value();
        if (longest.unload_delay || (had && before.unload_delay))
            assets.set_expire_after(changed, longest.unload_delay).value();
    }
}

void PoolDirectory::review_later(InstancePool& pool) {
    pool.spare_since = parts_.host.real_time();
    if (!std::exchange(pool.in_review, true)) due_.push_back(&pool);
}

void PoolDirectory::review() {
    // A tick from inside `for_each` must free nothing under it.
    if ((due_.empty() && waiting_.empty()) || parts_.passes.running()) return;
    for (std::size_t left = std::min(reviews_per_tick, waiting_.size()); left != 0; --left) {
        next_waiting_ = (next_waiting_ + 1) % waiting_.size();
        due_.push_back(std::exchange(waiting_[next_waiting_], waiting_.back()));
        waiting_.pop_back();
    }
    while (!due_.empty()) {
        InstancePool& due = *due_.back();
        due_.pop_back();
        review(due);
    }
}

void PoolDirectory::review(InstancePool& pool) {
    const bool empty = pool.chunks.size() == 0;
    if (empty && pool.users == 0 && pool.record.open.use_count() == 1 && !pool.objects.viewed()) return retire(pool);
    pool.trim(parts_.host.real_time() - pool.spare_since < spare_chunk_life ? 1 : 0);
    pool.in_review = empty || pool.chunks.has_spare();
    if (pool.in_review) waiting_.push_back(&pool);
}

void PoolDirectory::retire(InstancePool& pool) {
    PoolRecord& record = pool.record;
    if (pool.in_passes) parts_.passes.drop_empty_pools(pool.turn(), pool.turn() + 1);
    pool.chunks.trim(0);
    record.history = pool.objects.retire();
    record.group->pools.erase(record.number);
    open_.erase(record.number);
    HostCore::of(parts_.host)->keep_until_return(std::exchange(record.open, nullptr));
    parts_.engine.destroy_node(pool);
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
