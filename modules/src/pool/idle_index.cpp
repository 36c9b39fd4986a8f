#include <ebb/object.hpp>

#include <map>

#include "pool/object_links.hpp"

namespace ebb::detail {

/// The unused objects that share a priority and an expiry. They are evicted, and expire, in order of last use.
struct Lane {
    /// An unspawn appends here, so the list is sorted for free.
    List<ObjectLinks, Lane> in_order;
    std::uint32_t eviction_position = not_in_heap;
    std::uint32_t expiry_position = not_in_heap;
    /// Objects that became unused long after their last use: unlocked, or left by their dependents.
    IndexedHeap<UseStamp, ObjectLinks, &ObjectLinks::straggler_position> stragglers;
    std::size_t members = 0;
    std::int32_t priority = 0;
    std::optional<Duration> own_expiry;
};

namespace {

using EvictionKey = std::pair<std::int32_t, UseStamp>;

/// Empty lanes are kept up to this many, so that adding and releasing objects allocates nothing once warm.
constexpr std::size_t kept_lanes = 32;

EvictionKey eviction_key(const PoolEntry& entry) noexcept { return {entry.home->priority, entry.stamp()}; }

PoolEntry* oldest(Lane& lane) noexcept {
    PoolEntry* const listed = lane.in_order.empty() ? nullptr : lane.in_order.front().entry;
    if (lane.stragglers.empty() || (listed != nullptr && listed->stamp() < lane.stragglers.top_key())) return listed;
    return lane.stragglers.top().entry;
}

PoolEntry* oldest(NameBucket& bucket) noexcept {
    while (!bucket.recent.empty()) {
        PoolEntry& first = bucket.recent.front();
        if (first.unused() && !first.has(PoolEntry::laned | PoolEntry::set_aside)) return &first;
        bucket.recent.pop_front();
        bucket.passed.push_back(first);
        first.set(PoolEntry::passed, true);
    }
    return nullptr;
}

/// Either may be null.
template <class KeyOf>
PoolEntry* first_of(PoolEntry* a, PoolEntry* b, KeyOf key_of) {
    return a == nullptr || (b != nullptr && key_of(*b) < key_of(*a)) ? b : a;
}

}  // namespace

struct IdleIndex::Lanes {
    std::map<std::pair<std::int32_t, std::optional<Duration>>, Lane> all;
    IndexedHeap<EvictionKey, Lane, &Lane::eviction_position> by_eviction;
    IndexedHeap<Duration, Lane, &Lane::expiry_position> by_expiry;
};

IdleIndex::IdleIndex() noexcept = default;

IdleIndex::~IdleIndex() = default;

void IdleIndex::set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry) {
    if (priority != 0 || own_expiry) return join_lane(entry, priority, own_expiry);
    leave(entry);
}

void IdleIndex::join_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry) {
    ObjectLinks& links = links_of(entry);
    if (!lanes_) lanes_ = std::make_unique<Lanes>();
    Lane& lane = lanes_->all[{priority, own_expiry}];
    ++lane.members;
    leave(entry);
    links.priority = lane.priority = priority;
    lane.own_expiry = own_expiry;
    links.lane = &lane;
    entry.set(PoolEntry::laned, true);
}

std::optional<Duration> IdleIndex::own_expiry(const PoolEntry& entry) noexcept {
    return entry.has(PoolEntry::laned) ? find_links(entry)->lane->own_expiry : std::nullopt;
}

Duration IdleIndex::deadline_of(const PoolEntry& entry) const noexcept {
    return after(entry.last_use, own_expiry(entry).value_or(expiry_));
}

void IdleIndex::leave(PoolEntry& entry) noexcept {
    if (!entry.has(PoolEntry::laned)) return;
    remove_from_lane(entry);
    entry.set(PoolEntry::laned, false);
    entry.home->priority = 0;
    Lane& lane = *find_links(entry)->lane;
    if (--lane.members != 0 || lanes_->all.size() <= kept_lanes) return;
    lanes_->by_eviction.erase(lane);
    lanes_->by_expiry.erase(lane);
    lanes_->all.erase({lane.priority, lane.own_expiry});
}

void IdleIndex::remove_from_lane(PoolEntry& entry) noexcept {
    ObjectLinks& links = *find_links(entry);
    std::exchange(links.listed, false) ? unlink<Lane>(links) : links.lane->stragglers.erase(links);
}

void IdleIndex::queue(NameBucket& bucket) {
    const PoolEntry* const first = oldest(bucket);
    first != nullptr ? buckets_.set(bucket, first->stamp()) : buckets_.erase(bucket);
}

void IdleIndex::queue(Lane& lane) {
    if (const PoolEntry* const first = oldest(lane)) {
        lanes_->by_expiry.set(lane, deadline_of(*first));
        lanes_->by_eviction.set(lane, eviction_key(*first));
    } else {
        lanes_->by_eviction.erase(lane);
        lanes_->by_expiry.erase(lane);
    }
}

bool IdleIndex::append(PoolEntry& entry) {
    if (!entry.has(PoolEntry::laned)) {
        if (entry.bucket().idle_position != not_in_heap) return false;
        queue(entry.bucket());
        return true;
    }
    ObjectLinks& links = *find_links(entry);
    links.lane->in_order.push_back(links);
    links.listed = true;
    if (links.lane->eviction_position != not_in_heap) return false;
    queue(*links.lane);
    return true;
}

void IdleIndex::insert(PoolEntry& entry) {
    if (!entry.has(PoolEntry::laned)) {
        NameBucket& bucket = entry.bucket();
        if (entry.has(PoolEntry::passed) && &entry == &bucket.passed.back()) {
            bucket.passed.pop_back();
            bucket.recent.push_front(entry);
            entry.set(PoolEntry::passed, false);
        }
        if (!entry.has(PoolEntry::passed)) return queue(bucket);
        // Its bucket's order has no way back for it.
        join_lane(entry, 0, std::nullopt);
    }
    ObjectLinks& links = *find_links(entry);
    auto& in_order = links.lane->in_order;
    if (in_order.empty() || in_order.back().entry->stamp() < entry.stamp()) {
        in_order.push_back(links);
        links.listed = true;
    } else if (entry.stamp() < in_order.front().entry->stamp()) {
        in_order.push_front(links);
        links.listed = true;
    } else {
        links.lane->stragglers.set(links, entry.stamp());
    }
    queue(*links.lane);
}

template <class Heap, class KeyOf>
PoolEntry* IdleIndex::first_in(Heap& heap, KeyOf key_of) {
    while (!heap.empty()) {
        auto& top = heap.top();
        PoolEntry* const first = oldest(top);
        if (first == nullptr) {
            queue(top);
            continue;
        }
        const auto key = key_of(*first);
        if (key != heap.top_key()) heap.set(top, key);
        if (&heap.top() == &top) return first;
    }
    return nullptr;
}

void IdleIndex::prefetch_after(PoolEntry& entry) noexcept {
    ObjectLinks* const links = find_links(entry);
    if (links == nullptr || !links->listed) return;
    auto& list = links->lane->in_order;
    auto next = std::next(list.iterator_to(*links));
    if (next == list.end()) return;
    prefetch(next->entry->this_ptr()->next_);
    prefetch(next->entry->this_ptr()->prev_);
    if (++next == list.end()) return;
    prefetch(&ObjectAccess::object(*next->entry));
    prefetch(&next->entry->holds);
    prefetch(&next->vertex);
    if (++next == list.end()) return;
    prefetch(static_cast<IReference*>(&*next));
    prefetch(&next->entry);
}

PoolEntry* IdleIndex::oldest_plain() {
    return first_in(buckets_, [](const PoolEntry& entry) { return entry.stamp(); });
}

PoolEntry* IdleIndex::next_to_evict() {
    if (!lanes_) return oldest_plain();
    PoolEntry* const laned = first_in(lanes_->by_eviction, eviction_key);
    return laned != nullptr && laned->home->priority < 0 ? laned : first_of(oldest_plain(), laned, eviction_key);
}

PoolEntry* IdleIndex::next_to_expire() {
    if (!lanes_) return oldest_plain();
    const auto deadline = [this](const PoolEntry& entry) { return deadline_of(entry); };
    return first_of(oldest_plain(), first_in(lanes_->by_expiry, deadline), deadline);
}

PoolEntry* IdleIndex::longest_idle() {
    PoolEntry* best = oldest_plain();
    if (!lanes_) return best;
    for (auto& [key, lane] : lanes_->all) {
        best = first_of(best, oldest(lane), [](const PoolEntry& entry) { return entry.stamp(); });
    }
    return best;
}

void IdleIndex::set_expiry(Duration expiry) {
    expiry_ = expiry;
    if (!lanes_) return;
    for (auto& [key, lane] : lanes_->all) queue(lane);
}

}  // namespace ebb::detail
