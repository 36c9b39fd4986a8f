#pragma once

#include <ebb/name.hpp>
#include <ebb/transform.hpp>

#include <algorithm>
#include <bit>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ebb::detail {

/// The named places on one node. Finding, adding and moving one are O(1).
class Sockets {
public:
    /// Null if there is none.
    [[nodiscard]] const Transform* find(Name name) const noexcept {
        const std::size_t at = place_of(name);
        return at != all_.size() ? &all_[at].second : nullptr;
    }

    void define(Name name, const Transform& local) {
        if (const std::size_t at = place_of(name); at != all_.size()) {
            all_[at].second = local;
            return;
        }
        all_.reserve(std::bit_ceil(all_.size() + 1));
        if (all_.size() >= few) {
            if (!index_) index_ = std::make_unique<std::unordered_map<Name, std::size_t>>();
            index_->emplace(name, all_.size());
        }
        all_.emplace_back(name, local);
    }

    void remember() { remembered_ = all_; }
    /// Sockets are only ever appended, so those that were remembered come first.
    void restore() noexcept {
        for (; all_.size() > remembered_.size(); all_.pop_back()) {
            if (index_) index_->erase(all_.back().first);
        }
        std::ranges::copy(remembered_, all_.begin());
    }
    void clear() noexcept {
        all_.clear();
        remembered_.clear();
        if (std::exchange(index_, nullptr)) *this = {};
    }

private:
    /// The first so many are searched one by one, and the rest are in the index.
    static constexpr std::size_t few = 8;

    [[nodiscard]] std::size_t place_of(Name name) const noexcept {
        for (std::size_t at = 0; at < std::min(all_.size(), few); ++at) {
            if (all_[at].first == name) return at;
        }
        if (!index_) return all_.size();
        const auto found = index_->find(name);
        return found != index_->end() ? found->second : all_.size();
    }

    std::vector<std::pair<Name, Transform>> all_;
    std::vector<std::pair<Name, Transform>> remembered_;
    std::unique_ptr<std::unordered_map<Name, std::size_t>> index_;
};

}  // namespace ebb::detail
