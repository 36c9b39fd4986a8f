#include "core/hide_journal.hpp"

namespace ebb::detail {

void HideJournal::start_block(Block& block, std::uint64_t start) noexcept {
    block.start = start;
    next_ = block.lines.data();
    end_ = next_ + block_size;
}

void HideJournal::add(const Entry& entry, std::size_t most) {
    // An id stays in one block with its entity.
    if (entry.caller_id != 0 && end_ - next_ == 1) *next_++ = {};
    if (!has_room()) {
        const std::uint64_t start = position();
        if (start - first_ > most) {
            forget(start - most);
            lost_ = true;
        }
        blocks_.push_back(take_record<Block>());
        start_block(blocks_.back(), start);
    }
    if (entry.caller_id != 0) *next_++ = {entry.caller_id, nullptr};
    add(entry.entity, *entry.pool);
}

std::vector<HideJournal::Entry> HideJournal::entries() const {
    std::vector<Entry> all;
    const std::uint64_t last = position();
    for (const Block& block : blocks_) {
        for (std::size_t at = 0; at < block.lines.size() && block.start + at < last; ++at) {
            const Line& line = block.lines[at];
            if (line.pool == nullptr || block.start + at < first_) continue;
            const bool has_id = at != 0 && block.lines[at - 1].pool == nullptr;
            all.push_back({{line.value}, line.pool, has_id ? block.lines[at - 1].value : 0});
        }
    }
    return all;
}

void HideJournal::forget(std::uint64_t up_to) noexcept {
    if (blocks_.empty() || up_to <= first_) return;
    first_ = up_to;
    lost_ = false;
    while (&blocks_.front() != &blocks_.back() && blocks_.front().start + block_size <= first_) {
        blocks_.pop_front_and_dispose([](Block* block) { give_back_record(*block); });
    }
    if (empty()) start_block(blocks_.back(), first_);
}

void HideJournal::free() noexcept {
    first_ = position();
    blocks_.clear_and_dispose([](Block* block) { give_back_record(*block); });
    next_ = end_ = nullptr;
}

}  // namespace ebb::detail
