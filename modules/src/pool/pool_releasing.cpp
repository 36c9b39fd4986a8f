#include <algorithm>

#include "pool/dependencies.hpp"
#include "pool/pool_set.hpp"
#include "pool/sweep.hpp"

namespace ebb::detail {

std::size_t PoolCore::sweep(std::optional<std::size_t> quota) {
    last_sweep_ = clock_->now;
    BudgetMeter budget({});
    Sweep pass(*this, budget, Sweep::Occasion::call);
    quota ? pass.expired_and_up_to(*quota) : pass.expired_and_surplus();
    return pass.released();
}

std::size_t PoolCore::release_unused(BudgetMeter& budget) {
    last_sweep_ = clock_->now;
    Sweep pass(*this, budget, Sweep::Occasion::call);
    pass.everything();
    return pass.released();
}

std::size_t PoolCore::release_if(const std::function<bool(const ObjectBase&)>& filter, std::size_t count) {
    if (!check("release_if", false)) return 0;
    std::vector<SlotRef> candidates = objects();
    std::ranges::sort(candidates, std::less<>(), [](const SlotRef& object) {
        return std::pair(object.slot->entry->home->priority, object.slot->entry->stamp());
    });
    return guarded(*host_, [&] {
        std::size_t released = 0;
        for (const SlotRef& candidate : candidates) {
            if (released == count) break;
            PoolEntry* const entry = candidate.alive();
            if (entry == nullptr || !releasable(*entry)) continue;
            bool accepted = false;
            if (!call_on(*entry, [&] { accepted = filter(ObjectAccess::object(*entry)); })) continue;
            if (!accepted || !entry->unused()) continue;
            ++released;
            release(*entry, ReleaseCause::requested);
        }
        return released;
    });
}

bool PoolCore::releasable(PoolEntry& entry) {
    if (!entry.unused() || entry.holds != 0) return false;
    bool agrees = false;
    return call_on(entry, [&] { agrees = ObjectAccess::object(entry).can_release(); }) && agrees && entry.unused();
}

bool PoolCore::let_go(PoolEntry& entry) {
    if (--entry.holds != 0 || !entry.has(PoolEntry::doomed)) return true;
    entry.pool().release(entry, ReleaseCause::shutdown);
    return false;
}

void PoolCore::release(PoolEntry& entry, ReleaseCause cause) {
    const bool on_offer = entry.spawn_count == 0 || options_.mode == SpawnMode::multi;
    if (on_offer && !entry.has(PoolEntry::withheld)) unlink<NameBucket>(entry);
    if (entry.spawn_count != 0) {
        ++counters_.ended_uses;
        ++counters_.cut_uses;
    }
    idle_.leave(entry);
    slots_.free(std::exchange(entry.slot, PoolEntry::no_slot));
    --size_;
    if (const ObjectLinks* const links = find_links(entry)) bytes_ -= links->bytes;
    update_sheds();

    const PoolSet::Releasing releasing(*set_);
    host_->call([&] { ObjectAccess::object(entry).on_release(cause); });
    finish_release(entry);
}

void PoolCore::leave_bucket(NameBucket& bucket) noexcept {
    if (--bucket.members != 0) return;
    names_.erase(bucket);
    idle_.forget(bucket);
    give_back_record(bucket);
}

void PoolCore::finish_release(PoolEntry& entry) {
    ObjectBase& object = ObjectAccess::object(entry);
    host_->call([&] { ObjectAccess::destroy_target(object); });
    ObjectLinks* const links = find_links(entry);
    Vertex* const vertex = links != nullptr ? links->vertex : nullptr;
    if (vertex != nullptr) cut_users(*vertex);
    leave_bucket(entry.bucket());
    entry = {};
    // The wrapper is a user too, so it is cleared before what it depends on is let go.
    host_->call([&] { ObjectAccess::dispose(object); });
    if (links == nullptr) return;
    if (vertex != nullptr) set_->let_go_of_needs(*vertex);
    give_back_record(*links);
}

}  // namespace ebb::detail
