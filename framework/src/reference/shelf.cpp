#include "reference/shelf.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <algorithm>
#include <bit>
#include <thread>

#include "host/short_message.hpp"

namespace ebb::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// A thread keeps at most this much of one type to itself.
constexpr std::size_t cache_bytes = std::size_t{256} * 1024;
constexpr std::size_t most_cached = 2048;
constexpr std::size_t fewest_cached = 4;
constexpr std::size_t depot_capacity = 8192;

constinit std::atomic<std::uint64_t> present_era{0};

std::uint64_t releases_into(const ThreadCache& cache) {
    return cache.acquired.load(relaxed) + cache.size.load(relaxed) - cache.moved_in;
}

}  // namespace

Shelf::Shelf(const ReferenceType& type, std::uint32_t index)
    : type_(type),
      name_(type.name),
      index_(index),
      cache_capacity_(std::clamp(cache_bytes / type.size, fewest_cached, most_cached)),
      store_(*this, type.size, type.alignment) {}

void Shelf::outdate_reserves() noexcept { ++present_era; }

Slab& Shelf::slab_of(IReference& object) noexcept {
    return *reinterpret_cast<Slab*>(reinterpret_cast<std::byte*>(&object) - ReferenceAccess::slab_offset(object));
}

WholeObject Shelf::whole_of(IReference& object) const noexcept {
    return {type_.index, store_.cell_at(slab_of(object), reinterpret_cast<std::byte*>(&object)).memory};
}

void Shelf::join(Shelf& first) noexcept {
    first_of_type_ = &first;
    if (&first == this) return;
    Shelf* last = &first;
    while (last->next_of_type() != nullptr) last = last->next_of_type();
    last->next_of_type_.store(this);
}

std::unique_ptr<ThreadCache> Shelf::open_cache() {
    auto cache = std::make_unique<ThreadCache>();
    cache->capacity.store(cache_capacity_, relaxed);
    cache->refill_size = cache_capacity_ / 2;
    cache->storage = std::make_unique<IReference*[]>(cache_capacity_);
    cache->items = cache->storage.get();
    cache->tag = tag();
    cache->shelf = this;
    const std::lock_guard lock(mutex_);
    caches_.push_back(cache.get());
    return cache;
}

void Shelf::bind(ThreadCache& cache, ReferenceCache** pointer) {
    if (*pointer != nullptr || type_.set_poison != nullptr) return;
    const std::lock_guard lock(mutex_);
    cache.pointer = pointer;
    *pointer = &cache;
}

void Shelf::close_cache(ThreadCache& cache) {
    const std::lock_guard lock(mutex_);
    spill(cache, cache.size.load(relaxed));
    acquired_ += cache.acquired.load(relaxed);
    released_ += releases_into(cache);
    if (cache.pointer != nullptr) *cache.pointer = nullptr;
    std::erase(caches_, &cache);
}

void Shelf::deposit(IReference& object) noexcept {
    depot_.size() < depot_.capacity() ? depot_.push_back(&object) : store(object);
}

void Shelf::widen_depot(std::size_t added) noexcept {
    const std::size_t wanted = std::bit_ceil(std::min(depot_capacity, depot_.size() + std::min(added, depot_capacity)));
    if (wanted > depot_.capacity()) attempt([&] { depot_.reserve(wanted); });
}

void Shelf::store_oldest(std::size_t count) noexcept {
    const auto end = depot_.begin() + static_cast<std::ptrdiff_t>(std::min(count, depot_.size()));
    std::for_each(depot_.begin(), end, [this](IReference* object) { store(*object); });
    depot_.erase(depot_.begin(), end);
}

void Shelf::store(IReference& object) noexcept {
    Slab& slab = slab_of(object);
    if (slab.first_stored == 0) slab.next_with_stored = std::exchange(with_stored_, &slab);
    ReferenceAccess::set_state(object,
                               stored_bit | std::exchange(slab.first_stored, ReferenceAccess::slab_offset(object)));
    ++stored_;
}

IReference* Shelf::withdraw_stored() noexcept {
    Slab& slab = *with_stored_;
    auto* const object = reinterpret_cast<IReference*>(reinterpret_cast<std::byte*>(&slab) + slab.first_stored);
    slab.first_stored = ReferenceAccess::state(*object) & ~stored_bit;
    ReferenceAccess::set_state(*object, idle_state);
    if (slab.first_stored == 0) with_stored_ = slab.next_with_stored;
    --stored_;
    return object;
}

std::size_t Shelf::withdraw(IReference** into, std::size_t count) noexcept {
    const std::size_t listed = std::min(count, depot_.size());
    const std::size_t chained = std::min(count - listed, stored_);
    std::generate_n(into, chained, [this] { return withdraw_stored(); });
    std::copy(depot_.end() - static_cast<std::ptrdiff_t>(listed), depot_.end(), into + chained);
    depot_.resize(depot_.size() - listed);
    unneeded_ = std::min(unneeded_, shared());
    return listed + chained;
}

void Shelf::refill(ThreadCache& cache) noexcept {
    const std::size_t count = withdraw(cache.items, cache.refill_size);
    cache.refill_size = std::min(2 * cache.refill_size, cache_capacity_ / 2);
    cache.size.store(count, relaxed);
    cache.moved_in += count;
}

void Shelf::spill(ThreadCache& cache, std::size_t count) noexcept {
    const std::size_t size = cache.size.load(relaxed);
    IReference** const first = cache.items + size - count;
    const std::size_t fitting = std::min(count, depot_.capacity() - depot_.size());
    depot_.insert(depot_.end(), first, first + fitting);
    std::for_each(first + fitting, first + count, [this](IReference* object) { store(*object); });
    cache.size.store(size - count, relaxed);
    cache.moved_in -= count;
}

void Shelf::flush(ThreadCache& cache) noexcept {
    spill(cache, cache.size.load(relaxed));
    cache.refill_size = 1;
    cache.capacity.store(cache_capacity_, relaxed);
    cache.doomed = false;
}

void Shelf::recall_caches(ThreadCache* own, bool doomed) noexcept {
    for (ThreadCache* const cache : caches_) {
        if (cache->size.load(relaxed) == 0) continue;
        cache->capacity.store(0, relaxed);
        cache->doomed |= doomed;
    }
    if (own != nullptr) flush(*own);
}

void Shelf::make_room(ThreadCache& cache) noexcept {
    std::unique_lock lock(mutex_);
    if (cache.capacity.load(relaxed) != 0) {
        widen_depot(cache_capacity_ / 2);
        return spill(cache, cache_capacity_ / 2);
    }
    const std::size_t doomed = cache.doomed ? cache.size.load(relaxed) : 0;
    flush(cache);
    store_oldest(doomed);
    lock.unlock();
    destroy_stored(doomed, Spare::recent_reserve);
}

IReference* Shelf::acquire(ThreadCache* cache) {
    IReference* object = nullptr;
    if (cache != nullptr) {
        if (cache->size.load(relaxed) == 0) {
            const std::lock_guard lock(mutex_);
            refill(*cache);
        }
        if (const std::size_t size = cache->size.load(relaxed); size != 0) {
            object = cache->items[size - 1];
            cache->size.store(size - 1, relaxed);
            cache->acquired.store(cache->acquired.load(relaxed) + 1, relaxed);
            poison(*object, false);
        }
    } else if (const std::lock_guard lock(mutex_); withdraw(&object, 1) != 0) {
        ++acquired_;
        poison(*object, false);
    }
    if (object == nullptr) {
        object = create();
        if (object == nullptr) return nullptr;
        const std::lock_guard lock(mutex_);
        ++created_;
        ++acquired_;
    }
    ReferenceAccess::set_state(*object, tag());
    return object;
}

void Shelf::take_back(ThreadCache* cache, IReference& cleared) {
    if (retired()) return discard(cleared);
    poison(cleared, true);
    if (cache == nullptr) {
        const std::lock_guard lock(mutex_);
        deposit(cleared);
        ++released_;
        return;
    }
    while (cache->size.load(relaxed) >= cache->capacity.load(relaxed)) make_room(*cache);
    const std::size_t size = cache->size.load(relaxed);
    cache->items[size] = &cleared;
    cache->size.store(size + 1, relaxed);
}

void Shelf::renew(ThreadCache* cache, IReference& cleared) {
    const SlabStore::Cell cell = store_.cell_at(slab_of(cleared), reinterpret_cast<std::byte*>(&cleared));
    const std::uint32_t offset = ReferenceAccess::slab_offset(cleared);
    cleared.~IReference();
    IReference* fresh = nullptr;
#if __cpp_exceptions
    try {
        fresh = type_.construct(cell.memory);
    } catch (...) {
        // A release cannot fail. The next acquire tries again, and has a caller to tell.
        const std::lock_guard lock(mutex_);
        store_.give_back(cell);
        ++destroyed_;
        ++released_;
        return;
    }
#else
    fresh = type_.construct(cell.memory);
#endif
    ReferenceAccess::slab_offset(*fresh) = offset;
    ReferenceAccess::set_state(*fresh, idle_state);
    take_back(cache, *fresh);
}

IReference* Shelf::create() {
    std::unique_lock lock(mutex_);
    const SlabStore::Cell cell = store_.take();
    lock.unlock();
    if (cell.memory == nullptr) {
        report(Severity::error, ErrorCode::out_of_memory, ShortMessage({"the allocator has no memory for a ", name_}));
        return nullptr;
    }
    Finally undo([&] {
        lock.lock();
        store_.give_back(cell);
    });
    IReference* const object = type_.construct(cell.memory);
    undo.dismiss();
    ReferenceAccess::slab_offset(*object) =
        static_cast<std::uint32_t>(reinterpret_cast<std::byte*>(object) - reinterpret_cast<std::byte*>(cell.slab));
    return object;
}

void Shelf::destroy(IReference& object) {
    const SlabStore::Cell cell = store_.cell_at(slab_of(object), reinterpret_cast<std::byte*>(&object));
    poison(object, false);
    object.~IReference();
    const std::lock_guard lock(mutex_);
    store_.give_back(cell);
    ++destroyed_;
}

void Shelf::discard(IReference& object) {
    destroy(object);
    const std::lock_guard lock(mutex_);
    ++released_;
}

void Shelf::poison(IReference& object, bool poisoned) const {
    if (type_.set_poison == nullptr) return;
    auto* const base = reinterpret_cast<std::byte*>(&object);
    type_.set_poison(store_.cell_at(slab_of(object), base).memory, type_.size, poisoned);
    // The header stays readable, so that a double release is refused like anywhere else.
    if (poisoned) type_.set_poison(base, sizeof(IReference), false);
}

bool Shelf::reserve(std::size_t count) {
    ReferenceStats stats;
    add_stats(stats);
    {
        const std::lock_guard lock(mutex_);
        reserved_ = std::max(reserved_, count);
        recently_reserved_ = std::max(spared(Spare::recent_reserve), count);
        reserve_era_ = present_era;
        widen_depot(count - std::min(count, depot_.size()));
    }
    for (std::uint64_t idle = stats.idle; idle < count; ++idle) {
        IReference* const object = create();
        if (object == nullptr) return false;
        ReferenceAccess::set_state(*object, idle_state);
        poison(*object, true);
        const std::lock_guard lock(mutex_);
        deposit(*object);
        ++created_;
    }
    return true;
}

std::size_t Shelf::trim(ThreadCache* cache, std::size_t keep) {
    {
        const std::lock_guard lock(mutex_);
        reserved_ = std::min(reserved_, keep);
        recently_reserved_ = std::min(recently_reserved_, keep);
    }
    return destroy_stored(doom_all_but(cache, keep), Spare::nothing);
}

std::size_t Shelf::doom_all_but(ThreadCache* cache, std::size_t keep) noexcept {
    const std::lock_guard lock(mutex_);
    if (keep == 0) recall_caches(cache, true);
    if (cache != nullptr) flush(*cache);
    if (keep != 0 && shared() <= keep) return 0;
    // They then go slab by slab, so those that are kept are neighbours, and the other slabs empty.
    store_oldest(depot_.size());
    if (keep == 0) depot_ = std::vector<IReference*>();
    return stored_ - keep;
}

std::size_t Shelf::doom_unneeded(ThreadCache* cache) noexcept {
    const std::lock_guard lock(mutex_);
    const std::size_t doomed = unneeded_ - std::min(unneeded_, reserved_);
    store_oldest(doomed - std::min(doomed, stored_));
    recall_caches(cache, false);
    unneeded_ = shared();
    if (doomed != 0 && doomed == unneeded_) depot_ = std::vector<IReference*>();
    unneeded_ -= doomed;
    return doomed;
}

std::size_t Shelf::destroy_doomed(std::size_t count, Spare spare) noexcept {
    ++destroying_;
    const std::size_t destroyed = retired() ? 0 : destroy_stored(count, spare);
    --destroying_;
    return destroyed;
}

std::size_t Shelf::spared(Spare spare) const noexcept {
    if (spare == Spare::reserve) return reserved_;
    return spare == Spare::recent_reserve && reserve_era_ == present_era ? recently_reserved_ : 0;
}

std::size_t Shelf::destroy_stored(std::size_t count, Spare spare) noexcept {
    for (std::size_t destroyed = 0; destroyed < count; ++destroyed) {
        std::unique_lock lock(mutex_);
        if (stored_ == 0 || shared() <= spared(spare)) return destroyed;
        IReference* const object = withdraw_stored();
        unneeded_ = std::min(unneeded_, shared());
        lock.unlock();
        destroy(*object);
    }
    return count;
}

void Shelf::retire(ThreadCache* cache, bool other_threads_too) {
    {
        const std::lock_guard lock(mutex_);
        retired_.store(true);
        for (ThreadCache* const open : caches_) {
            if (open != cache && !other_threads_too) continue;
            spill(*open, open->size.load(relaxed));
            if (open == cache && open->pointer != nullptr) *open->pointer = nullptr;
            open->pointer = nullptr;
        }
    }
    trim(nullptr, 0);
    while (other_threads_too && destroying_ != 0) std::this_thread::yield();
}

std::byte* Shelf::allocate_block(Allocator& allocator, std::size_t size, std::size_t alignment) {
    const std::lock_guard lock(mutex_);
    std::byte* const memory = allocator.allocate(size, alignment);
    if (memory != nullptr) block_bytes_ += size;
    return memory;
}

void Shelf::deallocate_block(Allocator& allocator, std::byte* memory, std::size_t size, std::size_t alignment) {
    const std::lock_guard lock(mutex_);
    allocator.deallocate(memory, size, alignment);
    block_bytes_ -= size;
}

void Shelf::count_placed(bool made) {
    const std::lock_guard lock(mutex_);
    ++(made ? created_ : destroyed_);
    ++(made ? acquired_ : released_);
}

void Shelf::add_stats(ReferenceStats& stats) {
    const std::lock_guard lock(mutex_);
    stats.type = name_;
    stats.object_size = type_.size;
    stats.acquired += acquired_;
    stats.released += released_;
    stats.created += created_;
    stats.destroyed += destroyed_;
    stats.idle += depot_.size() + stored_;
    stats.bytes += store_.bytes() + block_bytes_;
    for (const ThreadCache* const cache : caches_) {
        stats.acquired += cache->acquired.load(relaxed);
        stats.released += releases_into(*cache);
        stats.idle += cache->size.load(relaxed);
    }
    stats.in_use = stats.acquired - std::min(stats.acquired, stats.released);
}

}  // namespace ebb::detail
