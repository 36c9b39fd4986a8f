#include <ebb/object.hpp>

#include <boost/container/map.hpp>
#include <boost/intrusive/set.hpp>

#include "pool/object_links.hpp"

namespace ebb::detail {

using Place = ObjectLinks::Place;

struct ByLastUse {
    bool operator()(const ObjectLinks& a, const ObjectLinks& b) const noexcept {
        return a.entry->stamp() < b.entry->stamp();
    }
};

/// The unused objects that share a priority and an expiry. They are evicted, and expire, in order of last use.
struct Lane {
    /// An unspawn appends here, so the list is sorted for free.
    List<ObjectLinks, Lane> in_order;
    std::uint32_t eviction_position = not_in_heap;
    std::uint32_t expiry_position = not_in_heap;
    std::uint32_t age_position = not_in_heap;
    /// Objects that became unused long after their last use: unlocked, or left by their dependents.
    boost::intrusive::multiset<ObjectLinks,
                               boost::intrusive::member_hook<ObjectLinks, StragglerHook, &ObjectLinks::straggler>,
                               boost::intrusive::compare<ByLastUse>>
        stragglers;
    std::size_t members = 0;
    std::int32_t priority = 0;
    std::optional<Duration> own_expiry;
};

namespace {

using EvictionKey = std::pair<std::int32_t, UseStamp>;

/// Empty lanes are kept up to this many, so that adding and releasing objects allocates nothing once warm.
constexpr std::size_t kept_lanes = 32;
/// Stepping over an object costs far less than correcting a key.
constexpr int passed_in_a_step = 32;

EvictionKey eviction_key(const PoolEntry& entry) noexcept { return {entry.home->priority, entry.stamp()}; }

UseStamp age_key(const PoolEntry& entry) noexcept { return entry.stamp(); }

PoolEntry* oldest(Lane& lane) noexcept {
    PoolEntry* const listed = lane.in_order.empty() ? nullptr : lane.in_order.front().entry;
    if (lane.stragglers.empty()) return listed;
    PoolEntry* const straggler = lane.stragglers.begin()->entry;
    return listed != nullptr && listed->stamp() < straggler->stamp() ? listed : straggler;
}

/// Passes over a bucket's first object, if eviction cannot take it from there.
bool step_over(NameBucket& bucket) noexcept {
    if (bucket.recent.empty()) return false;
    PoolEntry& first = bucket.recent.front();
    if (first.unused() && !first.has(PoolEntry::laned)) return false;
    bucket.recent.pop_front();
    bucket.passed.push_back(first);
    first.set(PoolEntry::passed, true);
    return true;
}

bool step_over(Lane& /*lane*/) noexcept { return false; }

PoolEntry* oldest(NameBucket& bucket) noexcept {
    while (step_over(bucket)) continue;
    return bucket.recent.empty() ? nullptr : &bucket.recent.front();
}

/// Either may be null.
template <class KeyOf>
PoolEntry* first_of(PoolEntry* a, PoolEntry* b, KeyOf key_of) {
    return a == nullptr || (b != nullptr && key_of(*b) < key_of(*a)) ? b : a;
}

}  // namespace

struct IdleIndex::Lanes {
    void make_room(std::size_t for_others) {
        by_eviction.reserve(for_others + 1);
        by_expiry.reserve(for_others + 1);
        by_age.reserve(for_others + 1);
    }
    void dequeue(Lane& lane) noexcept {
        by_eviction.erase(lane);
        by_expiry.erase(lane);
        by_age.erase(lane);
    }

    /// For objects with no settings of their own, until their next use.
    Lane plain;
    boost::container::map<std::pair<std::optional<Duration>, std::int32_t>, Lane> others;
    IndexedHeap<EvictionKey, Lane, &Lane::eviction_position> by_eviction;
    IndexedHeap<Duration, Lane, &Lane::expiry_position> by_expiry;
    IndexedHeap<UseStamp, Lane, &Lane::age_position> by_age;
    List<ObjectLinks, Lane> aside;
    List<ObjectLinks, Lane> recalled;
};

IdleIndex::IdleIndex() noexcept = default;

IdleIndex::~IdleIndex() = default;

void IdleIndex::prepare(PoolEntry& entry) {
    links_of(entry);
    if (lanes_) return;
    auto made = std::make_unique<Lanes>();
    made->make_room(0);
    lanes_ = std::move(made);
}

void IdleIndex::set_lane(PoolEntry& entry, std::int32_t priority, std::optional<Duration> own_expiry) {
    if (priority == 0 && !own_expiry) return leave(entry);
    prepare(entry);
    auto found = lanes_->others.find({own_expiry, priority});
    if (found == lanes_->others.end()) {
        lanes_->make_room(lanes_->others.size() + 1);
        found = lanes_->others.try_emplace({own_expiry, priority}).first;
        found->second.priority = priority;
        found->second.own_expiry = own_expiry;
    }
    join(entry, found->second);
}

void IdleIndex::join(PoolEntry& entry, Lane& lane) noexcept {
    ++lane.members;
    leave(entry);
    ObjectLinks& links = *find_links(entry);
    links.priority = lane.priority;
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
    if (--lane.members != 0 || lanes_->others.size() <= kept_lanes || &lane == &lanes_->plain) return;
    lanes_->dequeue(lane);
    lanes_->others.erase({lane.own_expiry, lane.priority});
    lanes_->make_room(lanes_->others.size());
}

void IdleIndex::remove_from_lane(PoolEntry& entry) noexcept {
    ObjectLinks& links = *find_links(entry);
    const Place place = std::exchange(links.place, Place::none);
    if (place == Place::list) return unlink<Lane>(links);
    if (place == Place::tree) links.lane->stragglers.erase(links.lane->stragglers.iterator_to(links));
}

void IdleIndex::queue(NameBucket& bucket) {
    const PoolEntry* const first = oldest(bucket);
    first != nullptr ? buckets_.set(bucket, first->stamp()) : buckets_.erase(bucket);
}

void IdleIndex::queue(Lane& lane) {
    if (const PoolEntry* const first = oldest(lane)) {
        lanes_->by_expiry.set(lane, deadline_of(*first));
        lanes_->by_eviction.set(lane, eviction_key(*first));
        lanes_->by_age.set(lane, first->stamp());
    } else {
        lanes_->dequeue(lane);
    }
}

bool IdleIndex::append(PoolEntry& entry) {
    if (entry.has(PoolEntry::laned) && find_links(entry)->lane == &lanes_->plain) leave(entry);
    if (!entry.has(PoolEntry::laned)) {
        if (entry.bucket().idle_position != not_in_heap) return false;
        queue(entry.bucket());
        return true;
    }
    ObjectLinks& links = *find_links(entry);
    links.lane->in_order.push_back(links);
    links.place = Place::list;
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
        join(entry, lanes_->plain);
    }
    ObjectLinks& links = *find_links(entry);
    auto& in_order = links.lane->in_order;
    links.place = Place::list;
    if (in_order.empty() || in_order.back().entry->stamp() < entry.stamp()) {
        in_order.push_back(links);
    } else if (entry.stamp() < in_order.front().entry->stamp()) {
        in_order.push_front(links);
    } else {
        links.lane->stragglers.insert(links);
        links.place = Place::tree;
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

template <class Heap, class KeyOf>
bool IdleIndex::tidy(Heap& heap, KeyOf key_of, std::size_t& steps) {
    for (; !heap.empty(); --steps) {
        if (steps == 0) return false;
        auto& top = heap.top();
        int passed = 0;
        while (passed < passed_in_a_step && step_over(top)) ++passed;
        if (passed == passed_in_a_step) continue;
        const PoolEntry* const first = oldest(top);
        if (first != nullptr && key_of(*first) == heap.top_key()) break;
        queue(top);
    }
    return true;
}

bool IdleIndex::tidy(std::size_t& steps) {
    if (!tidy(buckets_, age_key, steps)) return false;
    const auto deadline = [this](const PoolEntry& entry) { return deadline_of(entry); };
    return !lanes_ || (tidy(lanes_->by_eviction, eviction_key, steps) && tidy(lanes_->by_expiry, deadline, steps) &&
                       tidy(lanes_->by_age, age_key, steps));
}

Duration IdleIndex::earliest_deadline() const noexcept {
    const Duration plain = buckets_.empty() ? never : after(buckets_.top_key().time, expiry_);
    return !lanes_ || lanes_->by_expiry.empty() ? plain : std::min(plain, lanes_->by_expiry.top_key());
}

void IdleIndex::set_aside(PoolEntry& entry) noexcept {
    entry.has(PoolEntry::laned) ? remove_from_lane(entry) : join(entry, lanes_->plain);
    lanes_->aside.push_back(*find_links(entry));
    find_links(entry)->place = Place::list;
}

std::size_t IdleIndex::count_aside(std::size_t most) const noexcept {
    std::size_t count = 0;
    if (!lanes_) return count;
    for (const auto* const list : {&lanes_->recalled, &lanes_->aside}) {
        for (auto each = list->begin(); each != list->end() && count < most; ++each) ++count;
    }
    return count;
}

void IdleIndex::recall() noexcept {
    if (lanes_) lanes_->recalled.splice(lanes_->recalled.end(), lanes_->aside);
}

bool IdleIndex::has_recalled() const noexcept { return lanes_ && !lanes_->recalled.empty(); }

void IdleIndex::restore_one() {
    PoolEntry& entry = *(has_recalled() ? lanes_->recalled : lanes_->aside).front().entry;
    remove_from_lane(entry);
    insert(entry);
}

void IdleIndex::prefetch_after(PoolEntry& entry) noexcept {
    ObjectLinks* const links = find_links(entry);
    if (links == nullptr || links->place != Place::list) return;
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
    return lanes_ ? first_of(oldest_plain(), first_in(lanes_->by_age, age_key), age_key) : oldest_plain();
}

void IdleIndex::set_expiry(Duration expiry) {
    expiry_ = expiry;
    if (!lanes_) return;
    queue(lanes_->plain);
    for (auto& [key, lane] : lanes_->others) {
        if (lane.own_expiry) break;
        queue(lane);
    }
}

}  // namespace ebb::detail
