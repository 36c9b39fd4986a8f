#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/lease.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "pool_set.hpp"

namespace ebb::detail {
namespace {

Duration mean(double total, std::uint64_t count) {
    return Duration(count == 0 ? 0 : static_cast<Duration::rep>(total / static_cast<double>(count)));
}

Duration mean(const CostSamples& cost) { return mean(static_cast<double>(cost.total.count()), cost.samples); }

}  // namespace

PoolCore::PoolCore(std::shared_ptr<PoolSet> set, Name name, std::uint32_t type, const PoolOptions& options)
    : clock_(set.get()),
      closed_(set->closed),
      options_(options),
      set_(std::move(set)),
      name_(name),
      type_(type),
      last_sweep_(clock_->now) {
    idle_.set_expiry(options.expire_after);
    update_fast_thread();
}

void PoolCore::update_fast_thread() noexcept { fast_thread_ = closed_ || set_->sample_period != 0 ? 0 : set_->thread; }

bool PoolCore::samples(CostSamples& cost) const noexcept {
    return set_->sample_period != 0 && cost.calls++ % set_->sample_period == 0;
}

Result<> PoolCore::check(std::string_view call, bool must_be_open) const {
    if (set_->thread != this_thread()) return refuse_thread(fmt::format("{} on pool \"{}\"", call, name_.view()));
    if (must_be_open && closed_) {
        return refuse(ErrorCode::closed, fmt::format("{}: pool \"{}\" is destroyed", call, name_.view()));
    }
    return {};
}

Result<> PoolCore::configure(const PoolOptions& options) {
    if (Result<> usable = check("configure"); !usable) return usable;
    if (Result<> valid = check_options(name_, options); !valid) return valid;
    if (options.mode != options_.mode) {
        return refuse(ErrorCode::invalid_argument, fmt::format("pool \"{}\" cannot change its mode", name_.view()));
    }
    const PoolOptions old = std::exchange(options_, options);
    if (options.expire_after != old.expire_after) idle_.set_expiry(options.expire_after);
    if (options.order != old.order) names_.for_each([](NameBucket& bucket) { bucket.candidates.reverse(); });
    update_over();
    set_->scheduler.schedule(*this);
    const bool limits_changed = options.capacity != old.capacity || options.byte_budget != old.byte_budget ||
                                options.expire_after != old.expire_after;
    if (limits_changed && options.batch == unlimited) sweep(std::nullopt);
    return {};
}

PoolStats PoolCore::stats() const noexcept {
    return {.total = size_,
            .active = counters.active,
            .idle = size_ - counters.active,
            .bytes = bytes_,
            .acquires = counters.hits + counters.added_spawned,
            .releases = counters.releases,
            .hits = counters.hits,
            .misses = counters.misses,
            .peak_active = counters.peak_active,
            .peak_total = counters.peak_total,
            .creations = counters.creations,
            .destructions = counters.creations - size_,
            .expansions = counters.expansions,
            .exhaustions = counters.exhaustions,
            .auto_recycles = counters.auto_recycles,
            .mean_lifetime = mean(counters.active_time, counters.ended_uses),
            .mean_idle_time =
                mean(counters.idle_time, counters.ended_uses + counters.active -
                                             std::min(counters.added_spawned, counters.ended_uses + counters.active)),
            .mean_acquire_cost = mean(counters.acquire_cost),
            .mean_release_cost = mean(counters.release_cost)};
}

Result<PoolEntry*> PoolCore::resolve(ObjectId id, std::string_view call) const {
    Result<PoolEntry*> entry = set_->resolve(id, call);
    if (entry && &(*entry)->pool() != this) {
        return refuse(ErrorCode::foreign_object, fmt::format("{} on pool \"{}\": the object belongs to pool \"{}\"",
                                                             call, name_.view(), (*entry)->pool().name_.view()));
    }
    return entry;
}

void PoolCore::became_unused(PoolEntry& entry) {
    idle_.insert(entry);
    set_->scheduler.schedule(*this);
}

void PoolCore::set_locked(PoolEntry& entry, bool locked) {
    if (entry.has(PoolEntry::locked) == locked) return;
    entry.set(PoolEntry::locked, locked);
    entry.unused() ? became_unused(entry) : IdleIndex::remove(entry);
}

void PoolCore::set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry) {
    if (entry.lane->priority == priority && entry.lane->own_expiry == own_expiry) return;
    idle_.leave(entry);
    idle_.join(entry, priority, own_expiry);
    if (entry.unused()) became_unused(entry);
}

void PoolCore::set_bytes(PoolEntry& entry, std::size_t bytes) {
    bytes_ += bytes - std::exchange(links_of(entry).bytes, bytes);
    update_over();
    if (over_) set_->scheduler.schedule(*this);
}

void PoolCore::pin(PoolEntry& entry) {
    ++links_of(entry).dependents;
    entry.set(PoolEntry::depended_on, true);
    IdleIndex::remove(entry);
}

void PoolCore::unpin(PoolEntry& entry) {
    if (--entry.links->dependents != 0) return;
    entry.set(PoolEntry::depended_on, false);
    if (clock_->cascade != nullptr) clock_->cascade->push_back(entry.ref());
    if (entry.unused()) became_unused(entry);
}

void report_stale_handle(std::string_view type) {
    refuse(ErrorCode::stale_handle, fmt::format("used a handle to a {} after its spawn had ended", type));
}

}  // namespace ebb::detail

std::int32_t ebb::ObjectBase::priority() const noexcept { return entry_.lane != nullptr ? entry_.lane->priority : 0; }
