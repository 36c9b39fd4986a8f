#pragma once

#include <atomic>
#include <cstdint>

namespace ebb {

namespace detail {
struct ReferenceAccess;
}

/// The base of everything pooled. It adds eight bytes to the vtable pointer.
class IReference {
public:
    virtual ~IReference() = default;

    /// Makes the object ready for its next user. It stays constructed, so its containers keep their capacity.
    virtual void clear() = 0;

protected:
    IReference() noexcept = default;
    /// A copy is a plain object: it belongs to no pool.
    IReference(const IReference& /*other*/) noexcept {}
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
    IReference& operator=(const IReference& /*other*/) noexcept { return *this; }

private:
    friend struct detail::ReferenceAccess;

    std::atomic<std::uint32_t> ebb_state_{0};
    std::uint32_t ebb_slab_offset_ = 0;
};

}  // namespace ebb
