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
    std::unique_ptr<IReference*[]> storage;
};

/// All objects of one type that one binary made: the shared depot, the threads' caches and the memory.
/// User code (constructors, destructors, `clear`) never runs under its lock.
class Shelf {
public:
    Shelf(const ReferenceType& type, std::uint32_t index);

    /// The shelf of a pooled object.
    static Shelf& of(IReference& object) noexcept { return *slab_of(object).shelf; }

    [[nodiscard]] std::uint32_t index() const noexcept { return index_; }
    [[nodiscard]] std::uint32_t tag() const noexcept { return index_ + owned_state + 1; }
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] bool retired() const noexcept { return retired_.load(); }
    /// Whether both hold one type. Neither may be retired.
    [[nodiscard]] bool same_type(const Shelf& other) const noexcept { return type_.id == other.type_.id; }

    std::unique_ptr<ThreadCache> open_cache();
    void bind(ThreadCache& cache, ReferenceCache** pointer);
    void close_cache(ThreadCache& cache);

    // In these, `cache` is the calling thread's, or null if the thread is ending.
    IReference* acquire(ThreadCache* cache);
    void take_back(ThreadCache* cache, IReference& cleared);
    bool reserve(std::size_t count);
    std::size_t trim(ThreadCache* cache, std::size_t keep);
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
    void deposit(IReference& object);
    IReference* withdraw_stored() noexcept;
    void refill(ThreadCache& cache);
    void spill(ThreadCache& cache, std::size_t count);

    const ReferenceType type_;
    const std::string name_;
    const std::uint32_t index_;
    std::atomic<bool> retired_{false};

    std::mutex mutex_;
    SlabStore store_;
    std::vector<IReference*> depot_;
    Slab* with_stored_ = nullptr;
    std::size_t stored_ = 0;
    std::vector<ThreadCache*> caches_;
    /// Acquires and releases that no open cache accounts for.
    std::uint64_t acquired_ = 0;
    std::uint64_t released_ = 0;
    std::uint64_t created_ = 0;
    std::uint64_t destroyed_ = 0;
    std::size_t block_bytes_ = 0;
};

}  // namespace ebb::detail
