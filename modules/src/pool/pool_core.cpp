#include <ebb/diagnostics.hpp>
#include <ebb/lease.hpp>

#include <fmt/core.h>

#include "pool/object_links.hpp"
#include "pool/pool_set.hpp"

namespace ebb::detail {

PoolCore::PoolCore(std::shared_ptr<PoolSet> set, Name name, std::uint32_t type, const PoolOptions& options)
    : host_(set->host.get()),
      clock_(set.get()),
      closed_(set->closed),
      options_(options),
      set_(std::move(set)),
      name_(name),
      type_(type),
      last_sweep_(clock_->now) {
    idle_.set_expiry(options.expire_after);
    update_plain();
}

void PoolCore::update_plain() noexcept { plain_ = !closed_ && set_->sample_period == 0; }

CostSamples* PoolCore::sample(CostSamples PoolCounters::*cost) noexcept {
    CostSamples& samples = counters_.*cost;
    return set_->sample_period != 0 && samples.calls++ % set_->sample_period == 0 ? &samples : nullptr;
}

Result<> PoolCore::check(std::string_view call, bool must_be_open) const {
    if (!host_->on_own_thread()) return refuse_thread(fmt::format("{} on pool \"{}\"", call, name_.view()));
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
    if (options.priority != old.priority) set_->reorder(*this, old.priority);
    if (options.expire_after != old.expire_after) idle_.set_expiry(options.expire_after);
    update_sheds();
    set_->scheduler.schedule(*this);
    const bool limits_changed = options.capacity != old.capacity || options.byte_budget != old.byte_budget ||
                                options.expire_after != old.expire_after;
    if (limits_changed && !waits_for_ticks()) guarded(*host_, [this] { sweep(std::nullopt); });
    return {};
}

Result<PoolEntry*> PoolCore::resolve(ObjectId id, std::string_view call) const {
    Result<PoolEntry*> entry = set_->resolve(id, call);
    if (entry && &(*entry)->pool() != this) {
        return refuse(ErrorCode::foreign_object, fmt::format("{} on pool \"{}\": the object belongs to pool \"{}\"",
                                                             call, name_.view(), (*entry)->pool().name_.view()));
    }
    return entry;
}

void PoolCore::became_unused(PoolEntry& entry) noexcept {
    idle_.insert(entry);
    set_->scheduler.schedule(*this);
}

void PoolCore::was_let_go(PoolEntry& entry) noexcept {
    if (!entry.unused()) return;
    find_links(entry)->spared_by = set_->low_memory.signal_to_spare_from();
    became_unused(entry);
}

void PoolCore::note_for_cascade(PoolEntry& entry) noexcept {
    // Without memory for the note, the object waits for its pool's own rules.
    if (clock_->cascade != nullptr) attempt([&] { clock_->cascade->push_back(ref(entry)); });
}

void PoolCore::set_locked(PoolEntry& entry, bool locked) {
    if (entry.has(PoolEntry::locked) == locked) return;
    if (!locked && entry.spawn_count == 0) idle_.prepare(entry);
    entry.set(PoolEntry::locked, locked);
    locked ? IdleIndex::remove(entry) : was_let_go(entry);
}

void PoolCore::set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry) {
    if (entry.home->priority == priority && IdleIndex::own_expiry(entry) == own_expiry) return;
    idle_.prepare(entry);
    idle_.set_lane(entry, priority, own_expiry);
    if (entry.unused()) became_unused(entry);
}

void PoolCore::set_bytes(PoolEntry& entry, std::size_t bytes) {
    bytes_ += bytes - std::exchange(links_of(entry).bytes, bytes);
    update_sheds();
    if (over()) set_->scheduler.schedule(*this);
}

void PoolCore::prepare_to_pin(PoolEntry& entry) { idle_.prepare(entry); }

void PoolCore::pin(PoolEntry& entry) {
    prepare_to_pin(entry);
    ++entry.home->dependents;
    entry.set(PoolEntry::depended_on, true);
    IdleIndex::remove(entry);
}

void PoolCore::unpin(PoolEntry& entry) noexcept {
    if (--entry.home->dependents != 0) return;
    entry.set(PoolEntry::depended_on, false);
    note_for_cascade(entry);
    was_let_go(entry);
}

void report_stale_handle(std::string_view type) {
    refuse(ErrorCode::stale_handle, fmt::format("used a handle to a {} after its spawn had ended", type));
}

}  // namespace ebb::detail

ebb::ObjectId ebb::ObjectBase::id() const noexcept {
    if (entry_.slot == detail::PoolEntry::no_slot) return {};
    return detail::ObjectAccess::id(detail::PoolCore::ref(entry_));
}
