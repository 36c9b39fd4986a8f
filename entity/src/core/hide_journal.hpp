#pragma once

#include <array>

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// The hides that nobody has listened for since events were last delivered. Noting one is two stores.
class HideJournal {
public:
    struct Entry {
        EntityHandle entity;
        const PoolRecord* pool;
        std::uint64_t caller_id;
    };

    HideJournal() = default;
    HideJournal(const HideJournal&) = delete;
    HideJournal& operator=(const HideJournal&) = delete;
    ~HideJournal() { free(); }

    [[nodiscard]] EBB_INLINE bool has_room() const noexcept { return next_ != end_; }
    /// There is room.
    EBB_INLINE void add(EntityHandle entity, const PoolRecord& pool) noexcept { *next_++ = {entity.value, &pool}; }
    /// Makes room, beyond some `most` entries by losing the oldest.
    void add(const Entry& entry, std::size_t most);

    [[nodiscard]] bool empty() const noexcept { return first_ == position(); }
    /// Marks the present end. It never falls.
    [[nodiscard]] std::uint64_t position() const noexcept {
        return blocks_.empty() ? first_
                               : blocks_.back().start + static_cast<std::uint64_t>(block_size - (end_ - next_));
    }
    /// Whether some that were not forgotten had to make room.
    [[nodiscard]] bool has_lost() const noexcept { return lost_; }
    /// Oldest first.
    [[nodiscard]] std::vector<Entry> entries() const;
    /// Drops all before a position.
    void forget(std::uint64_t up_to) noexcept;
    /// Drops all, and the room too.
    void free() noexcept;

private:
    static constexpr std::ptrdiff_t block_size = 510;

    /// One without a pool has the caller's id for the next.
    struct Line {
        std::uint64_t value;
        const PoolRecord* pool;
    };
    struct Block final : IReference, Hook<Block> {
        /// The position of its first line.
        std::uint64_t start = 0;
        std::array<Line, block_size> lines;

        void clear() override {}
    };

    void start_block(Block& block, std::uint64_t start) noexcept;

    Line* next_ = nullptr;
    Line* end_ = nullptr;
    List<Block> blocks_;
    std::uint64_t first_ = 0;
    bool lost_ = false;
};

}  // namespace ebb::detail
