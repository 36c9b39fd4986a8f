#pragma once

#include <ebb/detail/reference_cache.hpp>
#include <ebb/reference.hpp>

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ebb {

/// Owns one pooled object, and releases it when dropped. Move-only, and one pointer wide.
template <class T>
class Ref {
public:
    Ref() noexcept = default;
    /// Takes over an object that came from `detach`.
    explicit Ref(T* detached) noexcept : object_(detached) {}
    Ref(Ref&& other) noexcept : object_(other.detach()) {}
    template <class U>
        requires std::is_convertible_v<U*, T*>
    Ref(Ref<U>&& other) noexcept : object_(other.detach()) {}
    Ref& operator=(Ref&& other) noexcept {
        drop(std::exchange(object_, other.detach()));
        return *this;
    }
    EBB_INLINE ~Ref() { drop(object_); }

    /// Releases the object now. `clear` must not throw here.
    EBB_INLINE void reset() noexcept { drop(detach()); }

    /// Gives up ownership. The caller passes the object to `ReferencePool::release` later.
    [[nodiscard]] T* detach() noexcept { return std::exchange(object_, nullptr); }

    [[nodiscard]] T* get() const noexcept { return object_; }
    T* operator->() const noexcept { return object_; }
    T& operator*() const noexcept { return *object_; }
    explicit operator bool() const noexcept { return object_ != nullptr; }

private:
    EBB_INLINE static void drop(T* object) noexcept {
        if (object != nullptr) detail::ShelfOf<T>::release(*object);
    }

    T* object_ = nullptr;
};

/// The counts of one pooled type. They are exact while no other thread acquires or releases that type.
struct ReferenceStats {
    std::string type;
    std::size_t object_size = 0;
    std::uint64_t idle = 0;
    std::uint64_t in_use = 0;
    std::uint64_t acquired = 0;
    std::uint64_t released = 0;
    std::uint64_t created = 0;
    std::uint64_t destroyed = 0;
    /// What the type holds from the allocator.
    std::uint64_t bytes = 0;
};

/// The process's pool of IReference objects. Every function may be called from any thread. The ticks of any host
/// destroy the idle objects that nothing has needed for half a minute.
class ReferencePool {
public:
    ReferencePool() = delete;

    /// An idle T, or a new, value-initialized one. Empty, and reported, if the allocator has no memory. O(1).
    template <class T>
    [[nodiscard]] EBB_INLINE static Ref<T> acquire() {
        static_assert(std::is_base_of_v<IReference, T>, "a pooled type derives from ebb::IReference");
        return Ref<T>(detail::ShelfOf<T>::acquire());
    }

    /// Clears a detached object and takes it back. Returns false, reports, and changes nothing if the object is null,
    /// idle already, or not from the pool. If `clear` throws, the object is destroyed. O(1).
    static bool release(IReference* object);

    /// Creates objects until `count` are idle, and keeps that many from going with time. Returns false if the allocator
    /// has no memory.
    template <class T>
    static bool reserve(std::size_t count) {
        return reserve(detail::ShelfOf<T>::shelf(), count);
    }

    /// Destroys idle objects until `keep` are left, and returns how many went. With none to keep, each other thread
    /// destroys its own few at its next release.
    template <class T>
    static std::size_t trim(std::size_t keep = 0) {
        return trim(detail::ShelfOf<T>::shelf(), keep);
    }

    /// `trim` for every type.
    static std::size_t trim_all();

    template <class T>
    [[nodiscard]] static ReferenceStats stats() {
        return stats(detail::ShelfOf<T>::shelf());
    }

    /// The statistics of every type, in order of first use.
    [[nodiscard]] static std::vector<ReferenceStats> all_stats();

private:
    static bool reserve(detail::Shelf& shelf, std::size_t count);
    static std::size_t trim(detail::Shelf& shelf, std::size_t keep);
    static ReferenceStats stats(detail::Shelf& shelf);
};

}  // namespace ebb
