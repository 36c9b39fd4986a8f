#pragma once

#include <ebb/object_pool_manager.hpp>

namespace ebb::detail {

/// Tells whether a scope that has closed gradually is still to take instances from a pool or a group, whatever its
/// floor says. A warm-up must not count on those, nor give up for want of their places.
class Outflow {
public:
    /// For the last instance that a closing scope gives up. The ticks take the latest close first.
    void expect(ObjectId last, const ObjectPoolManager& objects) noexcept {
        if (!goes_on(objects)) last_ = last;
    }
    [[nodiscard]] bool goes_on(const ObjectPoolManager& objects) noexcept {
        if (last_ && !objects.has_due_work()) last_ = {};
        return static_cast<bool>(last_);
    }

private:
    ObjectId last_;
};

}  // namespace ebb::detail
