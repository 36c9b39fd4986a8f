#pragma once

#include <cstddef>

namespace ebb {

/// Where pooled objects get their memory. It is asked for slabs of many objects, from any thread, under the
/// ReferencePool's lock, so it must not call into Ebb.
class Allocator {
public:
    virtual ~Allocator() = default;

    /// Returns null if there is no memory.
    virtual std::byte* allocate(std::size_t size, std::size_t alignment) noexcept = 0;
    virtual void deallocate(std::byte* memory, std::size_t size, std::size_t alignment) noexcept = 0;
};

/// Takes small slabs from `operator new` and large ones from the operating system, which gets them back on a trim.
Allocator& default_allocator() noexcept;

/// Makes new slabs come from `allocator`, and returns the previous one. A slab goes back to the allocator it came from,
/// which must live until then; `ReferencePool::trim_all` returns the unused ones. Any thread.
Allocator& set_allocator(Allocator& allocator) noexcept;

}  // namespace ebb
