#pragma once

#include <new>

namespace ebb::detail {

/// Runs a step that allocates, where the caller cannot fail. Returns false if there was no memory.
template <class Step>
bool attempt(Step&& step) noexcept {
#if __cpp_exceptions
    try {
        step();
    } catch (const std::bad_alloc&) {
        return false;
    }
#else
    step();
#endif
    return true;
}

}  // namespace ebb::detail
