#include <ebb/allocator.hpp>
#include <ebb/detail/config.hpp>

#include <atomic>
#include <new>

#include "immortal.hpp"
#include "reference/slab_store.hpp"

// LeakSanitizer does not look for pointers in mapped pages.
#if (defined(__unix__) || defined(__APPLE__)) && !EBB_ASAN
#include <sys/mman.h>
#define EBB_MAP_PAGES 1
#endif

namespace ebb {
namespace {

class SystemAllocator final : public Allocator {
public:
    std::byte* allocate(std::size_t size, std::size_t alignment) noexcept override {
#ifdef EBB_MAP_PAGES
        if (mapped(size, alignment)) return size == detail::huge_page ? map_huge_page() : map(size);
#endif
        return static_cast<std::byte*>(::operator new(size, std::align_val_t{alignment}, std::nothrow));
    }

    void deallocate(std::byte* memory, [[maybe_unused]] std::size_t size, std::size_t alignment) noexcept override {
#ifdef EBB_MAP_PAGES
        if (mapped(size, alignment)) {
            munmap(memory, size);
            return;
        }
#endif
        ::operator delete(memory, std::align_val_t{alignment});
    }

private:
#ifdef EBB_MAP_PAGES
    static std::byte* map(std::size_t size) noexcept {
        auto* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages);  // NOLINT(performance-no-int-to-ptr)
    }

    /// A type that fills megabytes is otherwise slowed by a TLB miss on nearly every object.
    static std::byte* map_huge_page() noexcept {
        using detail::huge_page;
        std::byte* const wide = map(2 * huge_page);
        if (wide == nullptr) return nullptr;
        const std::size_t before = (0 - reinterpret_cast<std::uintptr_t>(wide)) % huge_page;
        if (before != 0) munmap(wide, before);
        munmap(wide + before + huge_page, huge_page - before);
#ifdef MADV_HUGEPAGE
        madvise(wide + before, huge_page, MADV_HUGEPAGE);
#endif
        return wide + before;
    }
#endif

    /// The C heap keeps freed blocks below its top, so after a burst only mapped pages really leave the process.
    [[maybe_unused]] static bool mapped(std::size_t size, std::size_t alignment) noexcept {
        return size >= std::size_t{64} * 1024 && alignment <= 4096;
    }
};

constinit std::atomic<Allocator*> chosen{nullptr};

}  // namespace

Allocator& default_allocator() noexcept { return detail::immortal<SystemAllocator>(); }

Allocator& set_allocator(Allocator& allocator) noexcept {
    Allocator* const previous = chosen.exchange(&allocator);
    return previous != nullptr ? *previous : default_allocator();
}

Allocator& detail::current_allocator() noexcept {
    Allocator* const allocator = chosen.load();
    return allocator != nullptr ? *allocator : default_allocator();
}

}  // namespace ebb
