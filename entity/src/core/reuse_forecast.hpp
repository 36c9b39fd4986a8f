#pragma once

#include "core/instance.hpp"

namespace ebb::detail {

/// Mirrors the order in which a pool hands out its idle instances, so that a burst of shows can fetch them into the
/// cache well ahead. The pool's own list gives only the next one. It is a hint: a wrong or freed entry does no harm.
class ReuseForecast {
public:
    /// Makes room for an eighth of a pool's instances, within limits.
    void fit(std::size_t instances) {
        const std::size_t size = std::min<std::size_t>(std::bit_ceil(instances / 8), 16384);
        if (size > ring_.size() || 4 * size <= ring_.size()) ring_ = std::vector<Entry>(size);
        mask_ = ring_.size() - 1;
    }

    EBB_INLINE void add(const Seat& idle) noexcept {
        ring_[++top_ & mask_] = {reinterpret_cast<const std::byte*>(&idle.instance),
                                 reinterpret_cast<const std::byte*>(&idle.entity())};
    }

    EBB_INLINE void take() noexcept {
        constexpr std::size_t lead = 5;
        const Entry& coming = ring_[(top_-- - lead) & mask_];
        prefetch_instance(coming.instance);
        prefetch(coming.entity + sizeof(Entity*));
        prefetch(coming.entity + sizeof(Entity) + sizeof(Entity*));
    }

private:
    static constexpr std::array<std::byte, sizeof(Instance)> nothing{};

    struct Entry {
        const std::byte* instance = nothing.data();
        const std::byte* entity = nothing.data();
    };

    std::vector<Entry> ring_{1};
    std::size_t mask_ = 0;
    std::size_t top_ = 0;
};

}  // namespace ebb::detail
