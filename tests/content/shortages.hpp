#pragma once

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
