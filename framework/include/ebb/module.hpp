#pragma once

#include <ebb/time.hpp>

namespace ebb {

/// A part of a game that a Host owns and updates. A constructor that takes `Host&` first is given the host.
class Module {
public:
    Module() = default;
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    virtual ~Module() = default;

    /// Higher priorities update first; equal ones in the order they were added. Read once, when the module is added.
    [[nodiscard]] virtual int priority() const { return 0; }

protected:
    friend class Host;

    virtual void update(const Tick& /*tick*/) {}

    /// Called once, while the modules added earlier still run and before any module is destroyed.
    virtual void shutdown() {}
};

}  // namespace ebb
