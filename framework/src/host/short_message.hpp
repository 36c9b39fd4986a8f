#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

namespace ebb::detail {

/// A message joined on the stack, for reports that must not fail. What does not fit is cut.
class ShortMessage {
public:
    explicit ShortMessage(std::initializer_list<std::string_view> parts) noexcept {
        for (const std::string_view part : parts) append(part);
    }

    void append(std::string_view part) noexcept { size_ += part.copy(text_.data() + size_, text_.size() - size_); }
    operator std::string_view() const noexcept { return {text_.data(), size_}; }

private:
    std::array<char, 2048> text_;
    std::size_t size_ = 0;
};

}  // namespace ebb::detail
