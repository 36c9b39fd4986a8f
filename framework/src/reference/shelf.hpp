#pragma once

#include <ebb/reference_pool.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "reference/slab_store.hpp"

namespace ebb::detail {

/// A ReferenceCache, with what only the slow paths need. On lines of its own, so that threads do not share any.
struct alignas(64) ThreadCache : ReferenceCache {
    Shelf* shelf = nullptr;
    /// The thread-local pointer that leads here; null until the thread uses the typed path.
    ReferenceCache** pointer = nullptr;
    /// Objects that entered other than by a release, less those that left other than by an acquire. It lets statistics
    /// derive the releases, which saves the hot path a counter.
    std::uint64_t moved_in = 0;
    /// How many the next refill takes. It doubles from one after a flush, so that the shelf learns what is needed.
    std::size_t refill_size = 0;
    /// Whoever asked for its objects wants them destroyed.
    bool doomed = false;
    std::unique_ptr<IReference*[]> storage;
};

/// All objects of one type that one binary made: the shared depot, the threads' caches and the memory.
/// User code (constructors, destructors, `clear`) never runs under its lock.
class Shelf {
public:
    /// What is kept of doomed objects, since the game may reserve them before they are destroyed.
    enum class Spare : std::uint8_t { nothing, recent_reserve, reserve };

    Shelf(const ReferenceType& type, std::uint32_t index);

    /// What any shelf has reserved so far is no longer recent.
    static void outdate_reserves() noexcept;

    /// The shelf of a pooled object.
    static Shelf& of(IReference& object) noexcept { return *slab_of(object).shelf; }

    [[nodiscard]] std::uint32_t index() const noexcept { return index_; }
    [[nodiscard]] std::uint32_t tag() const noexcept { return index_ + owned_state + 1; }
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] bool retired() const noexcept { return retired_.load(); }
    [[nodiscard]] std::size_t size() const noexcept { return type_.size; }
    [[nodiscard]] bool renews() const noexcept { return type_.renewed; }
    [[nodiscard]] WholeObject whole_of(IReference& object) const noexcept;

    /// The shelves of one type form a list, which only grows.
    void join(Shelf& first) noexcept;
    [[nodiscard]] Shelf& first_of_type() const noexcept { return *first_of_type_; }
    [[nodiscard]] Shelf* next_of_type() const noexcept { return next_of_type_.load(); }

    std::unique_ptr<ThreadCache> open_cache();
    void bind(ThreadCache& cache, ReferenceCache** pointer);
    void close_cache(ThreadCache& cache);

    // In these, `cache` is the calling thread's, or null if it has none.
    IReference* acquire(ThreadCache* cache);
    void take_back(ThreadCache* cache, IReference& cleared);
    /// The same for a type that is made anew.
    void renew(ThreadCache* cache, IReference& cleared);
    bool reserve(std::size_t count);
    std::size_t trim(ThreadCache* cache, std::size_t keep);
    /// A trim in steps. The first two choose objects and count them; the last returns how many it found to destroy.
    std::size_t doom_all_but(ThreadCache* cache, std::size_t keep) noexcept;
    std::size_t doom_unneeded(ThreadCache* cache) noexcept;
    std::size_t destroy_doomed(std::size_t count, Spare spare) noexcept;
    /// Destroys the idle objects, and from now on each object as it is released.
    void retire(ThreadCache* cache, bool other_threads_too);

    /// Ends a use by destroying the object.
    void discard(IReference& object);
    void add_stats(ReferenceStats& stats);

    // For a Ledger.
    std::byte* allocate_block(Allocator& allocator, std::size_t size, std::size_t alignment);
    void deallocate_block(Allocator& allocator, std::byte* memory, std::size_t size, std::size_t alignment);
    void count_placed(bool made);

private:
    static Slab& slab_of(IReference& object) noexcept;
    IReference* create();
    void destroy(IReference& object);
    void poison(IReference& object, bool poisoned) const;
    /// The depot holds a bounded number of pointers. Further idle objects are chained through their own state, slab by
    /// slab, and cost no memory.
    void deposit(IReference& object) noexcept;
    void store(IReference& object) noexcept;
    /// Moves the depot's oldest objects to their slabs.
    void store_oldest(std::size_t count) noexcept;
    void widen_depot(std::size_t added) noexcept;
    IReference* withdraw_stored() noexcept;
    /// Takes up to `count` idle objects for use, the newest last, and returns how many.
    std::size_t withdraw(IReference** into, std::size_t count) noexcept;
    void refill(ThreadCache& cache) noexcept;
    void spill(ThreadCache& cache, std::size_t count) noexcept;
    void flush(ThreadCache& cache) noexcept;
    /// Flushes the caller's cache, and asks the other threads to flush theirs.
    void recall_caches(ThreadCache* own, bool doomed) noexcept;
    /// For a cache that is full, or was asked for its objects.
    void make_room(ThreadCache& cache) noexcept;
    std::size_t destroy_stored(std::size_t count, Spare spare) noexcept;
    [[nodiscard]] std::size_t spared(Spare spare) const noexcept;
    [[nodiscard]] std::size_t shared() const noexcept { return depot_.size() + stored_; }

    /// Its name may be gone with its binary.
    const ReferenceType type_;
    const std::string name_;
    const std::uint32_t index_;
    const std::size_t cache_capacity_;
    Shelf* first_of_type_ = this;
    std::atomic<Shelf*> next_of_type_{nullptr};
    std::atomic<bool> retired_{false};
    /// Ticks that are running the type's destructor. An unload waits for them, since the game cannot know of them.
    std::atomic<unsigned> destroying_{0};

    std::mutex mutex_;
    SlabStore store_;
    std::vector<IReference*> depot_;
    Slab* with_stored_ = nullptr;
    std::size_t stored_ = 0;
    /// The fewest that the depot and the slabs have held since `doom_unneeded`.
    std::size_t unneeded_ = 0;
    std::size_t reserved_ = 0;
    /// The part of that which was asked for in `reserve_era_`.
    std::size_t recently_reserved_ = 0;
    std::uint64_t reserve_era_ = 0;
    std::vector<ThreadCache*> caches_;
    /// Acquires and releases that no open cache accounts for.
    std::uint64_t acquired_ = 0;
    std::uint64_t released_ = 0;
    std::uint64_t created_ = 0;
    std::uint64_t destroyed_ = 0;
    std::size_t block_bytes_ = 0;
};

}  // namespace ebb::detail
