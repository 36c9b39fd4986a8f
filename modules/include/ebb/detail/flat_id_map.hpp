#pragma once

#include <cstdint>
#include <vector>

namespace ebb::detail {

/// Maps integers to non-null pointers by open addressing. It allocates only to grow. (Boost 1.74 has no flat hash map.)
template <class Key, class Value>
class FlatIdMap {
public:
    /// Null if absent.
    [[nodiscard]] Value* find(Key key) const noexcept { return cells_[position_of(key)].value; }

    /// The key must be absent.
    void insert(Key key, Value& value) {
        if (2 * (size_ + 1) > cells_.size()) grow();
        cells_[position_of(key)] = {key, &value};
        ++size_;
    }

    /// The key must be present.
    void erase(Key key) noexcept {
        std::size_t hole = position_of(key);
        for (std::size_t at = (hole + 1) & mask_; cells_[at].value != nullptr; at = (at + 1) & mask_) {
            if (((at - home_of(cells_[at].key)) & mask_) < ((at - hole) & mask_)) continue;
            cells_[hole] = cells_[at];
            hole = at;
        }
        cells_[hole] = {};
        --size_;
    }

    template <class Visit>
    void for_each(Visit visit) const {
        for (const Cell& cell : cells_) {
            if (cell.value != nullptr) visit(*cell.value);
        }
    }

private:
    struct Cell {
        Key key{};
        Value* value = nullptr;
    };

    [[nodiscard]] std::size_t home_of(Key key) const noexcept {
        return static_cast<std::size_t>((static_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15U) >> shift_);
    }

    [[nodiscard]] std::size_t position_of(Key key) const noexcept {
        std::size_t at = home_of(key);
        while (cells_[at].key != key && cells_[at].value != nullptr) at = (at + 1) & mask_;
        return at;
    }

    void grow() {
        std::vector<Cell> old(2 * cells_.size());
        old.swap(cells_);
        mask_ = cells_.size() - 1;
        --shift_;
        for (const Cell& cell : old) {
            if (cell.value != nullptr) cells_[position_of(cell.key)] = cell;
        }
    }

    std::vector<Cell> cells_ = std::vector<Cell>(2);
    std::size_t mask_ = 1;
    std::size_t size_ = 0;
    unsigned shift_ = 63;
};

}  // namespace ebb::detail
