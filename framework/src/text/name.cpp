#include <ebb/name.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <utility>

#include "immortal.hpp"

namespace ebb {
namespace {

/// A hash table that gains one bucket with each name (linear hashing), so that no call pauses to rehash.
class NameTable {
public:
    /// The name with one id, and the bucket with that number. Zero, the empty name, ends a chain.
    struct Entry {
        const char* text;
        std::uint32_t size;
        std::uint32_t hash;
        std::uint32_t next;
        std::uint32_t first_in_bucket;
    };

    std::uint32_t intern(std::string_view text) {
        const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
        const std::lock_guard lock(mutex_);
        if (count_ == 0) append({});
        for (std::uint32_t id = bucket_of(hash); id != 0; id = entry(id).next) {
            if (entry(id).hash == hash && view(id) == text) return id;
        }
        auto* const copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
        *std::copy(text.begin(), text.end(), copy) = '\0';
        const std::uint32_t added = append({copy, static_cast<std::uint32_t>(text.size()), hash, 0, 0});
        std::uint32_t moving = std::exchange(entry(added - std::bit_floor(added)).first_in_bucket, 0);
        while (moving != 0) push(std::exchange(moving, entry(moving).next));
        push(added);
        return added;
    }

    /// Needs no lock: an entry never moves, and its text is written before its id is known.
    std::string_view view(std::uint32_t id) noexcept { return {entry(id).text, entry(id).size}; }

private:
    Entry& entry(std::uint32_t id) noexcept {
        const std::uint32_t position = id + 1;
        return blocks_[std::bit_width(position) - 1][position - std::bit_floor(position)];
    }

    std::uint32_t& bucket_of(std::uint32_t hash) noexcept {
        const std::uint32_t mask = std::bit_ceil(count_) - 1;
        return entry(hash & ((hash & mask) < count_ ? mask : mask / 2)).first_in_bucket;
    }

    void push(std::uint32_t id) noexcept { entry(id).next = std::exchange(bucket_of(entry(id).hash), id); }

    std::uint32_t append(const Entry& added) {
        if (const std::uint32_t position = count_ + 1; std::has_single_bit(position)) {
            // Not zeroed, which would touch all its pages at once.
            blocks_[std::bit_width(position) - 1].reset(new Entry[position]);
        }
        entry(count_) = added;
        return count_++;
    }

    std::mutex mutex_;
    std::pmr::monotonic_buffer_resource arena_{std::pmr::new_delete_resource()};
    /// Block n has 2^n entries.
    std::array<std::unique_ptr<Entry[]>, 32> blocks_;
    std::uint32_t count_ = 0;
};

}  // namespace

Name::Name(std::string_view text) : id_(text.empty() ? 0 : detail::immortal<NameTable>().intern(text)) {}

std::string_view Name::view() const noexcept { return empty() ? "" : detail::immortal<NameTable>().view(id_); }

}  // namespace ebb
