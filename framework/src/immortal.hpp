#pragma once

namespace ebb::detail {

/// The process's one T. It is never destroyed, so static objects and late threads may use it in any order.
template <class T>
T& immortal() {
    static T* const instance = new T();
    return *instance;
}

}  // namespace ebb::detail
