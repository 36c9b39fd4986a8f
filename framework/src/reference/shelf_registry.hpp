#pragma once

#include <memory>
#include <vector>

#include "immortal.hpp"
#include "reference/shelf.hpp"

namespace ebb::detail {

/// Every shelf that the process has had. Any thread.
class ShelfRegistry {
public:
    Shelf& add(const ReferenceType& type) {
        const std::lock_guard lock(mutex_);
        if (first_of_type_.size() <= type.index) first_of_type_.resize(type.index + 1);
        Shelf& added =
            *shelves_.emplace_back(std::make_unique<Shelf>(type, static_cast<std::uint32_t>(shelves_.size())));
        Shelf*& first = first_of_type_[type.index];
        if (first == nullptr) first = &added;
        added.join(*first);
        return added;
    }

    /// Null beyond the last.
    Shelf* at(std::uint32_t index) noexcept {
        const std::lock_guard lock(mutex_);
        return index < shelves_.size() ? shelves_[index].get() : nullptr;
    }

private:
    std::mutex mutex_;
    /// Not a deque, whose constructor allocates.
    std::vector<std::unique_ptr<Shelf>> shelves_;
    std::vector<Shelf*> first_of_type_;
};

inline ShelfRegistry& shelf_registry() noexcept { return immortal<ShelfRegistry>(); }

}  // namespace ebb::detail
