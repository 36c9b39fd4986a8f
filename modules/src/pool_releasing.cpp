#include <ebb/detail/finally.hpp>

#include <algorithm>

#include "pool_set.hpp"
#include "sweep.hpp"

namespace ebb::detail {

std::size_t PoolCore::sweep(std::optional<std::size_t> quota) {
    const std::shared_ptr<PoolCore> keep = shared_from_this();
    last_sweep_ = clock_->now;
    const Finally reschedule([this] { set_->scheduler.schedule(*this); });
    BudgetMeter budget({});
    Sweep pass(*this, budget);
    pass.expired();
    quota ? pass.up_to(*quota, ReleaseCause::requested) : pass.surplus();
    return pass.released();
}

std::size_t PoolCore::release_unused(BudgetMeter& budget, ReleaseCause cause) {
    const std::shared_ptr<PoolCore> keep = shared_from_this();
    last_sweep_ = clock_->now;
    const Finally reschedule([this] { set_->scheduler.schedule(*this); });
    Sweep pass(*this, budget);
    pass.everything(cause);
    return pass.released();
}

std::size_t PoolCore::release_if(const std::function<bool(const ObjectBase&)>& filter, std::size_t count) {
    if (!check("release_if", false)) return 0;
    const std::shared_ptr<PoolCore> keep = shared_from_this();
    std::vector<SlotRef> candidates = objects();
    std::ranges::sort(candidates, {}, [](const SlotRef& object) {
        return std::pair(object.slot->entry->lane->priority, object.slot->entry->use_order);
    });
    std::size_t released = 0;
    for (const SlotRef& candidate : candidates) {
        if (released == count) break;
        PoolEntry* const entry = candidate.alive();
        if (entry == nullptr || !releasable(*entry)) continue;
        bool accepted = false;
        {
            enter_hook(*entry);
            const Finally done([entry] { leave_hook(*entry); });
            accepted = filter(ObjectAccess::object(*entry));
        }
        if (!accepted || candidate.alive() == nullptr || !entry->unused()) continue;
        ++released;
        release(*entry, ReleaseCause::requested);
    }
    return released;
}

bool PoolCore::releasable(PoolEntry& entry) {
    if (!entry.unused() || entry.hooks_running != 0) return false;
    enter_hook(entry);
    Finally on_throw([&] { leave_hook(entry); });
    const bool agrees = ObjectAccess::object(entry).can_release();
    on_throw.dismiss();
    return leave_hook(entry) && agrees && entry.unused();
}

void PoolCore::release(PoolEntry& entry, ReleaseCause cause) {
    if (entry.spawn_count == 0 || options_.mode == SpawnMode::multi) unlink<NameBucket>(entry);
    if (entry.spawn_count != 0) {
        --counters.active;
        ++counters.ended_uses;
    }
    idle_.leave(entry);
    slots_.free(*std::exchange(entry.slot, nullptr));
    --size_;
    if (entry.links != nullptr) bytes_ -= entry.links->bytes;
    update_over();

    PoolSet& set = *set_;
    set.enter_release();
    const Finally leave([&set] { set.leave_release(); });
    const Finally finish([&] { finish_release(entry); });
    ObjectAccess::object(entry).on_release(cause);
}

void PoolCore::finish_release(PoolEntry& entry) {
    ObjectBase& object = ObjectAccess::object(entry);
    ObjectAccess::destroy_target(object);
    if (--entry.bucket->members == 0) {
        names_.erase(entry.bucket->name.id());
        set_->buckets.give_back(*entry.bucket);
    }
    ObjectLinks* const links = entry.links;
    entry = {};
    // The wrapper is a user too, so it is cleared before what it depends on is let go.
    const Finally let_go([&] {
        if (links == nullptr) return;
        while (!links->needs.empty()) {
            const ObjectLinks::Edge edge = links->needs.back();
            links->needs.pop_back();
            drop_edge(edge);
        }
        set_->links.give_back(*links);
    });
    release_owned(object);
}

}  // namespace ebb::detail
