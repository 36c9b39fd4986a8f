#pragma once

#include <cstddef>
#include <new>

namespace ebb::detail {

/// The process's one T. It is never destroyed, so static objects and late threads may use it in any order.
template <class T>
T& immortal() {
    alignas(T) static std::byte storage[sizeof(T)];
    static T* const instance = new (storage) T();
    return *instance;
}

}  // namespace ebb::detail
