#include <ebb/name.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

#include "immortal.hpp"

namespace ebb {
namespace {

class NameTable {
public:
    NameTable() { append(""); }

    std::uint32_t intern(std::string_view text) {
        const std::lock_guard lock(mutex_);
        const auto found = ids_.find(text);
        if (found != ids_.end()) return found->second;
        auto* const copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
        *std::copy(text.begin(), text.end(), copy) = '\0';
        const std::string_view kept(copy, text.size());
        return ids_.emplace(kept, append(kept)).first->second;
    }

    /// Needs no lock: an entry never moves, and is written before its id is known.
    std::string_view& entry(std::uint32_t id) noexcept {
        const std::uint32_t position = id + 1;
        return blocks_[std::bit_width(position) - 1][position - std::bit_floor(position)];
    }

private:
    std::uint32_t append(std::string_view text) {
        if (const std::uint32_t position = count_ + 1; std::has_single_bit(position)) {
            blocks_[std::bit_width(position) - 1] = std::make_unique<std::string_view[]>(position);
        }
        entry(count_) = text;
        return count_++;
    }

    std::mutex mutex_;
    std::pmr::monotonic_buffer_resource arena_{std::pmr::new_delete_resource()};
    std::pmr::unordered_map<std::string_view, std::uint32_t> ids_{&arena_};
    /// Block n has 2^n entries.
    std::array<std::unique_ptr<std::string_view[]>, 32> blocks_;
    std::uint32_t count_ = 0;
};

}  // namespace

Name::Name(std::string_view text) : id_(text.empty() ? 0 : detail::immortal<NameTable>().intern(text)) {}

std::string_view Name::view() const noexcept { return detail::immortal<NameTable>().entry(id_); }

}  // namespace ebb
