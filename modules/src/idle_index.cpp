#include <ebb/detail/pool_core.hpp>

namespace ebb::detail {
namespace {

/// Empty lanes are kept up to this many, so that adding and releasing objects allocates nothing once warm.
constexpr std::size_t kept_lanes = 32;

}  // namespace

void IdleIndex::join(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry) {
    Lane& lane = lanes_[{priority, own_expiry}];
    lane.pool = &pool_;
    lane.priority = priority;
    lane.own_expiry = own_expiry;
    ++lane.members;
    entry.lane = &lane;
}

void IdleIndex::leave(PoolEntry& entry) {
    remove(entry);
    Lane& lane = *std::exchange(entry.lane, nullptr);
    if (--lane.members != 0 || lanes_.size() <= kept_lanes) return;
    by_eviction_.erase(lane);
    by_expiry_.erase(lane);
    lanes_.erase({lane.priority, lane.own_expiry});
}

PoolEntry* IdleIndex::oldest(Lane& lane) noexcept {
    PoolEntry* const listed = lane.in_order.empty() ? nullptr : &lane.in_order.front();
    if (lane.stragglers.empty() || (listed != nullptr && listed->use_order < lane.stragglers.top_key())) return listed;
    return lane.stragglers.top().entry;
}

void IdleIndex::queue(Lane& lane) {
    if (const PoolEntry* const first = oldest(lane)) {
        by_eviction_.set(lane, {lane.priority, first->use_order});
        by_expiry_.set(lane, deadline_of(*first));
    } else {
        by_eviction_.erase(lane);
        by_expiry_.erase(lane);
    }
}

void IdleIndex::insert(PoolEntry& entry) {
    Lane& lane = *entry.lane;
    if (lane.in_order.empty() || lane.in_order.back().use_order < entry.use_order) {
        append(entry);
    } else if (entry.use_order < lane.in_order.front().use_order) {
        lane.in_order.push_front(entry);
        entry.set(PoolEntry::listed, true);
    } else {
        lane.stragglers.set(links_of(entry), entry.use_order);
    }
    queue(lane);
}

template <class Heap, class KeyOf>
PoolEntry* IdleIndex::first_in(Heap& heap, KeyOf key_of) {
    while (!heap.empty()) {
        Lane& lane = heap.top();
        PoolEntry* const first = oldest(lane);
        if (first == nullptr) {
            queue(lane);
            continue;
        }
        const auto key = key_of(*first);
        if (key != heap.top_key()) heap.set(lane, key);
        if (&heap.top() == &lane) return first;
    }
    return nullptr;
}

void IdleIndex::prefetch_after(PoolEntry& entry) noexcept {
    if (!entry.has(PoolEntry::listed)) return;
    auto& list = entry.lane->in_order;
    auto next = std::next(list.iterator_to(entry));
    if (next == list.end()) return;
    prefetch(next->slot);
    prefetch(next->Hook<NameBucket>::this_ptr()->next_);
    prefetch(next->Hook<NameBucket>::this_ptr()->prev_);
    if (++next == list.end()) return;
    prefetch(&ObjectAccess::object(*next));
    prefetch(&next->slot);
    prefetch(&next->links);
}

PoolEntry* IdleIndex::next_to_evict() {
    return first_in(by_eviction_, [](const PoolEntry& e) { return EvictionKey(e.lane->priority, e.use_order); });
}

PoolEntry* IdleIndex::next_to_expire() {
    return first_in(by_expiry_, [this](const PoolEntry& e) { return deadline_of(e); });
}

PoolEntry* IdleIndex::longest_idle() {
    PoolEntry* best = nullptr;
    for (auto& [key, lane] : lanes_) {
        PoolEntry* const first = oldest(lane);
        if (first != nullptr && (best == nullptr || first->use_order < best->use_order)) best = first;
    }
    return best;
}

void IdleIndex::set_expiry(Duration expiry) {
    expiry_ = expiry;
    for (auto& [key, lane] : lanes_) queue(lane);
}

}  // namespace ebb::detail
