#pragma once

#include <ebb/detail/paged_vector.hpp>

namespace ebb::detail {

/// An intrusive hash table with integer keys that grows and shrinks by one bucket at a time (linear hashing), so that
/// no call pauses. Boost's tables rehash all at once.
///
/// `Chains` says how items are linked: `Link` names an item and is zero for none; `key`, `next` and `set_next` take
/// one. `load` is the most items for each bucket.
template <class Chains, std::size_t load = 1>
class LinearHash {
public:
    using Link = typename Chains::Link;

    explicit LinearHash(Chains chains = {}) noexcept : chains_(chains) {}

    [[nodiscard]] EBB_INLINE Link find(std::uint64_t key) const noexcept {
        if (heads_.empty()) return {};
        Link at = heads_[bucket_of(key)];
        while (at != Link{} && chains_.key(at) != key) at = chains_.next(at);
        return at;
    }

    /// Its key must be absent.
    void insert(Link item) {
        if (size_ >= load * heads_.size()) split();
        push(item);
        ++size_;
    }

    /// It must be present.
    void erase(Link item) noexcept {
        Link& head = heads_[bucket_of(chains_.key(item))];
        if (head == item) {
            head = chains_.next(item);
        } else {
            Link before = head;
            while (chains_.next(before) != item) before = chains_.next(before);
            chains_.set_next(before, chains_.next(item));
        }
        for (--size_; heads_.size() > std::max(2 * size_, fewest_buckets);) merge();
    }

    /// `visit` must not change the table.
    template <class Visit>
    void for_each(Visit visit) const {
        for (std::size_t bucket = 0; bucket < heads_.size(); ++bucket) {
            for (Link at = heads_[bucket]; at != Link{}; at = chains_.next(at)) visit(at);
        }
    }

private:
    static constexpr std::size_t fewest_buckets = 64;

    [[nodiscard]] EBB_INLINE std::size_t bucket_of(std::uint64_t key) const noexcept {
        // Keys that are counted up stay neighbours, and so share cache lines and do not collide.
        const auto hash = static_cast<std::size_t>(key + ((key >> 6U) * 0x9E3779B97F4A7C15U >> 32U));
        return hash & ((hash & mask_) < heads_.size() ? mask_ : mask_ / 2);
    }

    void push(Link item) noexcept {
        Link& head = heads_[bucket_of(chains_.key(item))];
        chains_.set_next(item, std::exchange(head, item));
    }

    void scatter(Link first) noexcept {
        while (first != Link{}) push(std::exchange(first, chains_.next(first)));
    }

    void split() {
        const std::size_t added = heads_.size();
        heads_.push_back({});
        mask_ = std::bit_ceil(heads_.size()) - 1;
        scatter(std::exchange(heads_[added & mask_ / 2], {}));
    }

    void merge() noexcept {
        const Link orphans = heads_.back();
        heads_.pop_back();
        mask_ = std::bit_ceil(heads_.size()) - 1;
        scatter(orphans);
    }

    PagedVector<Link> heads_;
    std::size_t mask_ = 0;
    std::size_t size_ = 0;
    [[no_unique_address]] Chains chains_;
};

/// The base of an item in an IdMap.
template <class Item>
struct IdMapHook {
    std::uint64_t map_key = 0;
    Item* map_next = nullptr;
};

/// Finds items by an integer. It does not own them, and an item is in one at most.
template <class Item>
class IdMap {
public:
    /// Null if absent.
    [[nodiscard]] EBB_INLINE Item* find(std::uint64_t key) const noexcept { return table_.find(key); }
    /// The key must be absent.
    void insert(std::uint64_t key, Item& item) {
        item.map_key = key;
        table_.insert(&item);
    }
    /// It must be present.
    void erase(Item& item) noexcept { table_.erase(&item); }
    template <class Visit>
    void for_each(Visit visit) const {
        table_.for_each([&](Item* item) { visit(*item); });
    }

private:
    struct Chains {
        using Link = Item*;
        static std::uint64_t key(Link item) noexcept { return item->map_key; }
        static Link next(Link item) noexcept { return item->map_next; }
        static void set_next(Link item, Link next) noexcept { item->map_next = next; }
    };

    LinearHash<Chains> table_;
};

}  // namespace ebb::detail
