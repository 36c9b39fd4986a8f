#pragma once

#include "entity_links.hpp"

namespace ebb::detail {

/// Mirrors the order in which a pool hands out its idle instances, so that a burst of shows can fetch them into the
/// cache well ahead. The pool's own list gives only the next one. It is a hint: a wrong or freed entry does no harm.
class ReuseForecast {
public:
    EBB_INLINE void add(const Instance& idle, std::size_t pool_size) {
        // Trimmed instances, and shows that take the slow path, leave entries behind.
        if (stack_.size() >= pool_size) [[unlikely]]
            stack_.clear();
        stack_.push_back(&idle);
    }

    EBB_INLINE void take() noexcept {
        if (stack_.size() > lead) prefetch_instance(stack_[stack_.size() - 1 - lead]);
        if (!stack_.empty()) stack_.pop_back();
    }

private:
    static constexpr std::size_t lead = 6;

    std::vector<const Instance*> stack_;
};

}  // namespace ebb::detail
