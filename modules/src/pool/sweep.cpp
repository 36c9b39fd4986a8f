#include "pool/sweep.hpp"

#include "pool/pool_set.hpp"

namespace ebb::detail {

Sweep::~Sweep() {
    if (vetoed_.empty()) return;
    // Newest first, so that each goes to the front of its lane.
    for (auto each = vetoed_.rbegin(); each != vetoed_.rend(); ++each) {
        PoolEntry* const entry = each->alive();
        if (entry == nullptr) continue;
        entry->set(PoolEntry::set_aside, false);
        if (!entry->unused()) continue;
        IdleIndex::remove(*entry);
        pool_.idle_.insert(*entry);
    }
    pool_.set().scheduler.schedule(pool_);
}

bool Sweep::take(PoolEntry& entry, ReleaseCause cause) {
    if (released_ == limit_ || budget_.exhausted()) {
        cut_short_ = true;
        return false;
    }
    IdleIndex::prefetch_after(entry);
    const SlotRef ref = PoolCore::ref(entry);
    if (PoolCore::releasable(entry)) {
        ++released_;
        budget_.spend();
        pool_.release(entry, cause);
    } else if (ref.alive() != nullptr) {
        vetoed_.push_back(ref);
        IdleIndex::remove(entry);
        entry.set(PoolEntry::set_aside, true);
    }
    return true;
}

void Sweep::expired() {
    IdleIndex& idle = pool_.idle_;
    const auto has_expired = [&](const PoolEntry* e) {
        return e != nullptr && idle.deadline_of(*e) <= pool_.clock_->now;
    };
    while (above_floor()) {
        PoolEntry* const oldest = idle.next_to_expire();
        if (!has_expired(oldest)) return;
        // A floor or a batch may end the pass early, so the lowest priority goes first where it can.
        PoolEntry* const lowest = idle.next_to_evict();
        if (!take(has_expired(lowest) ? *lowest : *oldest, ReleaseCause::expired)) return;
    }
}

void Sweep::surplus() {
    while (pool_.over() && above_floor()) {
        PoolEntry* const lowest = pool_.idle_.next_to_evict();
        if (lowest == nullptr || after(lowest->last_use, pool_.options_.surplus_delay) > pool_.clock_->now) return;
        if (!take(*lowest, ReleaseCause::over_capacity)) return;
    }
}

void Sweep::up_to(std::size_t count, ReleaseCause cause) {
    while (released_ < count) {
        PoolEntry* const lowest = pool_.idle_.next_to_evict();
        if (lowest == nullptr || !take(*lowest, cause)) return;
    }
}

}  // namespace ebb::detail
