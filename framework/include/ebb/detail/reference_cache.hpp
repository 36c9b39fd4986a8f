#pragma once

#include <ebb/detail/attempt.hpp>
#include <ebb/detail/config.hpp>
#include <ebb/detail/type_id.hpp>
#include <ebb/reference.hpp>

#include <cstddef>
#include <new>
#include <type_traits>

#if EBB_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace ebb::detail {

/// A reference's state is one of the following, or, while it is in use, the tag of its shelf. So one comparison proves
/// both that a release is the first and that the object has exactly the expected type.
inline constexpr std::uint32_t unpooled_state = 0;
inline constexpr std::uint32_t idle_state = 1;
/// In use, but an object pool owns it, so nobody else may release it.
inline constexpr std::uint32_t owned_state = 2;
/// Marks an idle object whose state holds the offset of the next one in its slab.
inline constexpr std::uint32_t stored_bit = std::uint32_t{1} << 31U;

constexpr bool is_acquired(std::uint32_t state) noexcept { return state > owned_state && state < stored_bit; }

struct ReferenceAccess {
    static std::uint32_t state(const IReference& object) noexcept {
        return object.ebb_state_.load(std::memory_order_relaxed);
    }
    static void set_state(IReference& object, std::uint32_t state) noexcept {
        object.ebb_state_.store(state, std::memory_order_relaxed);
    }
    static std::uint32_t& slab_offset(IReference& object) noexcept { return object.ebb_slab_offset_; }
};

/// One thread's idle objects of one type. Only that thread uses it; the atomics let statistics read it.
struct ReferenceCache {
    std::atomic<std::size_t> size{0};
    std::atomic<std::uint64_t> acquired{0};
    IReference** items = nullptr;
    /// Another thread sets it to zero to ask for the objects, which sends the next release the slow way.
    std::atomic<std::size_t> capacity{0};
    std::uint32_t tag = 0;
};

/// The base of types that need not override `clear`.
struct ClearIsOptional {};

template <class Owner>
Owner* class_of(void (Owner::*member)());

/// Whether T may have members that the `clear` which it inherits cannot know. It is then made anew at each release.
template <class T>
constexpr bool needs_renewal() noexcept {
    if constexpr (std::is_base_of_v<ClearIsOptional, T> && requires { class_of(&T::clear); }) {
        using Clearer = std::remove_pointer_t<decltype(class_of(&T::clear))>;
        if constexpr (!std::is_same_v<Clearer, T>) {
            // A small member can hide in the padding at a base's end.
            struct Larger : Clearer {
                char member;
            };
            return sizeof(T) != sizeof(Clearer) || sizeof(Larger) == sizeof(Clearer);
        }
    }
    return false;
}

/// What the pool needs to know of a type.
struct ReferenceType {
    std::string_view name;
    /// Its `type_index`.
    std::uint32_t index;
    std::size_t size;
    std::size_t alignment;
    IReference* (*construct)(std::byte* memory);
    /// Null without AddressSanitizer.
    void (*set_poison)(std::byte* memory, std::size_t size, bool poisoned);
    bool renewed;
};

class Shelf;

/// Ties a type's shelf to the binary that holds the type's code, and empties it when that binary is unloaded.
class ShelfLink {
public:
    explicit ShelfLink(const ReferenceType& type);
    ShelfLink(const ShelfLink&) = delete;
    ShelfLink& operator=(const ShelfLink&) = delete;
    ~ShelfLink();

    /// Call once the link is constructed. It lets the destructor tell the end of the process from an unload.
    Shelf* watch_exit() const;

private:
    Shelf* shelf_;
};

/// `cache` is the caller's thread-local pointer, which this sets. Returns null if there is no memory.
IReference* acquire_slowly(Shelf& shelf, ReferenceCache** cache);
void bind_cache(Shelf& shelf, ReferenceCache** cache) noexcept;
/// Releases an object of any type, or refuses. `cleared` says that it has been checked and cleared already.
bool release_slowly(IReference& object, bool cleared);
/// Ends `owned_state`, and releases the object.
void release_owned(IReference& object);

/// An object as the type that it was acquired as.
struct WholeObject {
    std::uint32_t type;
    const std::byte* address;
};
/// The object must be acquired.
WholeObject whole_of(const IReference& object) noexcept;

template <class T>
struct EBB_PER_BINARY ShelfOf {
    /// Null until the thread's first use, and always under AddressSanitizer, which needs the slow path's poisoning.
    static inline constinit thread_local ReferenceCache* cache = nullptr;

    EBB_COLD static Shelf& shelf() {
        static const ShelfLink link(
            {type_name<T>(), type_index<T>(), sizeof(T), alignof(T), &construct, poisoner(), needs_renewal<T>()});
        static Shelf* const linked = link.watch_exit();
        return *linked;
    }

    static IReference* construct(std::byte* memory) { return ::new (memory) T(); }

    static auto poisoner() noexcept -> void (*)(std::byte*, std::size_t, bool) {
#if EBB_ASAN
        return [](std::byte* memory, std::size_t size, bool poisoned) {
            poisoned ? __asan_poison_memory_region(memory, size) : __asan_unpoison_memory_region(memory, size);
        };
#else
        return nullptr;
#endif
    }

    EBB_INLINE static T* acquire() {
        if (ReferenceCache* const mine = cache; mine != nullptr) [[likely]] {
            if (const std::size_t size = mine->size.load(std::memory_order_relaxed); size != 0) [[likely]] {
                IReference* const object = mine->items[size - 1];
                mine->size.store(size - 1, std::memory_order_relaxed);
                mine->acquired.store(mine->acquired.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
                ReferenceAccess::set_state(*object, mine->tag);
                return static_cast<T*>(object);
            }
        }
        return static_cast<T*>(acquire_slowly(shelf(), &cache));
    }

    EBB_INLINE static bool release(T& object) {
        if constexpr (requires { object.T::clear(); } && !__is_abstract(T) && !needs_renewal<T>()) {
            ReferenceCache* const mine = cache;
            if (mine != nullptr && ReferenceAccess::state(object) == mine->tag) [[likely]] {
                ReferenceAccess::set_state(object, idle_state);
                object.T::clear();
                // Read only now: clear() may have acquired or released others.
                const std::size_t size = mine->size.load(std::memory_order_relaxed);
                if (size >= mine->capacity.load(std::memory_order_relaxed)) [[unlikely]]
                    return release_slowly(object, true);
                mine->items[size] = &object;
                mine->size.store(size + 1, std::memory_order_relaxed);
                return true;
            }
        }
        return release_unbound(object);
    }

    /// A thread that only releases gets its fast path here.
    EBB_COLD static bool release_unbound(T& object) {
        if constexpr (!__is_abstract(T) && requires { T(); }) {
            if (cache == nullptr) attempt([] { bind_cache(shelf(), &cache); });
        }
        return release_slowly(object, false);
    }
};

}  // namespace ebb::detail
