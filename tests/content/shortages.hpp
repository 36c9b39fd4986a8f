#pragma once

#include <ebb/detail/config.hpp>

#include <gtest/gtest.h>
#include <sys/resource.h>

namespace ebb::test {

/// Lowers one of the process's limits while it lives.
template <auto Resource>
class Shortage {
public:
    explicit Shortage(rlim_t allowed = 0) {
        getrlimit(Resource, &usual_);
        const rlimit lowered{allowed, usual_.rlim_max};
        setrlimit(Resource, &lowered);
    }
    Shortage(const Shortage&) = delete;
    ~Shortage() { setrlimit(Resource, &usual_); }

private:
    rlimit usual_{};
};

using NoDescriptors = Shortage<RLIMIT_NOFILE>;

}  // namespace ebb::test

/// Begins a test that uses NoDescriptors. The sanitizers' check of a virtual call opens a pipe, and fails without one.
#define EBB_SKIP_IF_SANITIZED() \
    if (EBB_ASAN) GTEST_SKIP() << "the sanitizers need descriptors of their own"
