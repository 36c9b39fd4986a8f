#pragma once

#include <ebb/detail/reference_seam.hpp>

#include <bit>
#include <vector>

namespace ebb::detail {

struct TablePage final : IReference {
    static constexpr std::size_t size = 8192;

    TablePage() noexcept {}  // NOLINT(modernize-use-equals-default): it leaves the bytes alone
    void clear() override {}

    alignas(std::max_align_t) std::byte bytes[size];
};

/// An array of plain values that never copies more than a page to grow, and gives its pages back as it shrinks. They
/// are pooled, so unlike a deque it allocates nothing once warm.
template <class T>
class PagedVector {
public:
    PagedVector() = default;
    PagedVector(const PagedVector&) = delete;
    PagedVector& operator=(const PagedVector&) = delete;
    ~PagedVector() {
        for (TablePage* const page : pages_) give_back_record(*page);
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] EBB_INLINE const T& operator[](std::size_t at) const noexcept {
        if (at < per_page) [[likely]]
            return first_[at];
        return reinterpret_cast<const T*>(pages_[at / per_page - 1]->bytes)[at % per_page];
    }
    [[nodiscard]] EBB_INLINE T& operator[](std::size_t at) noexcept { return const_cast<T&>(std::as_const(*this)[at]); }
    [[nodiscard]] T& back() noexcept { return (*this)[size_ - 1]; }

    void push_back(const T& value) {
        if (size_ < per_page) {
            first_.push_back(value);
        } else {
            if (size_ % per_page == 0) add_page();
            ::new (&(*this)[size_]) T(value);
        }
        ++size_;
    }

    void pop_back() noexcept {
        if (--size_ < per_page) {
            first_.pop_back();
        } else if (size_ % per_page == 0) {
            give_back_record(*pages_.back());
            pages_.pop_back();
        }
    }

private:
    static_assert(std::is_trivially_destructible_v<T>);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    static constexpr std::size_t per_page = std::bit_floor(TablePage::size / sizeof(T));

    void add_page() {
        if (pages_.size() == pages_.capacity()) pages_.reserve(2 * pages_.size() + 1);
        pages_.push_back(&take_record<TablePage>());
    }

    /// Most tables end within it.
    std::vector<T> first_;
    std::size_t size_ = 0;
    std::vector<TablePage*> pages_;
};

}  // namespace ebb::detail
