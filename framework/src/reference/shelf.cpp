#include "reference/shelf.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace ebb::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// A thread keeps at most this much of one type to itself.
constexpr std::size_t cache_bytes = std::size_t{256} * 1024;
constexpr std::size_t most_cached = 2048;
constexpr std::size_t fewest_cached = 4;
constexpr std::size_t depot_capacity = 8192;

std::uint64_t releases_into(const ThreadCache& cache) {
    return cache.acquired.load(relaxed) + cache.size.load(relaxed) - cache.moved_in;
}

}  // namespace

Shelf::Shelf(const ReferenceType& type, std::uint32_t index)
    : type_(type), name_(type.id.name()), index_(index), store_(*this, type.size, type.alignment) {}

Slab& Shelf::slab_of(IReference& object) noexcept {
    return *reinterpret_cast<Slab*>(reinterpret_cast<std::byte*>(&object) - ReferenceAccess::slab_offset(object));
}

std::unique_ptr<ThreadCache> Shelf::open_cache() {
    auto cache = std::make_unique<ThreadCache>();
    cache->capacity = std::clamp(cache_bytes / type_.size, fewest_cached, most_cached);
    cache->storage = std::make_unique<IReference*[]>(cache->capacity);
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

void Shelf::deposit(IReference& object) {
    if (depot_.size() < depot_capacity) return depot_.push_back(&object);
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

void Shelf::refill(ThreadCache& cache) {
    while (stored_ != 0 && depot_.size() < cache.capacity / 2) depot_.push_back(withdraw_stored());
    const std::size_t count = std::min(depot_.size(), cache.capacity / 2);
    std::copy(depot_.end() - static_cast<std::ptrdiff_t>(count), depot_.end(), cache.items);
    depot_.resize(depot_.size() - count);
    cache.size.store(count, relaxed);
    cache.moved_in += count;
}

void Shelf::spill(ThreadCache& cache, std::size_t count) {
    const std::size_t size = cache.size.load(relaxed);
    IReference** const first = cache.items + size - count;
    const std::size_t fitting = std::min(count, depot_capacity - std::min(depot_capacity, depot_.size()));
    depot_.insert(depot_.end(), first, first + fitting);
    std::for_each(first + fitting, first + count, [this](IReference* object) { deposit(*object); });
    cache.size.store(size - count, relaxed);
    cache.moved_in -= count;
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
    if (cache->size.load(relaxed) == cache->capacity) {
        const std::lock_guard lock(mutex_);
        spill(*cache, cache->capacity / 2);
    }
    const std::size_t size = cache->size.load(relaxed);
    cache->items[size] = &cleared;
    cache->size.store(size + 1, relaxed);
}

IReference* Shelf::create() {
    std::unique_lock lock(mutex_);
    const SlabStore::Cell cell = store_.take();
    lock.unlock();
    if (cell.memory == nullptr) {
        report(Severity::error, ErrorCode::out_of_memory, fmt::format("the allocator has no memory for a {}", name_));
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
    std::vector<IReference*> doomed;
    {
        const std::lock_guard lock(mutex_);
        if (cache != nullptr) spill(*cache, cache->size.load(relaxed));
        if (depot_.size() + stored_ <= keep) return 0;
        doomed.swap(depot_);
        while (stored_ != 0) doomed.push_back(withdraw_stored());
        // Keeping neighbours lets the other slabs empty.
        const auto kept_end = doomed.begin() + static_cast<std::ptrdiff_t>(keep);
        if (keep != 0) std::nth_element(doomed.begin(), kept_end, doomed.end(), std::less<>());
        std::for_each(doomed.begin(), kept_end, [this](IReference* object) { deposit(*object); });
    }
    std::for_each(doomed.begin() + static_cast<std::ptrdiff_t>(keep), doomed.end(),
                  [this](IReference* object) { destroy(*object); });
    return doomed.size() - keep;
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
